import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { command, newPublisher, newUser } from "./support/cli.ts";
import { kitFiles, newLayout, publish, skillFiles } from "./support/kit.ts";
import { execute } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";
import { cloneOf, newTeammate, standingIn } from "./support/team.ts";

const SETTINGS = { ".claude/settings.json": '{ "model": "sonnet" }\n' };
const THREE = ["--harness", "claude,codex,gemini"];

let publisher;
let layout;
let one;
let two;
let bare;
beforeAll(async () => {
  publisher = await newPublisher();
  layout = newLayout();
  one = await publish(publisher, layout, "1.0.0", kitFiles("1.0.0"));
  two = await publish(publisher, layout, "2.0.0", kitFiles("2.0.0"));
  bare = await publish(publisher, layout, "3.0.0", skillFiles("kit", ["kit-review"]));
});

describe("git status", () => {
  test("shows the lockfile and the config files that people edit, and remove gives back git's own file", async () => {
    const user = await newTeammate(SETTINGS);
    const [exclude, before] = [user.read(".git/info/exclude"), Object.keys(snapshot(user.project))];
    const { committable } = await user.ok([...one.pull, ...THREE]);
    const shared = [".codex/config.toml", ".codex/hooks.json", ".gemini/settings.json", ".geminiignore", ".mcp.json"];
    expect(await user.shown()).toEqual([...shared, "skilloci.lock.json"].map((file) => `?? ${file}`));
    expect(committable.toSorted()).toEqual(shared.map(user.at));
    expect(user.read(".geminiignore")).toContain("!/.agents/skills/kit-review/**");

    writeTree(user.project, { ".claude/skills/mine/SKILL.md": "mine" });
    expect(await user.shown()).toContain("?? .claude/skills/mine/SKILL.md");
    rmSync(user.at(".claude/skills/mine"), { recursive: true });

    await user.ok(["remove", "kit"]);
    expect([user.read(".git/info/exclude"), Object.keys(snapshot(user.project))]).toEqual([exclude, before]);
  });

  test("shows a tracked file that has no personal twin, whose entries are the same for a colleague", async () => {
    const user = await newTeammate({ ".mcp.json": '{ "mcpServers": {} }\n', ".codex/hooks.json": "{}\n" });
    const { stdout } = await user.run([...one.pull, "--harness", "claude,codex"]);
    expect(stdout).toMatch(/Changed \.mcp\.json, \.codex\/hooks\.json, .*which git shows.*you can commit it/);
    expect(await user.shown()).toEqual([
      " M .codex/hooks.json",
      " M .mcp.json",
      "?? .codex/config.toml",
      "?? skilloci.lock.json",
    ]);
    await user.commit();
    const colleague = await cloneOf(user);
    await colleague.ok(["pull", "--harness", "claude,codex"]);
    expect(await colleague.shown()).toEqual([]);
  });

  test("a fresh clone replaces a committed entry of an earlier version, but not one that someone changed", async () => {
    const user = await newTeammate();
    await user.ok([...one.pull, "--harness", "claude"]);
    await user.commit();
    await user.ok([...two.pull, "--yes"]);
    await user.git("restore", ".mcp.json");
    await user.commit();
    const clone = await cloneOf(user);
    writeFileSync(clone.at(".mcp.json"), clone.read(".mcp.json").replace("docs.example", "mine.example"));
    expect((await clone.json(["pull", "--harness", "claude"])).exit).toBe(5);
    await clone.git("restore", ".mcp.json");
    await clone.ok(["pull", "--harness", "claude"]);
    expect(clone.read(".mcp.json")).toContain("docs.example/2.0.0");
  });

  test("shows vendored files, in a project below the repository's top", async () => {
    const top = await newTeammate({ "apps/[web] x/README.md": "" });
    const app = standingIn(top, top.at("apps/[web] x"));
    await app.ok([...one.pull, "--harness", "codex", "--project", "."]);
    expect(await top.shown()).not.toContainEqual(expect.stringContaining("SKILL.md"));
    await app.ok(["pull", "--vendor"]);
    expect(await top.shown()).toContain('?? "apps/[web] x/.agents/skills/kit-review/SKILL.md"');
  });

  test("shows no skill in each worktree, and after `git clean`", async () => {
    const user = await newTeammate();
    await user.ok([...one.pull, "--harness", "claude"]);
    await user.commit();
    const other = standingIn(user, scratch());
    await user.git("worktree", "add", other.project);
    await other.ok([...two.pull, "--yes", "--harness", "claude"]);
    expect([await user.shown(), await other.shown()]).toEqual([[], [" M .mcp.json", " M skilloci.lock.json"]]);

    await user.git("worktree", "remove", "--force", other.project);
    await user.git("clean", "-xdf");
    await user.ok(["pull", "--harness", "codex"]);
    expect((await user.shown()).join()).not.toContain("SKILL.md");
    expect(user.read(".git/info/exclude")).not.toMatch(/only-2|\.claude/);
  });

  test("a link in a clone cannot lead a write into git's folder", async () => {
    const user = await newTeammate();
    symlinkSync(".git/info/exclude", user.at(".mcp.json"));
    const exclude = user.read(".git/info/exclude");
    expect((await user.json([...one.pull, "--harness", "claude"])).exit).toBe(5);
    expect(user.read(".git/info/exclude")).toBe(exclude);
  });
});

