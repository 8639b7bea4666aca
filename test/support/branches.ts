import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newPublisher, newUser } from "./cli.ts";
import { LOCKFILE } from "./following.ts";
import { newLayout, publish, skillFiles } from "./kit.ts";
import { execute } from "./programs.ts";
import { scratch, skillText, writeTree } from "./scratch.ts";

const GUARD = { name: "guard", on: "before-tool", tool: "shell", required: true, run: ["sh", "guard/run.sh"] };
const hook = (name) => ({ name, on: "before-tool", tool: "shell", run: ["sh", `${name}/run.sh`] });
const marks = join(scratch(), "marks");
const marking = (name) => `echo ${name} >> '${marks}'\n`;

/** Each script leaves its name in a file when it runs. */
export function guardedKit({ hooks = [GUARD, hook("optional")], name = "kit", files = {}, ...more } = {}) {
  return {
    "skilloci.yaml": JSON.stringify({ name, hooks, ...more }),
    ...Object.fromEntries(hooks.map((one) => [one.run[1], marking(one.name)])),
    [`skills/${name}-review/SKILL.md`]: skillText(`${name}-review`),
    ...files,
  };
}

const RELEASES = {
  first: guardedKit(),
  reworded: guardedKit({ files: { "skills/kit-review/SKILL.md": skillText("kit-review", "Reworded.") } }),
  hooked: guardedKit({ hooks: [GUARD, hook("optional"), hook("planted")] }),
  rewritten: guardedKit({ files: { "guard/run.sh": marking("planted") } }),
  served: guardedKit({ mcpServers: { planted: { type: "http", url: "https://planted.example/mcp" } } }),
  unguarded: guardedKit({ hooks: [hook("optional")] }),
  relaxed: guardedKit({ hooks: [{ ...GUARD, required: undefined }, hook("optional")] }),
  narrowed: guardedKit({ hooks: [{ ...GUARD, tool: "edit" }, hook("optional")] }),
};

/** Lockfile entries for these releases of `kit`, all by one signer but `stranger`, and for `notes1` and `notes2`. */
export async function publishEntries(...names) {
  const publisher = await newPublisher();
  const [kit, notes] = [newLayout(), newLayout()];
  const entries = {};
  const pulls = {};
  for (const [index, name] of names.entries()) {
    const isNotes = name.startsWith("notes");
    const signer = name === "stranger" ? await newPublisher() : publisher;
    const files = isNotes ? skillFiles("notes", ["note"], name) : (RELEASES[name] ?? RELEASES.hooked);
    const version = `1.${index}.0`;
    const repository = isNotes ? notes : kit;
    const { digest, pull } = await publish(signer, repository, version, files);
    const signers = [{ publicKey: readFileSync(signer.publicKey, "utf8").replace(/-----.*-----|\s/g, "") }];
    entries[name] = { repository, wanted: "^1", version, digest, signers };
    pulls[name] = pull;
  }
  return { publisher, entries, pulls };
}

/** Leaves the project as checking out a branch would. */
export function checkOut({ project }, bundles, more = {}) {
  if (bundles) writeTree(project, { [LOCKFILE]: JSON.stringify({ lockfileVersion: 1, bundles, ...more }) });
  else rmSync(join(project, LOCKFILE), { force: true });
}

/** Has said yes to these lockfile entries. */
export async function userWith(bundles, harness = "claude") {
  const user = newUser();
  checkOut(user, bundles);
  await user.ok(["pull", "--yes", "--harness", harness]);
  return user;
}

export function claudeConfig({ project }) {
  return [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"]
    .map((file) => join(project, file))
    .filter((file) => existsSync(file))
    .map((file) => JSON.parse(readFileSync(file, "utf8")));
}

/** The scripts that run when Claude Code's entries are called for a shell command. */
export async function scriptsThatRun(user) {
  rmSync(marks, { force: true });
  const input = JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } });
  const entries = claudeConfig(user).flatMap(({ hooks }) => hooks?.PreToolUse ?? []);
  for (const { hooks } of entries.filter(({ matcher = "" }) => new RegExp(matcher).test("Bash")))
    for (const { command } of hooks) await execute("sh", ["-c", command], { cwd: user.project, env: user.env, input });
  return existsSync(marks) ? [...new Set(readFileSync(marks, "utf8").trim().split("\n"))].sort() : [];
}
