import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isGit } from "../../bundle/pins/exact.ts";
import { parseGitSource } from "../git-source.ts";
import { type Job, packageMismatch, runTool, toolFailure, tryTool } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { type Gathering, measureFile } from "./gathering.ts";

const BRANCH = "refs/heads/pinned";
/** npm pins these by SSH, whichever way it reached them. */
const HOSTED = /^ssh:\/\/git@(github\.com|gitlab\.com|bitbucket\.org)\//;

export function gitPin(source: string | undefined): string | undefined {
  return source && isGit(source) ? `git:${parseGitSource(source).commit}` : undefined;
}

/** A git bundle of the commit and its history. Unlike a tarball of its files, that can be checked against the commit. */
export async function gatherGit(source: string, job: Gathering): Promise<PackageFile> {
  const { url, commit } = parseGitSource(source);
  const pin = `git:${commit}`;
  const known = job.fetched.get(pin);
  if (known) return known;
  const { folder, at } = await newRepository(job);
  await fetchCommit(at, url, commit, job);
  await runTool("git", [at, "update-ref", BRANCH, commit], job);
  const { stdout } = await runTool("git", [at, "ls-tree", commit, ".gitmodules"], job);
  if (stdout) job.leaveOut(`the git submodules of commit ${commit}`);
  // One thread packs the same bytes each time.
  await runTool("git", [at, "-c", "pack.threads=1", "bundle", "create", `${folder}.bundle`, BRANCH], job);
  const file = { ...(await measureFile(`${folder}.bundle`)), pin, name: `${commit}.bundle` };
  job.fetched.set(pin, file);
  return file;
}

/** Gives the `git+file:` URL of a repository that holds the commit. git hashes each object as it takes it in. */
export async function restoreGit(bundle: string, commit: string, job: Job): Promise<string> {
  const { folder, at } = await newRepository(job);
  const steps = [
    ["bundle", "unbundle", bundle],
    ["rev-list", "--quiet", "--objects", commit],
    ["update-ref", BRANCH, commit],
  ];
  for (const step of steps) {
    if ((await tryTool("git", [at, ...step], job)).exitCode !== 0) throw packageMismatch(job, [`commit ${commit}`]);
  }
  return `git+${pathToFileURL(folder).href}`;
}

async function newRepository(job: Job): Promise<{ folder: string; at: string }> {
  const folder = mkdtempSync(join(job.folder, "git-"));
  await runTool("git", ["init", "--bare", "--template=", "--object-format=sha1", "-b", "pinned", folder], job);
  return { folder, at: `--git-dir=${folder}` };
}

async function fetchCommit(at: string, url: string, commit: string, job: Job): Promise<void> {
  let problem = "";
  for (const address of new Set([url.replace(HOSTED, "https://$1/"), url])) {
    // Some servers hand out only what a branch or tag leads to.
    for (const wanted of [commit, "+refs/*:refs/fetched/*"]) {
      const { exitCode, stderr } = await tryTool(
        "git",
        [at, "fetch", "--quiet", "--no-tags", "--", address, wanted],
        job,
      );
      if (exitCode === 0) return;
      problem = stderr;
    }
  }
  throw toolFailure("git", problem, job);
}
