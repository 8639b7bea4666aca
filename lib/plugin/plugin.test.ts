import { describe, expect, it } from "vitest";
import { execute } from "../../test/support/programs.ts";
import { scratch, skillText, testContext, writeTree } from "../../test/support/scratch.ts";
import { readSource } from "../source/read.ts";
import { nativePlugin, needsFlatSkills, omissions, PACKAGINGS } from "./plugin.ts";

async function bundleOf(manifest, files = {}) {
  const folder = scratch({
    "skilloci.yaml": JSON.stringify({ name: "kit", ...manifest }),
    "skills/one/SKILL.md": skillText("one"),
    ...files,
  });
  return { folder, bundle: (await readSource(folder, {}, testContext())).bundle };
}

const filesOf = (bundle, packaging) =>
  Object.fromEntries(nativePlugin(bundle, packaging).map(({ path, content }) => [path, content.toString()]));

describe("nativePlugin", () => {
  it.each(PACKAGINGS)("%s carries each part, or names it among the omissions", async (packaging) => {
    const { bundle } = await bundleOf(
      {
        hooks: ["session-start", "prompt", "before-tool", "after-tool", "stop"].map((on) => ({
          on,
          run: ["echo", `said-${on}`],
        })),
        mcpServers: {
          renamed: { command: "serve", env: { KEY: "${OTHER_NAME}" } },
          "in-url": { type: "http", url: "https://mcp.example/${URL_PART}" },
          streamed: { type: "sse", url: "https://mcp.example/sse" },
        },
      },
      { "commands/team/ship.md": "Ship it.\n", "agents/critic.md": skillText("critic") },
    );
    const told = JSON.stringify([filesOf(bundle, packaging), omissions(bundle, packaging)]);
    const parts = [
      ...bundle.components.hooks.map(({ on }) => `said-${on}`),
      "OTHER_NAME",
      "URL_PART",
      "streamed",
      "ship",
    ];
    // Claude Code reads that subagent where it is.
    expect([...parts, "critic"].filter((part) => !told.includes(part))).toEqual(
      packaging === "claude" ? ["critic"] : [],
    );
  });

  it.each(["agent-plugins", "codex", "kimi", "muse"])(
    "%s never sends a placeholder as literal text",
    async (packaging) => {
      const remote = { type: "http", url: "https://mcp.example/", headers: { "X-Key": "key ${SECRET}" } };
      const { bundle } = await bundleOf({ mcpServers: { remote, local: { command: "serve", args: ["${SECRET}"] } } });
      expect(JSON.stringify(filesOf(bundle, packaging))).not.toContain("SECRET");
      expect(omissions(bundle, packaging).filter((text) => /SECRET|X-Key/.test(text))).toHaveLength(2);
    },
  );

  it("keeps from Gemini CLI the text that it would run or expand", async () => {
    const { bundle } = await bundleOf(
      { mcpServers: { priced: { command: "serve", args: ["$HOME"] } } },
      { "commands/go.md": "Say !{date}\n" },
    );
    const files = filesOf(bundle, "gemini");
    expect(files["commands/go.toml"]).toMatch(/prompt = "Say ! \{date\}/);
    expect(JSON.parse(files["gemini-extension.json"]).mcpServers).toBeUndefined();
  });

  it("asks for flat skills only where the format cannot list them", async () => {
    const { bundle } = await bundleOf({}, { "skills/group/deep/SKILL.md": skillText("deep") });
    expect(PACKAGINGS.filter((packaging) => needsFlatSkills(bundle, packaging))).toEqual(["agent-plugins", "gemini"]);
    expect(needsFlatSkills((await bundleOf({})).bundle, "gemini")).toBe(false);
  });

  it.each([
    ["cannot start", ["no-such-program"], false],
    ["crashes", ["false"], false],
    ["replies with a denial", ["echo", '{"decision":"deny"}'], true],
  ])("denies for a required hook that %s, as after a pull", async (_, run, deniesAnyway) => {
    for (const required of [true, false]) {
      const { bundle, folder } = await bundleOf({ hooks: [{ on: "before-tool", tool: "shell", run, required }] });
      const answer = async (packaging, file, commandOf, tool_name) => {
        const files = filesOf(bundle, packaging);
        writeTree(folder, files);
        const env = { HOME: folder, CLAUDE_PLUGIN_ROOT: folder, CURSOR_PLUGIN_ROOT: folder };
        return execute("sh", ["-c", commandOf(JSON.parse(files[file]).hooks)], {
          input: JSON.stringify({ tool_name }),
          env,
        });
      };
      const nested = ({ PreToolUse }) => PreToolUse[0].hooks[0].command;
      const inCursor = (tool) =>
        answer("cursor", ".native/cursor/hooks.json", (all) => all.preToolUse[0].command, tool);
      const denies = required || deniesAnyway;
      expect((await answer("codex", ".native/codex/hooks.json", nested, "Bash")).code).toBe(denies ? 2 : 0);
      expect((await answer("claude", "hooks/hooks.json", nested, "Bash")).code === 2).toBe(required);
      expect((await inCursor("Shell")).stdout.includes('"permission":"deny"')).toBe(denies);
      expect(await inCursor("Read")).toMatchObject({ code: 0, stdout: "" });
    }
  });
});
