import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { callHook, entriesOf, runningFiles } from "./support/fleet.ts";
import { commitFiles, tryGit } from "./support/following.ts";
import { kitFiles, newLayout, publish, skillFiles } from "./support/kit.ts";
import { callTool, entryOf, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { save, savingFiles, textBelow } from "./support/saving.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";
import { newTeammate, standingIn } from "./support/team.ts";

const CLAUDE = ["--harness", "claude", "--yes"];
const npm = await startNpmRegistry();
const publisher = await newPublisher(npm.env);
const layout = newLayout();
const one = await publish(publisher, layout, "1.0.0", savingFiles("1.0.0"));
const two = await publish(publisher, layout, "2.0.0", savingFiles("2.0.0"));
const namesake = await publish(publisher, newLayout(), "1.0.0", savingFiles("another"));
const modeOf = (path) => statSync(path).mode & 0o777;
const inHome = (user, path) => join(user.env.SKILLOCI_HOME, path);

describe("the data folder", () => {
  test("is private, and one for each repository and name, also for a session that outlasts an update", async () => {
    const user = newUser();
    const other = standingIn(user, scratch());
    await user.ok([...one.pull, ...CLAUDE]);
    await other.ok([...namesake.pull, ...CLAUDE]);
    const [old, { folder }] = [entryOf(user, "memo"), await save(user, "first")];
    expect([(await save(other, "second")).data, modeOf(folder)]).toEqual(["second", 0o700]);
    await user.ok([...two.pull, "--yes"]);
    expect([(await save(user)).data, (await save(user, "", old)).data]).toEqual(["first", "first"]);
  });

  test("of an earlier release goes to each bundle that shared it, with what lay beside the code", async () => {
    const user = newUser();
    const other = standingIn(user, scratch());
    await runReleased(RELEASES[1], user, [...one.pull, ...CLAUDE]);
    await runReleased(RELEASES[1], other, [...namesake.pull, ...CLAUDE]);
    await save(user, "old");
    await user.ok([...two.pull, "--yes"]);
    expect(await save(user, "new")).toMatchObject({ beside: "old new", data: "old new" });
    await other.ok(["pull"]);
    const { data, folder } = await save(other);
    expect([data, modeOf(folder), existsSync(inHome(user, "data/tools"))]).toEqual(["old", 0o700, false]);
  });
});

describe("what a server writes beside its code", () => {
  test("verifies, stays through a repair, reaches the next version, and is backed up by prune", async () => {
    const user = newUser();
    await user.ok([...one.pull, ...CLAUDE]);
    await save(user, "kept");
    const tree = inHome(user, `store/code/${readdirSync(inHome(user, "store/code"))[0]}/tree`);
    writeTree(tree, { "server/node_modules/left/index.js": "installed by the start script" });
    await user.ok(["verify", "--strict"]);
    writeTree(tree, { "server/start.sh": "echo changed" });
    expect((await user.json(["verify"])).exit).toBe(4);
    await user.ok(["pull"]);
    expect((await save(user)).beside).toBe("kept");

    await user.ok([...two.pull, "--yes"]);
    await user.ok(["cache", "prune"]);
    expect(textBelow(inHome(user, "store/code"))).not.toContain("installed by the start script");
    expect((await save(user, "later")).beside).toBe("kept later");
    await user.ok(["remove", "tools"]);
    await user.ok(["cache", "prune"]);
    expect(readdirSync(inHome(user, "store/code"))).toEqual([]);
    expect(textBelow(inHome(user, "backups"))).toContain("kept\nlater");
  });

  test("reaches the next version of its package", async () => {
    const [repository, user] = [newLayout(), newUser(npm.env)];
    const report = '(fs.appendFileSync(__dirname + "/memory.json", "x"), fs.readFileSync(__dirname + "/memory.json"))';
    for (const [version, expected] of [
      ["1.0.0", "x"],
      ["2.0.0", "xx"],
    ]) {
      const cli = nodeServer({ report, prelude: 'const fs = require("fs");' });
      await npm.publish({ name: "memo", version, bin: "cli.js" }, { "cli.js": cli });
      const source = sourceWith({ memo: { command: "npx", args: ["-y", `memo@${version}`] } });
      await publisher.ok(["pin", source]);
      await publisher.ok(["push", `${repository}:${version}`, source]);
      await user.ok(["pull", `${repository}:${version}`, "--key", publisher.publicKey, ...CLAUDE]);
      expect(await callTool(user, "memo")).toBe(expected);
    }
    await user.ok(["verify", "--strict"]);
  });
});

describe("prune spares", () => {
  test("a running server's code, until it ends", async () => {
    const files = { ...savingFiles("1.0.0"), "server/start.sh": "echo up; read line\n" };
    const user = newUser();
    await user.ok([...(await publish(publisher, newLayout(), "1.0.0", files)).pull, ...CLAUDE]);
    const { command, args } = entryOf(user, "memo");
    const server = spawn(command, args, { cwd: user.project, env: user.env });
    await once(server.stdout, "data");
    await user.ok(["remove", "tools"]);
    await user.ok(["cache", "prune", "--force"]);
    const whileRunning = readdirSync(inHome(user, "store/code"));
    server.stdin.end();
    await once(server, "exit");
    await user.ok(["cache", "prune"]);
    expect([whileRunning.length, readdirSync(inHome(user, "store/code"))]).toEqual([1, []]);
  });

  test("the guard of a session that began before an update", async () => {
    const [repository, user] = [newLayout(), newUser()];
    await user.ok([...(await publish(publisher, repository, "1.0.0", runningFiles("kit", "one"))).pull, ...CLAUDE]);
    const guard = entriesOf(user.project).PreToolUse;
    await user.ok([...(await publish(publisher, repository, "2.0.0", runningFiles("kit", "two"))).pull, "--yes"]);
    await user.ok(["cache", "prune"]);
    expect((await callHook(user, guard)).code).toBe(0);
    await user.ok(["cache", "prune", "--force"]);
    expect((await callHook(user, guard)).code).toBe(2);
  });
});

describe("git", () => {
  const SHARED = [".codex/config.toml", ".mcp.json", "GEMINI.md"];
  const THREE = ["--harness", "claude,codex,gemini", "--yes"];

  test("refuses a merge over a config file that a pull made", async () => {
    const user = await newTeammate();
    await user.git("switch", "--create", "theirs");
    await commitFiles(user, Object.fromEntries(SHARED.map((file) => [file, ""])));
    await user.git("switch", "main");
    await user.ok([...one.pull, ...THREE]);
    const { code, stderr } = await tryGit(user, ["merge", "theirs"]);
    expect([code === 0, SHARED.filter((file) => stderr.includes(file))]).toEqual([false, SHARED]);
  });

  test("shows the files that an earlier release hid, even from another worktree", async () => {
    const user = await newTeammate();
    const other = standingIn(user, scratch());
    await user.git("worktree", "add", other.project);
    for (const tree of [user, other]) await runReleased(RELEASES[1], tree, [...one.pull, ...THREE]);
    expect(await user.shown()).toEqual(["?? skilloci.lock.json"]);
    await user.ok(["pull", "--auto"]);
    for (const tree of [user, other]) {
      expect(await tree.shown()).toEqual(expect.arrayContaining(SHARED.map((file) => `?? ${file}`)));
      expect((await tree.shown()).join()).not.toContain("SKILL.md");
    }
  });

  test("keeps what it tracks, and links to that, when the bundle that adopted them is removed", async () => {
    const user = await newTeammate({
      ".agents/skills/a/SKILL.md": skillText("a", "Steps."),
      ".claude/skills/.keep": "",
    });
    symlinkSync("../../.agents/skills/a", user.at(".claude/skills/a"));
    await user.commit();
    const { pull } = await publish(publisher, newLayout(), "1.0.0", skillFiles("kit", ["a", "b"]));
    await user.ok([...pull, "--harness", "claude,codex"]);
    await user.ok(["remove", "kit"]);
    expect([await user.shown(), existsSync(user.at(".agents/skills/b"))]).toEqual([[], false]);
    expect(user.read(".claude/skills/a/SKILL.md")).toContain("Steps.");
  });
});

test.each([
  ["renamed", renameSync],
  ["copied", (from, to) => cpSync(from, to, { recursive: true })],
])("a server that was switched off stays off in a project that was %s", async (_, relocate) => {
  const user = newUser();
  await user.ok([...(await publish(publisher, newLayout(), "1.0.0", kitFiles("1.0.0"))).pull, ...CLAUDE]);
  await user.ok(["disable", "server:kit-docs"]);
  const moved = standingIn(user, join(scratch(), "moved"));
  relocate(user.project, moved.project);
  await moved.ok(["pull", "--auto"]);
  expect(existsSync(moved.at(".mcp.json"))).toBe(false);
  await moved.ok(["enable", "server:kit-docs"]);
  expect(moved.read(".mcp.json")).toContain("kit-docs");
});

test("a folder that holds several bundles is not read as one", async () => {
  const files = ["a", "b", "c"].flatMap((name) =>
    Object.entries(runningFiles(name)).map(([path, text]) => [`bundles/${name}/${path}`, text]),
  );
  const root = scratch(Object.fromEntries(files));
  for (const args of [["lint"], ["push", `${newLayout()}:1.0.0`]]) {
    const { exit, error } = await publisher.json([...args, root]);
    expect([exit, error.details]).toEqual([2, ["bundles/a", "bundles/b", "bundles/c"]]);
  }
  await publisher.ok(["lint", join(root, "bundles/a")]);
});
