import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isGit } from "../../bundle/pins/exact.ts";
import { SkillociError } from "../../errors.ts";
import { remoteFailure, runGit } from "../../git/program.ts";
import { withoutLogins } from "../../git/reference.ts";
import { parseGitSource } from "../git-source.ts";
import { packageMismatch, type ToolJob } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { type DownloadJob, measureFile } from "./gathering.ts";

const BRANCH = "refs/heads/pinned";
/** npm pins these by SSH, whichever way it reached them. */
const HOSTED = /^ssh:\/\/git@(github\.com|gitlab\.com|bitbucket\.org)\//;

export function gitPin(source: string | undefined): string | undefined {
  return source && isGit(source) ? `git:${parseGitSource(source).commit}` : undefined;
}

/** A git bundle of the commit and its history. Unlike a tarball of its files, that can be checked against the commit. */
export async function gatherGit(source: string, job: DownloadJob): Promise<PackageFile> {
  const { url, commit } = parseGitSource(source);
  const pin = `git:${commit}`;
  const known = job.fetched.get(pin);
  if (known) return known;
  const folder = await newRepository(job);
  await fetchCommit(folder, url, commit, job);
  await git(folder, ["update-ref", BRANCH, commit], job);
  if (await git(folder, ["ls-tree", commit, ".gitmodules"], job))
    job.leaveOut(`the git submodules of commit ${commit}`);
  // One thread packs the same bytes each time.
  await git(folder, ["-c", "pack.threads=1", "bundle", "create", `${folder}.bundle`, BRANCH], job);
  const file = { ...(await measureFile(`${folder}.bundle`)), pin, name: `${commit}.bundle` };
  job.fetched.set(pin, file);
  return file;
}

/** Gives the `git+file:` URL of a repository that holds the commit. git hashes each object as it takes it in. */
export async function restoreGit(bundle: string, commit: string, job: ToolJob): Promise<string> {
  const folder = await newRepository(job);
  const steps = [
    ["bundle", "unbundle", bundle],
    ["rev-list", "--quiet", "--objects", commit],
    ["update-ref", BRANCH, commit],
  ];
  for (const step of steps) {
    if (!(await runGit(folder, step, job.context)).ok) throw packageMismatch(job, [`commit ${commit}`]);
  }
  return `git+${pathToFileURL(folder).href}`;
}

async function newRepository(job: ToolJob): Promise<string> {
  const folder = mkdtempSync(join(job.folder, "git-"));
  await git(folder, ["init", "--bare", "--template=", "--object-format=sha1", "--initial-branch=pinned"], job);
  return folder;
}

async function fetchCommit(folder: string, url: string, commit: string, { context, subject }: ToolJob): Promise<void> {
  if (context.offline && !url.startsWith("file:")) {
    throw new SkillociError("offline", `A git source of ${subject} has to be fetched`, {
      hint: "Run the command without --offline.",
    });
  }
  let failure: SkillociError | undefined;
  for (const address of new Set([url.replace(HOSTED, "https://$1/"), url])) {
    // Some servers hand out only what a branch or tag leads to.
    for (const wanted of [commit, "+refs/*:refs/fetched/*"]) {
      const outcome = await runGit(folder, ["fetch", "--quiet", "--no-tags", "--", address, wanted], context);
      if (outcome.ok) return;
      failure ??= remoteFailure({ repository: withoutLogins(url) }, outcome);
    }
  }
  throw failure;
}

async function git(folder: string, args: readonly string[], { context, subject }: ToolJob): Promise<string> {
  const { ok, stdout, stderr } = await runGit(folder, args, context);
  if (ok) return stdout.toString();
  throw new SkillociError("program-failed", `git failed for ${subject}`, {
    details: stderr.trim().split("\n"),
    hint: "If the pinned commit has left its repository, ask the publisher to run `skilloci pin --update`.",
  });
}
