// Hooks in each dialect on the real CLIs. The control is the same script in the harness's own config.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { DIALECT_PLUGINS } from "../support/dialect-plugins.ts";
import { newLayout, publish } from "../support/kit.ts";
import { writeTree } from "../support/scratch.ts";
import { among, mergeConfig, startHarness } from "./support/index.ts";

const group = (command, more) => [{ hooks: [{ type: "command", command, ...more }] }];
const log = (name) => `cat > ${name}.json`;
const NEW_RESULT = 'printf \'{"modifiedResult":{"resultType":"success","textResultForLlm":"%s"}}\' A-new-result';
const AFTER_TOOL = {
  gemini: (name) => ({ AfterTool: group(log(name)) }),
  copilot: (name, more = "") => ({ postToolUse: [{ type: "command", bash: `${log(name)}; ${more}` }] }),
};

async function install(harness, files, ...flags) {
  const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", files);
  await harness.skilloci.ok([...pull, "--harness", harness.id, ...flags]);
}

function logged({ project }, name) {
  const { timestamp: _, ...payload } = JSON.parse(readFileSync(join(project, `${name}.json`), "utf8"));
  return payload;
}

describe.each(among("gemini", "copilot"))("on %s", (name) => {
  it("its own hook gets what a native one gets, and the other's gets its own dialect", async () => {
    const harness = await startHarness(name);
    const hooks = AFTER_TOOL[name]("native");
    if (name === "gemini") mergeConfig(harness.project, ".gemini/settings.json", { hooks });
    else writeTree(harness.project, { ".github/hooks/own.json": JSON.stringify({ version: 1, hooks }) });
    // Copilot would show a replaced result to the hooks that follow.
    const more = name === "gemini" ? NEW_RESULT : "";
    for (const id of ["gemini", "copilot"]) await install(harness, DIALECT_PLUGINS[id](AFTER_TOOL[id](id, more)));
    await harness.approve();
    const requests = await harness.callShell("echo Hello");

    expect(logged(harness, name)).toEqual(logged(harness, "native"));
    const result = expect.stringContaining("Hello");
    expect(logged(harness, "gemini")).toMatchObject({
      hook_event_name: "AfterTool",
      tool_name: "run_shell_command",
      tool_input: { command: "echo Hello" },
      tool_response: { llmContent: result },
    });
    expect(logged(harness, "copilot")).toMatchObject({
      toolName: "bash",
      toolArgs: { command: "echo Hello" },
      toolResult: { textResultForLlm: result },
    });
    expect(requests.at(-1).text.includes("A-new-result")).toBe(name === "gemini");
  });
});

describe.each(among("claude", "codex", "gemini", "copilot", "qwen", "kimi", "grok", "droid", "pi"))("on %s", (name) => {
  it("`if` is tested, Cursor's follow-up reaches the model, and a SessionEnd hook runs", async () => {
    const harness = await startHarness(name);
    const mark = (file) => `touch ${join(harness.project, file)}`;
    const hooks = {
      PreToolUse: [...group(mark("fits"), { if: "Bash(echo *)" }), ...group(mark("other"), { if: "Bash(rm *)" })],
      // Longer than Claude Code waits for an entry with no time limit.
      SessionEnd: group(`${name === "claude" ? "sleep 2; " : ""}${mark("ended")}`),
      stop: [{ command: `echo '{"followup_message":"Now say goodbye."}'`, loop_limit: 1 }],
    };
    const files = { "skilloci.yaml": "name: kit", "hooks/hooks.json": JSON.stringify({ hooks }) };
    await install(harness, files, ...(name === "kimi" ? ["--global"] : []));
    await harness.approve();
    const requests = await harness.callShell("echo Hello");

    const has = (file) => existsSync(join(harness.project, file));
    expect.soft([has("fits"), has("other")]).toEqual([true, false]);
    expect.soft(requests.map(({ text }) => text.includes("Now say goodbye."))).toContain(true);
    // On these two it was not seen to run after a one-shot session.
    if (name === "qwen" || name === "kimi") return;
    await vi.waitFor(() => expect(has("ended")).toBe(true), 10_000);
  });
});
