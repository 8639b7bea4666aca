import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SkillociError } from "../errors.ts";
import { readIfPresent } from "../support/files.ts";
import { cutoffOf, tooNew } from "./age.ts";
import { runTool, type ToolJob } from "./tool.ts";

const ANY_AGE = "--before=9999-01-01";
const EXACT = /^((?:@[^/]+\/)?[^@]+)@[=v]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/;

/** Adds one package to the lockfile in the job's folder. `install` runs `npm install` with further arguments. */
export async function addOldEnough(
  spec: string,
  job: ToolJob,
  install: (...args: string[]) => Promise<unknown>,
): Promise<void> {
  const cutoff = cutoffOf(job);
  if (job.minPackageAge === undefined && (await hasOwnLimit(job))) return void (await install(spec));
  const lockfile = join(job.folder, "package-lock.json");
  const limit = cutoff ? `--before=${cutoff}` : ANY_AGE;
  const failure = await install(limit, spec).then(() => undefined, ifTooNew);
  if (!failure) return;

  // This also fails for a version that does not exist at all.
  const earlier = Object.keys(packagesIn(readIfPresent(lockfile)));
  await install(ANY_AGE, spec);
  const name = EXACT.exec(spec)?.[1];
  if (!name) throw tooNew(job, failure);
  // Only later versions of npm can exempt one package. All keep what a lockfile has, and resolve what it lacks.
  const kept = Object.entries(packagesIn(readFileSync(lockfile))).filter(
    ([folder, { inBundle }]) =>
      ["", `node_modules/${name}`, ...earlier].includes(folder) ||
      (inBundle && folder.startsWith(`node_modules/${name}/`)),
  );
  writeFileSync(lockfile, JSON.stringify({ lockfileVersion: 3, requires: true, packages: Object.fromEntries(kept) }));
  const ofDependency = await install(limit).then(() => undefined, ifTooNew);
  if (ofDependency) throw tooNew(job, ofDependency);
}

async function hasOwnLimit(job: ToolJob): Promise<boolean> {
  const { stdout } = await runTool("npm", ["config", "get", "before", "min-release-age", "--prefix", job.folder], job);
  return /=.*\d/.test(stdout);
}

function ifTooNew(error: unknown): SkillociError {
  if (error instanceof SkillociError && /ETARGET|ENOVERSIONS/.test(error.details.join(" "))) return error;
  throw error;
}

function packagesIn(lockfile: Buffer | undefined): Record<string, { readonly inBundle?: boolean }> {
  return lockfile ? JSON.parse(lockfile.toString()).packages : {};
}
