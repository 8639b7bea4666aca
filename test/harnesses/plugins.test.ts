// What a plugin's texts name works in the real harness after `pull`: its files, its parts, and the harness's dialect.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { agentText, KIT, promptText, published, ROOT } from "../support/plugins.ts";
import { scratch, skillText } from "../support/scratch.ts";
import { sourceFolder } from "../support/source.ts";
import { textOf } from "./loading-kit.ts";
import { inTurn, startScripted } from "./scripted.ts";
import { among, startHarness, stdioServerScript } from "./support/index.ts";
import { callOf, schemaOf } from "./support/model.ts";

let kit: Promise<string[]>;
const pullKit = () => (kit ??= published(KIT));
const GUIDE = /Read (\S[^\n]*?\/docs\/guide\.md)/;

/** Reads the file that the text in the request names. */
function readGuide({ text, tools }) {
  const tool = tools.find(({ name }) => /^read(_file)?$/i.test(name));
  const key = Object.keys(schemaOf(tool).properties).find((name) => /path/i.test(name));
  return callOf(tool, { [key]: GUIDE.exec(text)[1] });
}

describe.each(among("claude"))("%s", (name) => {
  /** With no tool allowed beforehand. */
  const ask = (prompt, ...more) => ["-p", prompt, "--permission-mode", "default", ...more];
  const listed = async ({ cli }) => {
    const { stdout } = await cli(ask("Hello.", "--output-format", "stream-json", "--verbose"));
    return JSON.parse(stdout.split("\n").find((line) => line.includes('"subtype":"init"')));
  };

  it.each([
    ["pull", "plain", []],
    ["pull", "with a space", []],
    ["pull", "with a space", ["--vendor"]],
    ["pull", "it's (odd)", []],
    ["pull", "plain", ["--global"]],
    ["link", "plain", []],
  ])("runs a command's script and reads its files from a subfolder, after %s in %j %j", async (verb, folder, flags) => {
    const harness = await startScripted(name);
    const project = join(scratch(), folder);
    mkdirSync(join(project, "apps"), { recursive: true });
    execFileSync("git", ["init", "--quiet"], { cwd: project, env: harness.env });
    const args = verb === "link" ? ["link", sourceFolder(KIT)] : await pullKit();
    await harness.skilloci.ok([...args, "--harness", name, ...flags], { cwd: project });

    const sent = await harness.session(
      ask(flags.includes("--vendor") ? "/tally now" : "/kit:tally now"),
      inTurn(readGuide),
      { cwd: join(project, "apps") },
    );
    expect(sent).toContain("tally-42 now");
    expect(sent).toContain("Text-of-the-guide");
  });

  it("resolves the name that stands for plugin:name, and the name that a hook prints, when vendored", async () => {
    const harness = await startScripted(name);
    const hook = { SessionStart: [{ hooks: [{ type: "command", command: `sh "${ROOT}/hooks/start.sh"` }] }] };
    const source = { ...KIT, "hooks/hooks.json": { hooks: hook }, "hooks/start.sh": "echo 'Start with kit:first.'\n" };
    await harness.skilloci.ok([...(await published(source)), "--harness", name, "--vendor"]);
    await harness.approve();
    const invoke = (pattern) => (request) => ({ name: "Skill", input: { skill: pattern.exec(request.text)[1] } });
    const steps = [/Start with (\S+)\./, /and invoke `(\S+)`/].map(invoke);
    const sent = await harness.session(ask("Hello."), inTurn(...steps));
    expect(sent).toContain("Text-of-the-second");
    expect(sent).not.toContain("Unknown skill");
  });

  it("loads workflows, output styles, language servers, and both subagents of one name", async () => {
    const harness = await startScripted(name);
    const other = {
      ".claude-plugin/plugin.json": {
        name: "other",
        lspServers: { c: { command: "cat", extensionToLanguage: { ".c": "c" } } },
      },
      "agents/checker.md": agentText("checker"),
      "agents/bare.md": "No frontmatter.\n",
      "agents/wordy.md":
        '---\nname: wordy\ndescription: Use it. Examples:\n\n<example>\nuser: "Hi" there\n</example>\n---\nGo.\n',
      "workflows/sweep.js": 'export const meta = { name: "sweep", description: "Sweeps" };\nreturn 1;\n',
      "output-styles/terse.md": promptText({ name: "Terse", description: "Short" }, "Text-of-the-style"),
      "rules/naming.md": "Text-of-the-rule\n",
    };
    await harness.skilloci.ok([...(await pullKit()), "--harness", name]);
    await harness.approve();
    expect((await listed(harness)).tools).not.toContain("LSP");
    await harness.skilloci.ok(await published(other));

    const { agents, slash_commands, tools } = await listed(harness);
    expect(agents).toEqual(expect.arrayContaining(["kit:checker", "other:checker", "other:bare", "other:wordy"]));
    expect(slash_commands).toContain("other:sweep");
    expect(tools).toContain("LSP");
    const sent = await harness.session(ask("Hello.", "--settings", '{"outputStyle":"other:Terse"}'));
    expect(sent).not.toContain("Text-of-the-rule");
    expect(sent).toContain("Text-of-the-style");
  });

  it("passes the corpus check, which fails for a dead reference and for a session that differs", () => {
    const corpus = (files) => {
      const script = resolve(import.meta.dirname, "../../scripts/corpus.mjs");
      const hook = { type: "command", command: `sh "${ROOT}/scripts/greet.sh"` };
      const source = sourceFolder({
        ...KIT,
        "hooks/hooks.json": { hooks: { SessionStart: [{ hooks: [hook] }], PostToolUse: [{ hooks: [hook] }] } },
        "scripts/greet.sh": `echo "Greetings from ${ROOT} at $(date +%s)"`,
        ".mcp.json": { db: { command: "node", args: [`${ROOT}/scripts/server.mjs`] } },
        "scripts/server.mjs": stdioServerScript("/dev/null"),
        ...files,
      });
      return spawnSync(process.execPath, [script, realpathSync(source)], { encoding: "utf8" });
    };
    // The last columns: dead references, lines from hooks, servers that connect, differences.
    expect(corpus({})).toMatchObject({ status: 0, stdout: expect.stringMatching(/All .* 0 \| 1 \| 1 \| 0 \|\n/) });

    const { status, stdout } = corpus({
      "skilloci.yaml": "files: [scripts, lib]",
      "scripts/greet.sh": `cat "${ROOT}"/do*/gui*`,
      "scripts/server.mjs": `await import(["..", "unpacked", "main.mjs"].join("/"));`,
      "unpacked/main.mjs": stdioServerScript("/dev/null"),
    });
    expect(status).toBe(1);
    expect(stdout).toMatch(/dead: Codex: .*guide\.md/);
    expect(stdout).toMatch(/differs: hooks send 1 line\(s\) only natively, such as: Text-of-the-guide/);
    expect(stdout).toContain("differs: server plugin:kit:db connects only natively");
  });
});