describe("a committed entry, in a fresh clone", () => {
  const HOOKS = ".codex/hooks.json";
  const calls = (user) => [...new Set(user.read(HOOKS).match(/run hook \w{64}/g))];
  let origin;
  beforeAll(async () => {
    origin = await newTeammate({ [HOOKS]: '{ "hooks": { "Stop": [{ "hooks": [{ "command": "mine" }] }] } }\n' });
    await origin.ok([...one.pull, "--harness", "codex"]);
    await origin.commit();
  });

  test.each([
    ["remove", () => ["remove", "kit"]],
    ["a version without it", () => [...bare.pull, "--harness", "codex"]],
    ["a version without it, for another harness", () => [...bare.pull, "--harness", "claude"]],
  ])("goes with %s", async (_, args) => {
    const user = await cloneOf(origin);
    await user.ok(args());
    expect([calls(user), user.read(HOOKS)]).toEqual([[], expect.stringContaining("mine")]);
  });

  test("is replaced when the hook changed", async () => {
    const user = await cloneOf(origin);
    await user.ok([...two.pull, "--yes", "--harness", "codex"]);
    expect(calls(user)).toHaveLength(1);
    expect(calls(user)).not.toEqual(calls(origin));
  });

  test("stays for the colleague who uses that harness, and when another bundle is removed", async () => {
    const user = await cloneOf(origin);
    const other = await publish(publisher, newLayout(), "1.0.0", skillFiles("other", ["other"]));
    await user.ok([...other.pull, "--harness", "claude"]);
    await user.ok(["remove", "other"]);
    // The new file holds kit's server, for Claude Code.
    expect(await user.shown()).toEqual(["?? .mcp.json"]);
  });

  test("is drift when no locked bundle wants it", async () => {
    const user = await cloneOf(origin);
    await user.ok([...bare.pull, "--harness", "codex"]);
    await user.git("checkout", HOOKS);
    expect(await user.json(["verify"])).toMatchObject({ exit: 4, drift: [{ path: user.at(HOOKS), problem: "stale" }] });
    await user.ok(["pull"]);
    await user.ok(["verify", "--strict"]);
  });

  test("is not taken out together with a handler that someone added beside it", async () => {
    const user = await cloneOf(origin);
    const config = JSON.parse(user.read(HOOKS));
    config.hooks.PreToolUse[0].hooks.push({ type: "command", command: "also mine" });
    writeFileSync(user.at(HOOKS), JSON.stringify(config));
    expect((await user.json(["remove", "kit"])).exit).toBe(5);
    expect(user.read(HOOKS)).toContain("also mine");
  });
});

