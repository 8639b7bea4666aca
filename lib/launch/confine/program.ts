import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../../context.ts";
import { carriedFile } from "../../support/runtime.ts";
import { launcherPath } from "../location.ts";

export const SANDBOX_PROGRAM = `landstrip-0.19.1-${process.arch}.bin`;

/** Holds what the probe found and what was refused. */
export function sandboxFolder({ dirs }: Context): string {
  return join(dirs.store, "sandbox");
}

/** Copied beside the launcher's script, where it outlasts the installed skilloci. Undefined if the build has none. */
export async function sandboxProgram(context: Context): Promise<string | undefined> {
  const path = join(dirname(launcherPath(context)), SANDBOX_PROGRAM);
  if (existsSync(path)) return path;
  const bytes = await carriedFile(SANDBOX_PROGRAM);
  if (bytes) (await import("../../support/files.ts")).writeReplaceable(path, bytes, 0o755);
  return bytes && path;
}
