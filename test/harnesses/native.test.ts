// Native plugins, installed by the harness's own commands, with skilloci off PATH.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { installCommands } from "../../lib/plugin/plugin.ts";
import { example } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { among, startHarness } from "./support/index.ts";
import { installPlugin, pullPlugin } from "./support/native.ts";
import { everythingSource, SECRET } from "./support/plugin.ts";

const start = (name) => startHarness(name, { launcher: false, env: { KIT_TOKEN: SECRET } });

async function observe(harness, { remote, log }) {
  harness.model.holdUntil = () => existsSync(log) && Boolean(remote.listing());
  const { text } = (await harness.callShell("printf forbidden-%s 42")).at(-1);
  const { env, args } = JSON.parse(readFileSync(log, "utf8"));
  return {
    skill: text.includes("nested-skill"),
    routers: text.split("Text-of-the-router").length - 1,
    startHook: text.includes("Said-at-the-start $HOME 'quoted'"),
    guard: text.includes("Refused-by-the-guard") && !text.includes("forbidden-42"),
    subagent: text.includes("second-reader"),
    local: [env.KIT_TOKEN, env.MODE, ...args],
    header: remote.listing().headers.authorization,
  };
}

const WHOLE = {
  skill: true,
  routers: 1,
  startHook: true,
  guard: true,
  subagent: true,
  local: [SECRET, "plain", "it's an argument"],
  header: `Bearer ${SECRET}`,
};
const ALONE = { codex: { subagent: false }, pi: { subagent: false }, kimi: { startHook: false } };
const SHARED = { codex: { header: undefined }, gemini: { startHook: false, guard: false } };
const NAMES = among("claude", "codex", "gemini", "opencode", "opencode2", "pi", "kimi");

describe("pull --plugin-dir", () => {
  it.each(NAMES)("gives a plugin that %s installs and loads", async (name) => {
    const [harness, kit] = [await start(name), await everythingSource()];
    const { folder, commands } = await pullPlugin(kit.source, harness);
    await installPlugin(harness, { folder, commands });
    expect(await observe(harness, kit)).toEqual({ ...WHOLE, ...ALONE[name] });
  });

  it.each(among("claude", "gemini", "opencode", "opencode2", "pi"))(
    "gives %s a command that takes arguments",
    async (name) => {
      const harness = await start(name);
      const { folder, commands } = await pullPlugin(
        scratch({
          "skilloci.yaml": "name: kit\n",
          "commands/greet.md": "---\ndescription: Greets someone\n---\nText-of-the-command for $ARGUMENTS\n",
        }),
        harness,
      );
      await installPlugin(harness, { folder, commands });
      const requests = await harness.runCommand(name === "claude" ? "kit:greet" : "greet", "everyone");
      expect(requests.at(-1).text).toContain("Text-of-the-command for everyone");
    },
  );
});

describe("generate", () => {
  it.each(among("claude", "codex", "gemini", "opencode2", "pi", "kimi"))(
    "makes one folder that %s also loads",
    async (name) => {
      const [harness, kit] = [await start(name), await everythingSource()];
      await harness.skilloci.ok(["generate", kit.source]);
      await installPlugin(harness, {
        folder: kit.source,
        commands: installCommands(harness.id, { dir: kit.source, name: "kit" }),
      });
      expect(await observe(harness, kit)).toEqual({ ...WHOLE, ...ALONE[name], ...SHARED[name] });
    },
  );

  const CHECKS = {
    claude: (out) => [
      ["plugin", "validate", "--strict", out],
      ["plugin", "validate", "--strict", join(out, ".claude-plugin/plugin.json")],
    ],
    gemini: (out) => [["extensions", "validate", out]],
    codex: (out) => [
      ["plugin", "marketplace", "add", out],
      ["plugin", "add", "repo-lifecycle@repo-lifecycle"],
    ],
  };

  it.each(among(...Object.keys(CHECKS)))("packages the example in a way that %s accepts", async (name) => {
    const [harness, out] = [await start(name), scratch()];
    await harness.skilloci.ok(["generate", example, "--out", out]);
    for (const args of CHECKS[name](out)) expect(await harness.cli(args), args.join(" ")).toMatchObject({ code: 0 });
  });

  it.each(among("claude"))("makes a plugin that %s accepts of a single skill and of a Claude plugin", async (name) => {
    const harness = await start(name);
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "echo Said-by-the-author" }] }] };
    const sources = [
      { "SKILL.md": "---\nname: solo\ndescription: Use when alone.\n---\nSteps.\n" },
      { ".claude-plugin/plugin.json": '{"name":"own"}', "hooks/hooks.json": JSON.stringify({ hooks }) },
    ];
    for (const files of sources) {
      const out = scratch();
      const { name: plugin } = await harness.skilloci.ok(["generate", scratch(files), "--out", out]);
      for (const args of CHECKS.claude(out)) expect(await harness.cli(args)).toMatchObject({ code: 0 });
      await installPlugin(harness, { folder: out, commands: installCommands("claude", { dir: out, name: plugin }) });
    }
    const { text } = (await harness.ask()).at(-1);
    expect([text.split("Use when alone.").length - 1, text.split("Said-by-the-author").length - 1]).toEqual([1, 1]);
  });
});
