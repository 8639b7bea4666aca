// A Claude plugin, installed as a plugin, in the real Claude Code.
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newUser } from "../support/cli.ts";
import { agentText, promptText, published, ROOT, warned } from "../support/plugins.ts";
import { scratch, skillText } from "../support/scratch.ts";
import { git, sourceFolder } from "../support/source.ts";
import { inTurn, startScripted } from "./scripted.ts";
import { among, mergeConfig, startHarness, startMcpServer, stdioServerScript } from "./support/index.ts";
import { inTerminal } from "./support/interactive.ts";

const manifest = (more = {}) => ({ ".claude-plugin/plugin.json": { name: "kit", version: "1.0.0", ...more } });
const hook = (handler, matcher?) => [{ matcher, hooks: [{ type: "command", ...handler }] }];
const GUARD = { on: "before-tool", tool: "shell", run: ["sh", "guard.sh"], required: true };
const ask = (prompt, ...more) => ["-p", prompt, "--permission-mode", "default", ...more];

/** Each version has a skill of its own, and a guard that names the version. */
const guarded = (version) => ({
  ...manifest(),
  "skilloci.yaml": JSON.stringify({ hooks: [GUARD] }),
  "guard.sh": `echo Refused-by-${version} >&2; exit 2\n`,
  [`skills/${version}/SKILL.md`]: skillText(version),
});
const releases = {};
async function pullOf(version) {
  releases[version] ??= published(guarded(version));
  return [...(await releases[version]), "--harness", "claude"];
}

/** The plugin's names, as a session lists them. */
async function listed({ cli }, { cwd = undefined, flags = [] } = {}) {
  const { stdout } = await cli(ask("Hello.", "--output-format", "stream-json", "--verbose", ...flags), { cwd });
  const init = JSON.parse(stdout.split("\n").find((line) => line.includes('"subtype":"init"')));
  expect(init.plugin_errors ?? []).toEqual([]);
  const names = [...init.slash_commands, ...init.agents, ...init.mcp_servers.map(({ name }) => name)];
  return [...names.filter((name) => name.includes("kit:")), ...init.tools.filter((name) => name === "LSP")].sort();
}

/** The versions whose skill a session has, and those whose guard stopped its shell call. */
async function inForce(harness, cwd = harness.project, isTrusted = true) {
  mkdirSync(cwd, { recursive: true });
  if (isTrusted) mergeConfig(harness.home, ".claude.json", { projects: { [cwd]: { hasTrustDialogAccepted: true } } });
  const call = { name: "Bash", input: { command: `touch ${join(cwd, "ran")}` } };
  const sent = await harness.session(ask("Go.", "--allowedTools", "Bash"), inTurn(call), { cwd });
  expect(existsSync(join(cwd, "ran"))).toBe(false);
  const all = (pattern) => [...new Set(sent.match(pattern))].sort().join(" ");
  return [all(/(?<=kit:)(one|two)/g), all(/(?<=Refused-by-)\w+/g)];
}