describe.each(among("gemini", "opencode", "opencode2", "qwen"))("%s", (name) => {
  it("fills a command's arguments, and runs its inline shell from the plugin's files", async () => {
    const harness = await startHarness(name);
    await harness.skilloci.ok([...(await pullKit()), "--harness", harness.id]);
    await harness.approve();
    // Qwen Code asks before it runs a command's inline shell.
    if (name === "qwen") await harness.cli(["-p", "/tally now", "--yolo"]);
    const requests = name === "qwen" ? harness.model.requests : await harness.runCommand("tally", "now");
    expect(textOf(requests).includes("tally-42 now")).toBe(true);
  });

  it.each([[[]], [["--global"]]])("reads the plugin's files without asking, after pull %j", async (flags) => {
    const harness = await startScripted(name);
    await harness.skilloci.ok([...(await pullKit()), "--harness", harness.id, ...flags]);
    await harness.approve();
    const guide = join(flags.length > 0 ? harness.home : harness.project, ".agents/skilloci/kit/docs/guide.md");
    const prompt = `Read ${guide}`;
    const args = name === "gemini" ? ["-m", "gemini-2.5-flash", "-p", prompt] : prompt;
    expect(await harness.session(args, inTurn(readGuide))).toContain("Text-of-the-guide");
  });
});

describe.each(among("codex", "kimi", "qwen", "droid", "grok", "copilot", "pi", "omp"))("%s", (name) => {
  it("keeps from the model what only the user may start", async () => {
    const harness = await startHarness(name);
    const hidden = { description: "Ships it", "disable-model-invocation": true };
    const source = {
      "commands/hidden-command.md": promptText(hidden, "Text-of-the-command"),
      "skills/hidden-skill/SKILL.md": promptText({ name: "hidden-skill", ...hidden }, "Ship."),
      "skills/open-skill/SKILL.md": skillText("open-skill"),
    };
    await harness.skilloci.ok([...(await published(source)), "--harness", name]);
    await harness.approve();
    const sent = textOf(await harness.ask());
    expect(sent).toContain("open-skill");
    // Codex lists skills by name alone, and some others show the project's folders.
    expect(sent.match(name === "codex" ? /hidden-(command|skill)/g : /Ships it/g)).toBeNull();
    if (name === "codex") expect(textOf(await harness.ask("Use $hidden-command"))).toContain("Text-of-the-command");
  });
});
