// A harness starts a server without a shell, and on Windows only an .exe starts that way. npm installs skilloci.cmd.
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { findWorkingTree, gitOutput } from "../../git/worktree.ts";
import { readIfPresent } from "../../support/files.ts";
import type { Json } from "../../support/json.ts";
import { ownCommand } from "../../support/runtime.ts";
import { pathsOf } from "../detect.ts";
import type { Installation } from "./placement.ts";

const CALL = '"run","server"';
// Only the server's name can also be `skilloci`, so the pattern must not match that.
const PROGRAM = /(?<!"name":)"skilloci"(?!\])/;

/** Makes a server's entry name an .exe, unless colleagues get its file. */
export function windowsServer(
  value: Json,
  file: string,
  isPersonal: boolean,
  site: Installation,
): { value: Json; warning?: string } {
  const text = JSON.stringify(value);
  const binary = pathsOf("skilloci", site.context).find(
    (path) => path.endsWith(".exe") && isAbsolute(path) && existsSync(path),
  );
  if (!text.includes(CALL) || (binary && !isPersonal)) return { value };

  const [program, ...script] = binary ? ([binary] as const) : ownCommand();
  if (!isPersonal && (site.vendored || mayBeCommitted(file, program, site))) {
    const warning = `${relative(site.project, file)} is shared through git, so its servers start \`skilloci\`, and most harnesses cannot start npm's skilloci.cmd. Put skilloci.exe on PATH, as docs/getting-started/install.md describes.`;
    return { value, warning };
  }
  const call = [...script.map((path) => JSON.stringify(path)), CALL].join(",");
  return { value: JSON.parse(text.replace(PROGRAM, () => JSON.stringify(program)).replace(CALL, () => call)) as Json };
}

/** A file that is not there yet will be ours alone, and `pull` has git ignore such a file. */
function mayBeCommitted(file: string, program: string, { project, context }: Installation): boolean {
  if (!findWorkingTree(project)) return false;
  const listed = gitOutput(project, ["ls-files", "--cached", "--others", "--exclude-standard", "--", file], context);
  if (listed !== undefined) return listed !== "";
  // Without git, the file counts as shared unless it already names this program.
  return readIfPresent(file)?.includes(JSON.stringify(program)) === false;
}
