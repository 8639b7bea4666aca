import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import type { Readable } from "node:stream";
import type { Context } from "../context.ts";
import { asSkillociError, SkillociError } from "../errors.ts";
import { undoIfInterrupted } from "../support/interrupt.ts";
import { findProgram } from "../support/programs.ts";
import { type GitRemote, withoutLogins } from "./reference.ts";
import { gitOutput, withoutRepositoryVariables } from "./worktree.ts";

export interface GitOutcome {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Logins, proxies and `insteadOf` stay the user's. */
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "protocol.ext.allow=never",
  // A damaged entry of the cache is fetched again.
  "core.fsync=none",
  "gc.auto=0",
  "maintenance.auto=false",
  "fetch.writeCommitGraph=false",
  "fetch.unpackLimit=1",
  "http.lowSpeedLimit=1",
  "http.lowSpeedTime=60",
].flatMap((setting) => ["-c", setting]);

const ENVIRONMENT = {
  GIT_TERMINAL_PROMPT: "0",
  // Empty, it also overrules core.askPass.
  GIT_ASKPASS: "",
  GIT_DEFAULT_HASH: "sha1",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS: undefined,
  SSH_ASKPASS_REQUIRE: "never",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  LC_ALL: "C",
};

// git has one exit code for every failure.
const REFUSED =
  /could not read (Username|Password)|Authentication failed|Permission denied|Host key verification|error: 40[13]/i;
const NO_CONNECTION = /unable to access|Could not read from remote/i;
const DISK_FULL = /^(?!remote:).*(No space left on device|Disk quota exceeded|Out of diskspace)/im;
const ABSENT = /repository.* not found|not appear to be a git repository|error: 404/i;

const includes = new WeakMap<Context, string[]>();

/** The user's own config files that an `includeIf` brings in for the working folder, and would not for our repository. */
function conditionalConfig(context: Context): string[] {
  const list = (...options: string[]): string =>
    gitOutput(
      context.cwd,
      [...options, "config", "--list", "-z", "--show-scope", "--show-origin", "--name-only"],
      context,
    ) ?? "";
  const filesIn = (listing: string): Set<string> =>
    new Set(listing.match(/(?<=(?:^|\0)(?:global|system)\0file:)[^\0]+/g));
  const here = list();
  if (!here.includes("\0includeif.")) return [];
  const everywhere = filesIn(list(`--git-dir=${devNull}`));
  return [...filesIn(here)].flatMap((file) => (everywhere.has(file) ? [] : ["-c", `include.path=${file}`]));
}

/** Runs the user's git on a repository of ours, so that the config of the working folder's plays no part. */
export async function runGit(
  gitDir: string,
  args: readonly string[],
  context: Context,
  input = "",
): Promise<GitOutcome> {
  const program = await findProgram("git", context);
  if (!program) {
    throw new SkillociError("program-failed", "A git source needs git, which is not on PATH", {
      hint: "Install git from https://git-scm.com/downloads, then run the command again.",
    });
  }
  const included = includes.get(context) ?? conditionalConfig(context);
  includes.set(context, included);
  const child = spawn(program, [`--git-dir=${gitDir}`, ...included, ...SETTINGS, ...args], {
    env: { ...withoutRepositoryVariables(context.env), ...ENVIRONMENT },
    // Without a terminal, ssh fails where it would wait for an answer that nobody sees asked.
    detached: context.platform !== "win32",
    windowsHide: true,
  });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await undoIfInterrupted(
    // Ctrl-C does not reach a detached group.
    () => (child.pid && context.platform !== "win32" ? process.kill(-child.pid, "SIGKILL") : child.kill()),
    () => Promise.all([bytesOf(child.stdout), bytesOf(child.stderr).then(String), once(child, "close")]),
  );
  if (status !== 0 && DISK_FULL.test(stderr)) {
    const cause = { syscall: "write", code: "ENOSPC", path: gitDir };
    throw asSkillociError(Object.assign(new Error(`No space left on device for ${gitDir}`), cause));
  }
  return { ok: status === 0, stdout, stderr };
}

/** `node:stream/consumers` copies them twice more, through a Blob. */
async function bytesOf(stream: Readable): Promise<Buffer> {
  return Buffer.concat(await stream.toArray());
}

/** Whether asking for something else would fail in the same way. */
export function isUnreachable({ stderr }: GitOutcome): boolean {
  return [REFUSED, ABSENT, NO_CONNECTION].some((pattern) => pattern.test(stderr));
}

/** Why git could not read from a remote. */
export function remoteFailure({ repository, login = "" }: GitRemote, { stderr }: GitOutcome): SkillociError {
  const secret = login.slice(login.indexOf(":") + 1);
  const details = withoutLogins(secret ? stderr.replaceAll(secret, "***") : stderr)
    .split(/[\r\n]+/)
    .filter(Boolean)
    .slice(0, 6);
  const hint = `Check the name. If it is private, log in so that \`git ls-remote\` reads it without asking: with a credential helper, or an ssh agent and a known host.${repository.startsWith("git+http") ? " If it is in a registry, leave out the scheme." : ""}`;
  if (REFUSED.test(stderr)) {
    const message = `${repository} does not exist, or needs a login that git does not have`;
    return new SkillociError("registry-auth", message, { details, hint });
  }
  if (ABSENT.test(stderr))
    return new SkillociError("registry-not-found", `There is no git repository at ${repository}`, { details, hint });
  return new SkillociError("network", `git could not read ${repository}`, {
    details,
    hint: "Check the network, and git's own proxy and certificate settings.",
  });
}
