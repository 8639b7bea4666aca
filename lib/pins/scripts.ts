import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { LIMITS } from "../bundle/limits.ts";
import type { Bundle } from "../bundle/model.ts";
import type { Context } from "../context.ts";
import { readIfPresent } from "../support/files.ts";
import { runTool, type ToolJob, toolFailure, tryTool } from "./tool.ts";

/** The Python scripts that declare their dependencies inline (PEP 723). */
export function inlineScripts(bundle: Bundle): string[] {
  return bundle.files
    .filter(({ path, size }) => path.endsWith(".py") && size <= LIMITS.textBytes)
    .map(({ path }) => path)
    .filter((path) => /^\uFEFF?# \/\/\/ script\r?$/m.test(bundle.read(path).toString()));
}

/** Writes SCRIPT.lock, which `uv run SCRIPT` honours. True if that changed it. */
export async function lockScript(root: string, path: string, update: boolean, context: Context): Promise<boolean> {
  const script = join(root, path);
  const before = readIfPresent(`${script}.lock`);
  context.step(`Locking ${path}`);
  await runTool("uv", ["lock", "--script", script, ...(update ? ["--upgrade"] : [])], jobOf(root, path, context));
  return String(before) !== String(readIfPresent(`${script}.lock`));
}

export async function isScriptLocked(root: string, path: string, context: Context): Promise<boolean> {
  const script = join(root, path);
  if (!existsSync(`${script}.lock`)) return false;
  const job = jobOf(root, path, context);
  const { exitCode, stderr } = await tryTool("uv", ["lock", "--script", script, "--check"], job);
  if (exitCode === 0 || /needs to be\s+updated/.test(stderr)) return exitCode === 0;
  throw toolFailure("uv", stderr, job);
}

function jobOf(root: string, path: string, context: Context): ToolJob {
  // uv builds a dependency that has no wheel, to learn what that needs.
  return { subject: path, folder: dirname(join(root, path)), installScripts: true, context };
}
