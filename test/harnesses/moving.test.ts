// Moving in from the real npm `skills`, Claude Code and Codex, and leaving again.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { newForge } from "../support/git.ts";
import { TOKEN } from "../support/other-installers.ts";
import { execute } from "../support/programs.ts";
import { scratch, snapshot, writeTree } from "../support/scratch.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, mergeConfig, startHarness } from "./support/index.ts";

const TOOLS = resolve(import.meta.dirname, "../../.tools");
const hooks = (marks) => ({
  hooks: { SessionStart: [{ hooks: [{ type: "command", command: `mktemp -p ${marks}` }] }] },
});
const skill = (name, body = "Body.") => `---\nname: ${name}\ndescription: Listed-${name}\n---\n${body}\n`;
const succeeds = async (running) => expect(await running).toMatchObject({ code: 0 });

/** Claude Code and Codex, with one home and one project. */
async function startBoth() {
  const forge = newForge();
  const [claude, codex] = [await startHarness("claude", { env: forge.config() }), await startHarness("codex")];
  const { home, project, env } = claude;
  Object.assign(codex.env, env, { PATH: `${join(TOOLS, "harnesses/codex/bin")}${delimiter}${env.PATH}` });
  const cli = (args) => codex.cli(args, { cwd: project });
  const rig = { ...codex, home, project, cli };
  DRIVERS.codex.prepare(rig);
  mergeConfig(home, ".codex/config.toml", { features: { omit_skill_descriptions: false } });
  // Claude Code's own git reads the user's config.
  copyFileSync(env.GIT_CONFIG_GLOBAL, join(home, ".gitconfig"));
  async function askCodex() {
    await succeeds(cli(DRIVERS.codex.ask("Hello.")));
    return codex.model.requests.splice(0).filter(({ tools }) => tools.length > 0);
  }
  const approve = () => Promise.all([claude.approve(), DRIVERS.codex.approve(rig)]);
  return { forge, claude, codex: { cli, ask: askCodex }, approve };
}

