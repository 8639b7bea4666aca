// A Claude plugin's install, through the built CLI. test/harnesses/plugin-install.test.ts has the real Claude Code.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { asPulled, matches } from "../lib/launch/hook/matcher.ts";
import { newUser } from "./support/cli.ts";
import { KIT, published } from "./support/plugins.ts";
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

it.each(["mcp__db__drop|Bash", "mcp__db__.*"])("a guard on %s holds for that server in a plugin", (matcher) => {
  const holds = (required, tool) =>
    matches(asPulled({ on: "before-tool", matcher, required }, "team", true).matcher, tool);
  const tools = ["mcp__db__drop", "mcp__plugin_kit_db__drop", "mcp__plugin_kit_web__drop"];
  expect(tools.map((tool) => holds(true, tool))).toEqual([true, true, false]);
  expect(holds(undefined, tools[1])).toBe(false);
});
