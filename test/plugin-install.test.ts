// A Claude plugin's install, through the built CLI. test/harnesses/plugin-install.test.ts has the real Claude Code.
import { execSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { asPulled, matches } from "../lib/launch/hook/matcher.ts";
import { newUser } from "./support/cli.ts";
import { adopt } from "./support/fleet.ts";
import { KIT, published, ROOT, warned } from "./support/plugins.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { skillText } from "./support/scratch.ts";

it("one plain pull turns a flat install into a plugin", async () => {
  const user = newUser();
  const has = (path) => existsSync(join(user.project, path));
  await runReleased(RELEASES[1], user, [...(await published(KIT)), "--harness", "claude"]);
  expect([has(".claude/skills/first"), (await user.run(["verify"])).code]).toEqual([true, 4]);
  await user.ok(["pull"]);
  await user.ok(["verify"]);
  expect([has(".claude/skills/first"), has(".agents/skilloci/kit/.claude-plugin/marketplace.json")]).toEqual([
    false,
    true,
  ]);
});

it("gives a flat command or skill another name than a built-in command has", async () => {
  const user = newUser();
  const source = { ...KIT, "commands/help.md": "Then /status.\n", "skills/status/SKILL.md": skillText("status") };
  await user.ok([...(await published(source)), "--harness", "claude,opencode", "--vendor"]);
  const read = (path) => readFileSync(join(user.project, path), "utf8");
  expect(read(".claude/commands/kit-help.md")).toContain("Then /kit-status.");
  expect(read(".claude/skills/kit-status/SKILL.md")).toContain("name: kit-status");
  expect(read(".opencode/commands/kit-help.md")).toContain("Then");
  expect(
    [".claude/commands/help.md", ".claude/skills/status"].filter((path) => existsSync(join(user.project, path))),
  ).toEqual([]);
});

it("does so for a plain skill too, and asks for no commit of the global lockfile", async () => {
  const user = newUser();
  const pull = await published({ "skilloci.yaml": "name: kit", "skills/init/SKILL.md": skillText("init") });
  const { stdout } = await user.run([...pull, "--harness", "claude", "--global"]);
  expect(readdirSync(join(user.home, ".claude/skills"))).toEqual(["kit-init"]);
  expect(stdout).toMatch(/^Changed \S+lock\.json\.$/m);
});

it.each(["mcp__db__drop|Bash", "mcp__db__.*"])("a guard on %s holds for that server in a plugin", (matcher) => {
  const holds = (required, tool) =>
    matches(asPulled({ on: "before-tool", matcher, required }, "team", true).matcher, tool);
  const tools = ["mcp__db__drop", "mcp__plugin_kit_db__drop", "mcp__plugin_kit_web__drop"];
  expect(tools.map((tool) => holds(true, tool))).toEqual([true, true, false]);
  expect(holds(undefined, tools[1])).toBe(false);
});

it("a monitor and a status line are shown, go through the launcher, and can be switched off", async () => {
  const user = newUser();
  const pull = await published({
    ".claude-plugin/plugin.json": {
      name: "kit",
      channels: [{ server: "chat", userConfig: { room: { type: "string", default: "hall" } } }],
      experimental: { monitors: [{ name: "log", description: "Logs", command: `sh ${ROOT}/watch.sh` }] },
    },
    ".mcp.json": { chat: { command: "chat", args: ["${user_config.room}"] } },
    "settings.json": { subagentStatusLine: { type: "command", command: "tr a-z A-Z" } },
    "themes/dusk.json": { name: "Dusk" },
    "watch.sh": 'echo "in $CLAUDE_PLUGIN_OPTION_ROOM"\n',
  });
  const folder = join(user.project, ".agents/skilloci/kit");
  const manifest = () => JSON.parse(readFileSync(join(folder, ".claude-plugin/plugin.json"), "utf8"));
  const start = ({ command }) =>
    execSync(command, { cwd: user.project, env: user.env, input: "row", stdio: "pipe", encoding: "utf8" });
  const { bundles } = await user.ok([...pull, "--harness", "claude"]);
  const shown = bundles[0].newCapabilities.filter(({ kind }) => kind === "hook").map(({ part }) => part);
  expect(bundles[0].harnesses[0].approvals.join()).not.toContain("MCP");
  expect(shown).toEqual(["hook:watch", "hook:claude-status-line"]);
  const { experimental, settings, channels } = manifest();
  expect([start(experimental.monitors[0]), start(settings.subagentStatusLine)]).toEqual(["in hall\n", "ROW"]);
  expect([channels, existsSync(join(folder, experimental.themes[0]))]).toEqual([[{ server: "chat" }], true]);

  expect((await user.run(["doctor"])).stdout).not.toContain("not approved");
  adopt(user, { revoked: { digests: [{ digest: bundles[0].digest, reason: "Leaks tokens" }] } });
  expect(() => start(experimental.monitors[0])).toThrow(/Leaks tokens/);
  rmSync(join(user.env.SKILLOCI_HOME, "policy.yaml"));
  await user.ok(["disable", "hook:watch"]);
  expect(start(experimental.monitors[0])).toBe("");
  await user.ok([...pull, "--exclude", "hook:claude-status-line", "--exclude", "server:chat"]);
  expect([manifest().settings, manifest().channels]).toEqual([undefined, undefined]);
  await user.ok(["verify"]);
});

it("an extension's excluded tools and commands are refused, on its own harness and on another", async () => {
  const user = newUser();
  const excludeTools = ["run_shell_command(rm -rf)", "WebFetchTool"];
  const pull = await published({ "gemini-extension.json": { name: "kit", excludeTools }, "GEMINI.md": "Be brief." });
  await user.ok([...pull, "--harness", "claude,gemini"]);
  for (const [file, event, shell, fetch] of [
    [".claude/settings.local.json", "PreToolUse", "Bash", "WebFetch"],
    [".gemini/settings.json", "BeforeTool", "run_shell_command", "web_fetch"],
  ]) {
    const groups = JSON.parse(readFileSync(join(user.project, file), "utf8")).hooks[event];
    const isRefused = (tool_name, command?) =>
      groups
        .filter(({ matcher = "" }) => new RegExp(matcher).test(tool_name))
        .some(({ hooks: [hook] }) => {
          const input = JSON.stringify({ hook_event_name: event, tool_name, tool_input: { command } });
          const { stdout, stderr } = spawnSync(hook.command, { shell: true, cwd: user.project, env: user.env, input });
          return `${stdout}${stderr}`.includes("extension excludes");
        });
    const answers = [isRefused(fetch), isRefused(shell, 'cd "a" && rm -rf b'), isRefused(shell, "echo $(ls) rm -rf")];
    expect(answers, file).toEqual([true, true, false]);
  }
});

it("gives the context file of a Claude plugin's second manifest to that harness alone", async () => {
  const user = newUser();
  const source = { ...KIT, "gemini-extension.json": { name: "kit" }, "GEMINI.md": "Be brief." };
  await user.ok([...(await published(source)), "--harness", "claude,codex,gemini"]);
  expect(readFileSync(join(user.project, "GEMINI.md"), "utf8")).toContain("Be brief.");
  expect(["AGENTS.md", ".claude/rules"].filter((path) => existsSync(join(user.project, path)))).toEqual([]);
});

it("shows what a manifest grants a command, and names a hook that a harness cannot run", async () => {
  const user = newUser();
  const commands = { about: { content: "About.", allowedTools: ["Bash"] } };
  const monitors = [{ name: "log", description: "Logs", command: "sh watch.sh" }];
  const pull = await published({ ".claude-plugin/plugin.json": { name: "kit", commands, monitors } });
  const { bundles, warnings } = await warned(user, [...pull, "--harness", "claude,codex"]);
  expect(bundles[0].newCapabilities.map(({ name }) => name)).toContain("command about: Bash");
  expect(warnings).toMatch(/Codex: hook \S+ \(claude-monitor\) is unsupported/);
});

it("a server that is renamed in a flat install keeps its guard, and texts find it", async () => {
  const [user, tool] = [newUser(), "mcp__plugin_kit_My_Db__drop"];
  const guard = { type: "command", command: `grep -q ${tool} && echo "No ${tool}" >&2; exit 2` };
  const pull = await published({
    ".claude-plugin/plugin.json": { name: "kit" },
    ".mcp.json": { "My Db": { type: "http", url: "https://db.example/" } },
    "hooks/hooks.json": { hooks: { PreToolUse: [{ matcher: tool, hooks: [guard] }] } },
    "skills/go/SKILL.md": skillText("go", `Call ${tool}.`),
  });
  await user.ok([...pull, "--harness", "claude", "--vendor"]);
  const read = (path) => readFileSync(join(user.project, ".claude", path), "utf8");
  expect(read("skills/go/SKILL.md")).toContain("Call mcp__my-db__drop.");
  const [{ matcher, hooks }] = JSON.parse(read("settings.local.json")).hooks.PreToolUse;
  const input = JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "mcp__my-db__drop" });
  const { stdout, stderr } = spawnSync(hooks[0].command, { shell: true, cwd: user.project, env: user.env, input });
  expect([matches(matcher, "mcp__my-db__drop"), `${stdout}${stderr}`]).toEqual([
    true,
    expect.stringContaining("No mcp__my-db__drop"),
  ]);
});
