import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../context.ts";
import { bundlesBehind } from "./behind.ts";
import { launcherPath } from "./location.ts";

/** Less than any harness waits for a hook. A slower pull goes on, for the next call. */
const WAIT_MS = 3000;

/**
 * The store does not know of a copy of a project, so `cache prune` may have deleted code that the copy still runs.
 * `pull --auto` brings it back, from a signer that this user has accepted.
 */
export async function restoreIfPruned(path: string, context: Context): Promise<void> {
  if (existsSync(path) || bundlesBehind("project", context)?.length !== 0) return;
  const { cwd, env } = context;
  const pull = spawn(launcherPath(context), ["pull", "--auto"], { cwd, env, detached: true, stdio: "ignore" });
  pull.unref();
  const waiting = new AbortController();
  const ended = new Promise((resolve) => pull.on("error", resolve).on("exit", resolve));
  await Promise.race([ended, sleep(WAIT_MS, undefined, waiting)]);
  waiting.abort();
}
