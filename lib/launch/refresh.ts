import { spawn } from "node:child_process";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { ownCommand } from "../support/runtime.ts";

/** A refresh that has not ended by then was killed. */
const LONGEST_REFRESH_MILLISECONDS = 120_000;

/** Starts `skilloci run refresh`, unless one is under way, and does not wait for it. */
export function startRefresh(context: Context): void {
  const marker = markerPath(context);
  try {
    const started = statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
    if (started && Math.abs(Date.now() - started) > LONGEST_REFRESH_MILLISECONDS) rmSync(marker);
    writeFileSync(marker, "", { flag: "wx" });
  } catch {
    // Another call came first, or the home is read-only and could not keep a new copy.
    return;
  }
  const [program, ...script] = ownCommand();
  const options = { cwd: dirname(marker), env: context.env, detached: true, windowsHide: true };
  spawn(program, [...script, "run", "refresh"], { ...options, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}

/** `skilloci run refresh`: fetches the included policies. The next call of the launcher obeys them. */
export async function runRefresh(context: Context): Promise<void> {
  const { loadPolicy } = await import("../trust/policy/load.ts");
  await loadPolicy(context, { refresh: "now" }).finally(() => rmSync(markerPath(context), { force: true }));
}

function markerPath({ dirs }: Context): string {
  return join(dirs.store, "policies", "refreshing");
}
