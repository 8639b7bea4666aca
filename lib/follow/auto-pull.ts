import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../context.ts";
import { withSearchPath } from "../launch/location.ts";
import { ownCommand } from "../support/runtime.ts";

export const PATIENCE_SECONDS = 10;
const MAX_OUTPUT = 4096;
const STILL_WORKING = "skilloci: the install is taking a while, and goes on in the background.";

/** Runs `pull --auto` and gives what it printed. A slow one is left to finish by itself, so nobody waits for long. */
export async function autoPull(args: readonly string[], cwd: string, context: Context): Promise<string> {
  // A file and not a pipe, which would break when this process ends and keep a caller waiting until then.
  const file = join(tmpdir(), `skilloci-${randomUUID()}.log`);
  const output = openSync(file, "wx+", 0o600);
  try {
    rmSync(file);
    const [program, ...script] = ownCommand();
    const child = spawn(program, [...script, "pull", "--auto", ...args], {
      cwd,
      env: withSearchPath(context),
      stdio: ["ignore", output, output],
      detached: true,
      windowsHide: true,
    });
    const ended = await Promise.race([once(child, "exit"), sleep(PATIENCE_SECONDS * 1000, false, { ref: false })]);
    child.unref();
    if (!ended) return STILL_WORKING;
    const printed = Buffer.alloc(MAX_OUTPUT);
    return printed.toString("utf8", 0, readSync(output, printed, 0, MAX_OUTPUT, 0)).trim();
  } finally {
    closeSync(output);
  }
}