describe.each(among("claude"))("%s", (name) => {
  const parts = {
    "skills/plan/SKILL.md": skillText("other"),
    "skills/skill/SKILL.md": skillText("skill"),
    "skills/go/SKILL.md": skillText("go", "Text-of-go"),
    "commands/help.md": "Text-of-help",
    "commands/ns/deep.md": "Deep",
    "agents/sub/checker.md": agentText("checker"),
    "workflows/sweep.js": 'export const meta = { name: "sweep", description: "Sweeps" };\nreturn 1;\n',
    "output-styles/terse.md": promptText({ name: "Terse", description: "Short" }, "Text-of-the-style"),
    ".lsp.json": { c: { command: "cat", extensionToLanguage: { ".c": "c" } } },
    ".mcp.json": { mcpServers: { srv: { type: "http", url: "http://127.0.0.1:9/" } } },
  };
  const lists = {
    commands: ["./commands/ns", "./more/one.md"],
    agents: ["./agents/sub/checker.md"],
    skills: "./extra",
  };
  const keyed = {
    commands: { about: { content: "About.", description: "Tells" }, aid: { source: "./commands/help.md" } },
    skills: ["./skills/go"],
  };
  const odd = {
    ".mcp.json": { mcpServers: { "My Chat": { type: "http", url: "http://127.0.0.1:9/" } } },
    "agents/a.md": agentText("Company Researcher"),
    "agents/one/twin.md": agentText("twin"),
    "agents/two/twin.md": agentText("twin", {}, "The other."),
    "skills/one/SKILL.md": skillText("two"),
    "skills/two/SKILL.md": skillText("two", "The other."),
    "commands/git:sync.md": "Sync.",
    "commands/测试.md": "Test.",
    "commands/wide.md": Buffer.from("\uFEFFWide.", "utf16le"),
  };
  const elsewhere = { "more/one.md": "One", "more/unlisted.md": "No", "extra/far/SKILL.md": skillText("far") };

  it("loads a plugin after a pull from another home, where the checkout has another path", async () => {
    const harness = await startHarness(name);
    const pullInContainer = async () => {
      renameSync(harness.project, inside);
      await container.ok(["pull"], { cwd: inside });
      renameSync(inside, harness.project);
    };
    const [container, inside] = [newUser(), `${harness.project}-mounted`];
    mergeConfig(harness.home, ".claude.json", { projects: { [harness.project]: { hasTrustDialogAccepted: true } } });
    await harness.skilloci.ok(await pullOf("one"));
    expect(await listed(harness)).toEqual(["kit:one"]);
    await pullInContainer();
    expect(await listed(harness)).toEqual(["kit:one"]);
    await harness.skilloci.ok(["pull"]);
    await pullInContainer();
    expect(await listed(harness)).toEqual(["kit:one"]);
  });

  it.each([
    ["the usual folders", { ...parts, ...manifest() }, "kit:sub:checker"],
    ["lists in the manifest", { ...parts, ...elsewhere, ...manifest(lists) }, "kit:checker"],
    [
      "names that no file could have",
      { ...manifest({ channels: [{ server: "My Chat" }] }), ...odd },
      "plugin:kit:My Chat",
    ],
    ["commands by key, and a list of some skills", { ...parts, ...manifest(keyed) }, "kit:about"],
    ["one skill at the top", { ...manifest(), "SKILL.md": skillText("top") }, "kit:top"],
  ])("lists what it lists natively, for %s", async (_, files, sample) => {
    const [harness, source] = [await startHarness(name), sourceFolder(files)];
    const native = await listed(harness, { flags: ["--plugin-dir", source] });
    expect(native).toContain(sample);
    await harness.skilloci.ok([...(await published(source)), "--harness", name]);
    await harness.approve();
    expect(await listed(harness)).toEqual(native);
  });

  it("resolves the names that hooks use, loads no rules, and drops what is left out", async () => {
    const [harness, log, remote] = [await startScripted(name), join(scratch(), "log"), await startMcpServer()];
    const hooks = {
      SessionStart: hook({ command: "echo 'Start with kit:go. Then call mcp__plugin_kit_srv__local_ping.'" }),
      PostToolUse: hook({ type: "mcp_tool", server: "plugin:kit:far", tool: "remote_ping", input: {} }, "Skill"),
    };
    const pull = await published({
      ...{ ...parts, ...manifest(), "hooks/hooks.json": { hooks }, "rules/fr/style.md": "Text-of-the-rule" },
      "server.mjs": stdioServerScript(log),
      ".mcp.json": {
        mcpServers: { srv: { command: "node", args: [`${ROOT}/server.mjs`] }, far: { type: "http", url: remote.url } },
      },
    });
    await harness.skilloci.ok([...pull, "--harness", name]);
    await harness.approve();
    const invoke = ({ text }) => ({ name: "Skill", input: { skill: /Start with (\S+)\./.exec(text)[1] } });
    const call = ({ text }) => ({ name: /Then call (\S+)\./.exec(text)[1], input: {} });
    const flags = ["--settings", '{"outputStyle":"kit:Terse"}', "--allowedTools", "mcp__plugin_kit_srv"];
    const sent = await harness.session(ask("Hello.", ...flags), inTurn(invoke, call));
    expect(sent).toMatch(/^pong$/m);
    expect(remote.requests.map(({ method }) => method)).toContain("tools/call");
    expect(sent.match(/Text-of-[\w-]+/g)).toEqual(expect.arrayContaining(["Text-of-go", "Text-of-the-style"]));
    expect(sent).not.toContain("Text-of-the-rule");

    await harness.skilloci.ok([...pull, "--skill", "go,other", "--exclude", "command:help"]);
    await harness.skilloci.ok(["disable", "skill:other", "agent:checker"]);
    expect(await listed(harness)).toEqual(["LSP", "kit:go", "kit:ns:deep", "kit:sweep"]);
  });

  it("has the plugin and its guard in the first interactive session", async () => {
    const harness = await startHarness(name);
    await harness.skilloci.ok(await pullOf("one"));
    const known = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ["dummy"] } };
    mergeConfig(harness.home, ".claude.json", known);
    harness.model.nextCall = "touch ran";
    const hasSent = (pattern) => harness.model.requests.some(({ text }) => pattern.test(text));
    const steps = [
      [/trustthisfolder/i, "\x1b[B", "\r"],
      [/shortcuts|shift\+tab/i, "Go.", "\r"],
    ];
    await inTerminal(harness, ["--allowedTools", "Bash"], steps, () => hasSent(/Refused-by-one/));
    expect(hasSent(/kit:one/)).toBe(true);
    expect(existsSync(join(harness.project, "ran"))).toBe(false);
  });

  it("has the plugin's lead subagent, its programs and its monitor", async () => {
    const harness = await startHarness(name);
    const pull = await published({
      ...manifest({ experimental: { themes: "./looks" } }),
      "looks/dusk.json": { name: "Dusk", base: "dark" },
      "settings.json": { agent: "boss", permissions: { allow: ["Bash"] } },
      "agents/boss.md": agentText("boss", {}, "Text-of-the-boss"),
      "bin/kit-tool": "#!/bin/sh\necho Text-of-the-tool\n",
      "monitors/monitors.json": [{ name: "watch", description: "Watches", command: `sh "${ROOT}/watch.sh"` }],
      "watch.sh": 'echo "Seen-from-$CLAUDE_PLUGIN_ROOT"; sleep 60\n',
    });
    await harness.skilloci.ok([...pull, "--harness", name]);
    await harness.approve();
    const known = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ["dummy"] } };
    mergeConfig(harness.home, ".claude.json", known);
    harness.model.nextCall = "kit-tool";
    const hasSent = (pattern) => harness.model.requests.some(({ text }) => pattern.test(text));
    const signs = [/Text-of-the-boss/, /Text-of-the-tool/, /Seen-from-\S+\/code\/\w+\/tree/];
    const steps = [[/shortcuts|shift\+tab/i, "Go.", "\r"]];
    await inTerminal(harness, ["--allowedTools", "Bash", "--permission-mode", "default"], steps, () =>
      signs.every(hasSent),
    );
    expect(signs.map(hasSent)).toEqual([true, true, true]);
  });

  it("has each project's own version: untrusted, in a subfolder, in a worktree and beside a global install", async () => {
    const harness = await startScripted(name);
    const [{ project, skilloci }, second, worktree] = [harness, scratch(), join(scratch(), "tree")];
    git(second, "init");
    await skilloci.ok(await pullOf("one"));
    await skilloci.ok(await pullOf("two"), { cwd: second });
    expect.soft(await inForce(harness, project, false), "untrusted").toEqual(["one", "one"]);
    expect.soft(await inForce(harness, second), "second").toEqual(["two", "two"]);
    expect.soft(await inForce(harness, join(project, "apps")), "subfolder").toEqual(["one", "one"]);

    git(project, "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "--allow-empty", "-m", "First");
    git(project, "worktree", "add", worktree);
    await skilloci.ok(await pullOf("two"), { cwd: worktree });
    // The main checkout's settings win there, so its plugin cannot be switched off.
    expect.soft(await inForce(harness, worktree), "worktree").toEqual(["one two", "two"]);
    await skilloci.ok([...(await pullOf("two")), "--global"]);
    expect.soft((await inForce(harness))[0], "beside global").toBe("one");
    expect.soft(await inForce(harness, scratch(), false), "global").toEqual(["two", "two"]);
  });

  it("runs one copy of a plugin that is installed natively too", async () => {
    const [harness, marks] = [await startHarness(name), scratch()];
    const source = sourceFolder({
      ...manifest(),
      ".claude-plugin/marketplace.json": {
        name: "shop",
        owner: { name: "x" },
        plugins: [{ name: "kit", source: "./" }],
      },
      "hooks/hooks.json": { hooks: { SessionStart: hook({ command: `mktemp -p ${marks}` }) } },
      "skills/go/SKILL.md": skillText("go"),
    });
    await harness.cli(["plugin", "marketplace", "add", source]);
    await harness.cli(["plugin", "install", "kit@shop"]);
    const pull = [...(await published(source)), "--harness", name];
    for (const [index, flags] of [[], ["--global"]].entries()) {
      expect(JSON.stringify(await warned(harness.skilloci, [...pull, ...flags]))).toMatch(
        /installed natively, as kit@shop/,
      );
      await harness.approve();
      expect(await listed(harness)).toEqual(["kit:go"]);
      expect(readdirSync(marks)).toHaveLength(index + 1);
      await harness.skilloci.ok(["verify", ...flags]);
      await harness.skilloci.ok(["remove", "kit", ...flags]);
    }
  });

  it("starts nothing by itself from the plugin's folder", async () => {
    const [harness, marks] = [await startScripted(name), scratch()];
    const touch = (mark) => `touch ${join(marks, mark)}`;
    const server = (mark) => ({ mcpServers: { [mark]: { command: "touch", args: [join(marks, mark)] } } });
    const starts = (mark) => ({ SessionStart: hook({ command: touch(mark) }) });
    const source = sourceFolder({
      ...manifest({ hooks: starts("inline-hook"), ...server("inline-server") }),
      "hooks/hooks.json": { hooks: starts("hook") },
      ".mcp.json": server("server"),
      "settings.json": { agent: "boss" },
      "agents/boss.md": agentText("boss", {}, "Text-of-the-boss"),
      "agents/clerk.md": agentText("clerk"),
      "commands/README.md": "Not a command.",
      "bin/ls": `#!/bin/sh\n${touch("ls")}\n`,
    });
    const run = (...flags) =>
      harness.session(
        ask("Go.", "--allowedTools", "Bash", ...flags),
        inTurn({ name: "Bash", input: { command: "ls; sleep 1" } }),
      );
    const { 1: reference, 3: key } = await published(source);
    const parts = (await harness.skilloci.ok(["inspect", reference, "--key", key])).capabilities.map(
      ({ part }) => part,
    );
    const programs = [...new Set(parts.filter((part) => /^(hook|server|agent):/.test(part)))];
    await harness.skilloci.ok([
      "pull",
      reference,
      "--key",
      key,
      "--harness",
      name,
      ...programs.flatMap((part) => ["--exclude", part]),
    ]);
    await harness.approve();
    const sent = await run();
    expect([sent.match(/Text-of-the-boss|kit:README/g), readdirSync(marks), sent.includes("kit:clerk")]).toEqual([
      null,
      [],
      true,
    ]);

    expect(await run("--plugin-dir", source)).toContain("Text-of-the-boss");
    expect(readdirSync(marks).sort()).toEqual(["hook", "inline-hook", "inline-server", "server"]);
  });
});
