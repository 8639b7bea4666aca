// `cache prune` must spare code that an open session still runs, though no project has it installed any more.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";

/** Nothing runs between a hook's calls, so only time can end its lease. A session may stay open over a weekend. */
const SESSION_MS = 3 * 24 * 60 * 60_000;

/** `holder` is a server's launcher, or a session that calls hooks. */
export function takeLease(codeId: string, holder: number | "session", context: Context): void {
  try {
    mkdirSync(leasesFolder(context), { recursive: true });
    writeFileSync(join(leasesFolder(context), `${codeId}.${holder}`), "");
  } catch {
    // With a read-only home, nothing can be pruned either.
  }
}

/** The code ids in use. `processesOnly` takes the user's word that no session is open. Ended leases are deleted. */
export function leasedCode(context: Context, processesOnly: boolean): string[] {
  const folder = leasesFolder(context);
  const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : [];
  return names.flatMap((name) => {
    const [codeId = "", holder] = name.split(".");
    const age = Date.now() - (statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (holder === "session" ? age < SESSION_MS : isRunning(Number(holder)))
      return holder === "session" && processesOnly ? [] : [codeId];
    rmSync(join(folder, name), { force: true });
    return [];
  });
}

function leasesFolder({ dirs }: Context): string {
  return join(dirs.store, "leases");
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "EPERM");
  }
}
