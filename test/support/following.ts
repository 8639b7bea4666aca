import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { newPublisher } from "./cli.ts";
import { newLayout, publish, skillFiles } from "./kit.ts";
import { execute } from "./programs.ts";
import { writeTree } from "./scratch.ts";
import { newTeammate } from "./team.ts";

export const LOCKFILE = "skilloci.lock.json";

/** Versions 1.0.0 and 2.0.0 of a bundle whose one skill holds its version, and the lockfile of each. */
export async function publishTwo(repository = newLayout(), given = undefined) {
  const publisher = given ?? (await newPublisher());
  const releases = [];
  for (const version of ["1.0.0", "2.0.0"]) {
    const release = await publish(publisher, repository, version, skillFiles("kit", ["kit-review"], version));
    await publisher.ok([...release.pull, "--harness", "claude", "--yes"]);
    releases.push({ ...release, lockfile: readFileSync(join(publisher.project, LOCKFILE), "utf8") });
  }
  return releases;
}

/** On `main`, with the first release installed. The branch `next` locks the second, and `bare` has no lockfile. */
export async function cloneWithBranches([first, second], files = {}) {
  const clone = await newTeammate({ "README.md": "# App\n", ...files });
  await clone.git("branch", "bare");
  await clone.ok([...first.pull, "--harness", "claude"]);
  await clone.commit();
  await clone.git("switch", "--create", "next");
  await commitFiles(clone, { [LOCKFILE]: second.lockfile });
  await clone.git("switch", "main");
  return clone;
}

export function commitFiles(clone, files) {
  writeTree(clone.project, files);
  return clone.commit();
}

/** For a git command that may fail, or whose hooks print: git sends their output to stderr. */
export function tryGit(clone, args, env = {}) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execute("git", [...identity, ...args], { cwd: clone.project, env: { ...clone.env, ...env } });
}

export function installedVersion(folder) {
  const skill = join(folder, ".claude/skills/kit-review/SKILL.md");
  return existsSync(skill) ? readFileSync(skill, "utf8").trim().split("\n").at(-1) : undefined;
}
