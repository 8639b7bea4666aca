import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";

/** The commit that released version 1 of every stored format. */
const RELEASE = "516a391";
const root = resolve(import.meta.dirname, "../..");

/** The CLI as it was released, built once from this repository's history. */
export function releasedCli() {
  const dist = join(root, ".tools", `release-${RELEASE}`);
  if (!existsSync(dist)) build(dist);
  return join(dist, "skilloci.cjs");
}

function build(dist) {
  mkdirSync(join(root, ".tools"), { recursive: true });
  const source = mkdtempSync(`${dist}-`);
  try {
    execFileSync("git", ["archive", "--output", join(source, "source.tar"), RELEASE], { cwd: root });
    execFileSync("tar", ["-xf", "source.tar"], { cwd: source });
    symlinkSync(join(root, "node_modules"), join(source, "node_modules"), "junction");
    execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: source, env: { PATH: process.env.PATH } });
    // Another test file may have got there first.
    if (!existsSync(dist)) renameSync(join(source, "dist"), dist);
  } finally {
    rmSync(source, { recursive: true, force: true });
  }
}
