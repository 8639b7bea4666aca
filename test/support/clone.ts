import { join } from "node:path";
import { newUser } from "./cli.ts";
import { execute } from "./programs.ts";
import { writeTree } from "./scratch.ts";

const AUTHOR = { GIT_AUTHOR_NAME: "Test", GIT_AUTHOR_EMAIL: "test@example.com" };
const COMMITTER = { GIT_COMMITTER_NAME: "Test", GIT_COMMITTER_EMAIL: "test@example.com" };

/** Makes a user's project a real repository with one commit on `main`, and adds `git`, `commit` and `dirty`. */
export async function newClone(files = {}, user = newUser()) {
  const env = { ...user.env, ...AUTHOR, ...COMMITTER, GIT_CONFIG_NOSYSTEM: "1", GIT_EDITOR: "true" };

  /** What a command that has to succeed printed, on both streams. */
  async function git(args, { mayFail = false, ...options } = {}) {
    const { code, stdout, stderr } = await execute("git", args, {
      cwd: user.project,
      ...options,
      env: { ...env, ...options.env },
    });
    if (code !== 0 && !mayFail) throw new Error(`git ${args.join(" ")}: ${stdout}${stderr}`);
    return stdout + stderr;
  }

  async function commit(changed = {}) {
    writeTree(user.project, changed);
    await git(["add", "--all"]);
    await git(["commit", "--allow-empty", "--message", "Change"]);
  }

  const dirty = async (options) => (await git(["status", "--porcelain", "-uall"], options)).split("\n").filter(Boolean);

  await git(["init", "--initial-branch", "main"]);
  await commit({ "README.md": "A project.\n", ...files });
  return { ...user, git, commit, dirty, gitFolder: join(user.project, ".git") };
}
