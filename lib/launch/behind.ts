import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { findRoot, LOCKFILE_NAME, RECEIPT_PATH } from "../store/project-root.ts";

type Digests = Readonly<Record<string, { readonly digest?: string } | undefined>>;

/** One line for the start of a session, if git has moved the lockfile since the last pull. */
export function behindNotice(scope: string, context: Context): string | undefined {
  const behind = bundlesBehind(scope, context);
  if (!behind?.length) return undefined;
  // Names come from the repository, and this text may reach the model.
  const names = behind.filter((name) => /^[\w.-]{1,64}$/.test(name)).slice(0, 3);
  const flag = scope === "user" ? " --global" : "";
  return `skilloci: the install of ${names.join(", ") || "a bundle"} is behind the lockfile. Run \`skilloci pull${flag}\`.`;
}

/** The bundles whose installed digest is not the locked one. Undefined where nothing was ever installed. */
export function bundlesBehind(scope: string, context: Context): string[] | undefined {
  const folder = scope === "user" ? context.dirs.config : findRoot(context.cwd);
  const installed = digestsIn(join(folder, RECEIPT_PATH));
  if (!installed) return undefined;
  const locked = digestsIn(join(folder, LOCKFILE_NAME)) ?? {};
  const isLinked = (name: string): boolean => Object.hasOwn(installed, name) && !installed[name]?.digest;
  return Object.keys({ ...installed, ...locked }).filter(
    (name) => !isLinked(name) && installed[name]?.digest !== locked[name]?.digest,
  );
}

/** Only compared, so a file that cannot be read is left for `pull` to explain. */
function digestsIn(file: string): Digests | undefined {
  try {
    return { ...(JSON.parse(new TextDecoder().decode(readFileSync(file))) as { bundles?: Digests }).bundles };
  } catch {
    return undefined;
  }
}