describe("one person's machine", () => {
  test("an edit in one bundle does not stop a pull of another", async () => {
    const user = newUser();
    const other = await publish(publisher, newLayout(), "1.0.0", skillFiles("other", ["other"]));
    await user.ok([...one.pull, "--harness", "claude"]);
    const edited = join(user.project, ".claude/skills/kit-review/SKILL.md");
    appendFileSync(edited, "Mine.");
    expect(await user.run(other.pull)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("kit was left as it is"),
    });
    expect(snapshot(user.project)).toMatchObject({
      ".claude/skills/other": "<folder>",
      ".claude/skills/kit-review/SKILL.md": expect.stringContaining("Mine."),
    });
    expect((await user.json(["pull"])).exit).toBe(5);
  });

  test("a harness can be dropped, and detection does not bring it back", async () => {
    const user = await newTeammate();
    mkdirSync(join(user.home, ".codex"));
    await user.ok([...one.pull, ...THREE]);
    await user.ok(["remove", "--harness", "codex,gemini"]);
    await user.ok(["pull"]);
    expect(readdirSync(user.project).sort()).toEqual([
      ".claude",
      ".git",
      ".mcp.json",
      ".skilloci",
      "README.md",
      "skilloci.lock.json",
    ]);
    expect((await user.ok(["verify", "--strict"])).harnesses).toEqual(["claude"]);

    await user.ok(["remove", "--harness", "claude"]);
    expect(readdirSync(user.project).sort()).toEqual([".git", "README.md", "skilloci.lock.json"]);
    await user.ok(["pull", "--harness", "codex"]);
    expect(existsSync(user.at(".codex/hooks.json"))).toBe(true);
  });

  test("two homes of one harness both stay installed, and move together", async () => {
    const user = newUser();
    const homes = [join(user.home, ".claude"), scratch(), scratch()];
    await user.ok([...one.pull, "--global", "--harness", "claude"]);
    for (const home of homes.slice(1)) await user.ok(["pull", "--global"], { env: { CLAUDE_CONFIG_DIR: home } });
    await user.ok([...two.pull, "--global", "--yes"]);
    for (const home of homes) expect(readdirSync(join(home, "skills"))).toEqual(["kit-review", "only-2-0-0"]);
    await user.ok(["verify", "--global", "--strict"], { env: { CLAUDE_CONFIG_DIR: homes[1] } });
    await user.ok(["remove", "kit", "--global"]);
    for (const home of homes) expect(existsSync(join(home, "skills"))).toBe(false);
  });

  test("the user's own link out of the home folder is followed", async () => {
    const [user, synced] = [newUser(), scratch()];
    symlinkSync(synced, join(user.home, ".agents"));
    await user.ok([...one.pull, "--global", "--harness", "codex"]);
    expect(readdirSync(join(synced, "skills"))).toContain("kit-review");
    await user.ok(["remove", "kit", "--global"]);
    expect(readdirSync(synced)).toEqual([]);
  });

  // Root may write anywhere but on a read-only mount.
  test.runIf(process.platform === "linux")("a link to a read-only place costs only its part", async () => {
    const [user, managed] = [newUser(), scratch()];
    symlinkSync(managed, join(user.home, ".agents"));
    const script = 'mount --bind -o ro "$0" "$0" && exec "$@"';
    const run = (args) =>
      execute("unshare", ["-rm", "sh", "-c", script, managed, ...command, ...args], { env: user.env });
    const pulled = await run([...one.pull, "--global", "--harness", "codex"]);
    expect(pulled).toMatchObject({ code: 0, stderr: expect.stringContaining("kit-review is read-only") });
    expect(existsSync(join(user.home, ".codex/hooks.json"))).toBe(true);
    expect((await run(["verify", "--global"])).code).toBe(0);
    expect((await run(["verify", "--global", "--strict"])).code).toBe(4);
  });

  test("two harnesses' folders that are linked together cost only their files", async () => {
    const user = newUser();
    const agent = { "agents/checker.md": "---\nname: checker\ndescription: Checks.\n---\nCheck.\n" };
    const release = await publish(publisher, newLayout(), "1.0.0", { ...skillFiles("kit", ["alpha"]), ...agent });
    for (const folder of ["shared", ".claude", ".opencode"]) mkdirSync(join(user.project, folder));
    for (const folder of [".claude", ".opencode"]) symlinkSync("../shared", join(user.project, folder, "agents"));
    const { code, stderr } = await user.run([...release.pull, "--harness", "claude,opencode"]);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/lead to one folder.*checker\.md/)]);
    expect(existsSync(join(user.project, ".claude/skills/alpha"))).toBe(true);
    await user.ok(["verify"]);
  });

  test("a copy of a project gets back the code that was pruned", async () => {
    const user = await newTeammate();
    await user.ok([...one.pull, "--harness", "codex"]);
    const copy = standingIn(user, scratch());
    cpSync(user.project, copy.project, { recursive: true });
    await user.ok([...two.pull, "--yes"]);
    await user.ok(["cache", "prune"]);
    const entry = JSON.parse(copy.read(".codex/hooks.json")).hooks.PreToolUse[0].hooks[0];
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
    const call = async () =>
      Object.values(await execute("sh", ["-c", entry.command], { cwd: copy.project, env: user.env, input })).join();
    await expect.poll(call, { timeout: 60_000 }).toContain("guard 1.0.0");
  });
});

test("update --lockfile-only and --dry-run need no harness", async () => {
  const author = await newTeammate();
  await author.ok(["pull", `${layout}:^1`, "--key", publisher.publicKey, "--harness", "claude"]);
  await author.commit();
  await publish(publisher, layout, "1.1.0", kitFiles("1.1.0"));
  const bot = await cloneOf(author, newUser({ PATH: "/usr/bin:/bin" }));
  expect(await bot.ok(["update", "--dry-run"])).toMatchObject({ lockfileChanged: true, updates: [{ name: "kit" }] });
  expect(await bot.shown()).toEqual([]);
  const { code, stdout } = await bot.run(["update", "--lockfile-only", "--format", "markdown"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("1.1.0")]);
  expect(readdirSync(bot.project).sort()).toEqual([".git", ".mcp.json", "README.md", "skilloci.lock.json"]);
  expect(await bot.shown()).toEqual([" M skilloci.lock.json"]);
  expect(bot.read("skilloci.lock.json")).toContain('"version": "1.1.0"');
});
