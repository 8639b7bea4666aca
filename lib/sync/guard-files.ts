import { posix } from "node:path";
import { wordsOfHook } from "../bundle/capabilities/mentions.ts";
import { isScript } from "../bundle/capabilities/scripts.ts";
import { isGuard } from "../launch/hook/protocol.ts";
import type { Artifact } from "../resolve/artifact.ts";
import { capabilitiesOf } from "../resolve/capabilities.ts";
import type { Session } from "../session.ts";
import type { GuardFiles } from "../store/guard-files.ts";

/** What the hooks' code names, and the scripts beside a guard's own. Undefined for a bundle with no guard. */
export async function guardFilesOf(session: Session, artifact: Artifact): Promise<GuardFiles | undefined> {
  const { files, components } = artifact.index;
  const lines = components.hooks.filter(isGuard).map(wordsOfHook).join("\n");
  if (!lines) return undefined;
  const { list } = await capabilitiesOf(session, artifact, {});
  const ofHooks = new Set(list.flatMap(({ part, name }) => (part?.startsWith("hook:") ? [name] : [])));
  const folders = new Set(files.flatMap(({ path }) => (lines.includes(path) ? [posix.dirname(path)] : [])));
  const used = files.filter(
    (file) =>
      ofHooks.has(file.path) || lines.includes(file.path) || (isScript(file) && folders.has(posix.dirname(file.path))),
  );
  // A hook may rewrite its data, but not its code.
  return Object.fromEntries(used.map((file) => [file.path, isScript(file) ? file.size : Math.min(file.size, 1)]));
}