describe.runIf(among("claude", "codex").length === 2)("Claude Code and Codex", () => {
  it("list each imported skill once, and run each hook once", { timeout: 600_000 }, async () => {
    const { forge, claude, codex, approve } = await startBoth();
    const { home, project, env, skilloci } = claude;
    const marks = { kit: scratch(), pro: scratch() };
    const plugin = (name) => ({
      [`${name}/.claude-plugin/plugin.json`]: { name, version: "1.0.0" },
      [`${name}/skills/${name}-go/SKILL.md`]: skill(`${name}-go`),
      [`${name}/hooks/hooks.json`]: hooks(marks[name]),
    });
    const plugins = ["kit", "pro"].map((name) => ({ name, source: `./${name}` }));
    const shop = forge.repository("acme/shop.git", {
      ".claude-plugin/marketplace.json": { name: "shop", owner: { name: "Acme" }, plugins },
      ...{ ...plugin("kit"), ...plugin("pro") },
    });
    const tips = forge.repository("acme/tips.git", {
      ...Object.fromEntries(["here", "everywhere", "unused"].map((name) => [`skills/${name}/SKILL.md`, skill(name)])),
      "skills/here/Notes/a.md": "A note\n",
    });

    const add = [
      join(TOOLS, "npm-skills/node_modules/skills/bin/cli.mjs"),
      "add",
      "acme/tips",
      "-y",
      "-a",
      "claude-code",
      "codex",
    ];
    const quiet = { ...env, DISABLE_TELEMETRY: "1", CI: "1" };
    for (const flags of [
      ["--skill", "here"],
      ["--skill", "everywhere", "-g"],
    ])
      await succeeds(execute(join(TOOLS, "node24/bin/node"), [...add, ...flags], { cwd: project, env: quiet }));
    const marketplace = ["plugin", "marketplace", "add", "https://github.com/acme/shop.git"];
    const server = ["mcp", "add", "--scope", "user", "mine", "-e", `TOKEN=${TOKEN}`, "--", "true"];
    for (const args of [
      marketplace,
      ["plugin", "install", "kit@shop"],
      ["plugin", "install", "pro@shop", "--scope", "project"],
      server,
    ])
      await succeeds(claude.cli(args));
    for (const args of [marketplace, ["plugin", "add", "kit@shop"]]) await succeeds(codex.cli(args));
    writeFileSync(join(project, ".agents/skills/here/SKILL.md"), skill("here", "Body.\nMy own line."));
    tips.commit({
      "skills/here/SKILL.md": skill("here", "Newer."),
      "skills/everywhere/SKILL.md": skill("everywhere", "Newer."),
    });
    shop.commit({ "README.md": "Newer" });

    for (const scope of [["--global"], []]) {
      const { sources, left } = await skilloci.ok(["import", ...scope, "--yes"]);
      expect([sources.map(({ commit }) => commit).sort(), left]).toEqual([[shop.first, tips.first].sort(), []]);
    }
    await approve();
    for (const [index, harness] of [claude, codex].entries()) {
      const [{ text }] = await harness.ask();
      expect(text.match(/(?<=Listed-)[\w-]+/g).sort()).toEqual(["everywhere", "here", "kit-go", "pro-go"]);
      expect(Object.values(marks).map((folder) => readdirSync(folder).length)).toEqual([index + 1, index + 1]);
    }
    for (const scope of [["--global"], []]) await skilloci.ok(["verify", ...scope]);
    expect(readFileSync(join(project, ".claude/skills/here/SKILL.md"), "utf8")).toContain("My own line.");
    expect(JSON.stringify(snapshot(project))).not.toContain(TOKEN);
    expect(readFileSync(join(home, ".claude.json"), "utf8")).toContain(TOKEN);
  });

  it("have their own files back after remove --everywhere, and start without skilloci", {
    timeout: 600_000,
  }, async () => {
    const { forge, claude, codex } = await startBoth();
    const { home, project, env, skilloci } = claude;
    const marks = scratch();
    forge.repository("acme/kit", {
      ".claude-plugin/plugin.json": { name: "kit" },
      "skills/go/SKILL.md": skill("go"),
      "hooks/hooks.json": hooks(marks),
      ".mcp.json": { mcpServers: { srv: { command: "cat" } } },
    });
    const [deleted, onlyFollowed] = [join(scratch(), "deleted"), scratch()];
    mkdirSync(deleted);
    execFileSync("git", ["init", "--quiet", onlyFollowed], { env });
    writeTree(home, {
      ".claude/settings.json": '{\n\t"model": "sonnet"\n}',
      ".gemini/settings.json": "{ // mine\n}\n",
    });
    writeTree(project, { ".git/hooks/post-merge": "#!/bin/sh\necho mine\n" });
    const files = () =>
      [home, project, onlyFollowed].map((folder) =>
        Object.entries(snapshot(folder)).filter(([path]) => !/^(skilloci|cache)(\/|$)|^skilloci.lock.json$/.test(path)),
      );
    const before = files();
    const pull = ["pull", "acme/kit", "--allow-unsigned", "--harness", "claude,codex,gemini"];
    for (const args of [
      pull,
      [...pull, "--global"],
      [...pull, "--project", deleted],
      ["follow"],
      ["follow", "--global"],
    ])
      await skilloci.ok(args);
    await skilloci.ok(["follow", "--project", onlyFollowed]);
    rmSync(deleted, { recursive: true });
    const installed = files();
    for (const index of [0, 1, 2]) expect(installed[index]).not.toEqual(before[index]);
    await skilloci.ok(["remove", "--everywhere", "--dry-run"], { cwd: home });
    expect(files()).toEqual(installed);
    await skilloci.ok(["remove", "--everywhere"], { cwd: home });
    expect(files()).toEqual(before);

    // Once more, with a session in between, in which Claude Code records the plugin in files of its own.
    for (const args of [
      ["pull", "--yes"],
      ["pull", "--yes", "--global"],
    ])
      await skilloci.ok([...args, "--harness", "claude,codex"]);
    await claude.approve();
    await claude.ask();
    expect(readdirSync(marks)).toHaveLength(1);
    await skilloci.ok(["remove", "--everywhere"]);
    expect(existsSync(join(env.SKILLOCI_HOME, "bin"))).toBe(false);
    rmSync(join(env.PATH.split(delimiter)[0], "skilloci"));
    const { code, stdout, stderr } = await claude.cli(["-p", "Hello.", "--output-format", "stream-json", "--verbose"]);
    const init = JSON.parse(stdout.split("\n").find((line) => line.includes('"subtype":"init"')));
    expect([code, init.plugin_errors ?? [], init.mcp_servers, /hook_|skilloci-\w{12}/.test(stdout + stderr)]).toEqual([
      0,
      [],
      [],
      false,
    ]);
    expect((await codex.ask())[0].text).not.toContain("Listed-go");
    expect(readdirSync(marks)).toHaveLength(1);
  });
});
