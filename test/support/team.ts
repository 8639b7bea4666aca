import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newUser } from "./cli.ts";
import { execute } from "./programs.ts";
import { scratch, writeTree } from "./scratch.ts";

/** A user whose project is a real git repository that tracks these files. */
export async function newTeammate(tracked = { "README.md": "# App\n" }, env = {}) {
  const user = withGit(newUser(env));
  rmSync(join(user.project, ".git"), { recursive: true });
  writeTree(user.project, tracked);
  await user.git("init", "--initial-branch", "main");
  await user.commit();
  return user;
}

/** A fresh clone, in the hands of a new user unless one is given. */
export async function cloneOf({ project }, user = newUser()) {
  const clone = standingIn(user, scratch());
  await clone.git("clone", project, ".");
  return clone;
}

/** The same user, in another folder. */
export function standingIn(user, project) {
  const there = (name) => (args, options) => user[name](args, { cwd: project, ...options });
  return withGit({ ...user, project, run: there("run"), json: there("json"), ok: there("ok") });
}

function withGit(user) {
  const git = async (...args) => {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const { code, stdout, stderr } = await execute("git", [...identity, ...args], { cwd: user.project, env: user.env });
    if (code !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return stdout;
  };
  const at = (path) => join(user.project, path);
  return {
    ...user,
    ...{ git, at },
    read: (path) => readFileSync(at(path), "utf8"),
    /** What `git status` shows. */
    shown: async () => (await git("status", "--porcelain", "-uall")).split("\n").filter(Boolean),
    /** `forced` are committed although git ignores them. */
    async commit(...forced) {
      if (forced.length > 0) await git("add", "--force", ...forced);
      await git("add", "--all");
      await git("commit", "--allow-empty", "--message", "Change");
    },
  };
}
