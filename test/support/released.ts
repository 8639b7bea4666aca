import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { execute } from "./programs.ts";

/** The commit of each release, oldest first. */
export const RELEASES = ["516a391", "6b97ab5"];
const root = resolve(import.meta.dirname, "../..");

/** The CLI as it was released, built once from this repository's history. */
export function releasedCli(release = RELEASES[0]) {
  const dist = join(root, ".tools", `release-${release}`);
  if (!existsSync(dist)) build(release, dist);
  return join(dist, "skilloci.cjs");
}

/** Runs a command of that release as a test's user, and demands that it succeeds. */
export async function runReleased(release, { project, env }, args) {
  const result = await execute(process.execPath, [releasedCli(release), ...args], { cwd: project, env });
  if (result.code !== 0) throw new Error(`skilloci ${args[0]} of ${release} exited ${result.code}: ${result.stderr}`);
  return result;
}

function build(release, dist) {
  mkdirSync(join(root, ".tools"), { recursive: true });
  const source = mkdtempSync(`${dist}-`);
  try {
    execFileSync("git", ["archive", "--output", join(source, "source.tar"), release], { cwd: root });
    execFileSync("tar", ["-xf", "source.tar"], { cwd: source });
    symlinkSync(join(root, "node_modules"), join(source, "node_modules"), "junction");
    execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: source, env: { PATH: process.env.PATH } });
    // Another test file may have got there first.
    if (!existsSync(dist)) renameSync(join(source, "dist"), dist);
  } finally {
    rmSync(source, { recursive: true, force: true });
  }
}

/** An outdated entry gives the example's guard under four seconds and then denies, so a busy machine gets more tries. */
export async function guardsOwnAnswer(call, triesLeft = 5) {
  const answer = await call();
  const isLate = answer.code === 2 && !answer.stderr.includes("Blocked");
  return isLate && triesLeft > 0 ? guardsOwnAnswer(call, triesLeft - 1) : answer;
}
