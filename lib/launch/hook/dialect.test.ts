import { describe, expect, it } from "vitest";
import { builtIn } from "../../../test/support/adapters.ts";
import { scratch } from "../../../test/support/scratch.ts";
import { triggerOf } from "../../bundle/hook-dialects/events.ts";
import { storedProtocol } from "../../harness/adapter/hook-plans.ts";
import { testInSteps } from "../../support/slow-patterns.ts";
import { callsOf, decide } from "./call.ts";
import { conditionHolds } from "./condition.ts";
import { readPayload } from "./input.ts";
import { replyTo } from "./reply.ts";

/** Calls hooks as the harness would. */
async function on(id, given, payload, { root = "/", data = scratch() } = {}) {
  const protocol = storedProtocol(id, builtIn(id).hooks);
  const hooks = [given].flat().map((hook, position) => ({ name: "h", position, ...hook }));
  const read = readPayload(typeof payload === "string" ? payload : JSON.stringify(payload));
  const environmentOf = () => ({ root, data, env: { PATH: process.env.PATH }, cwd: data });
  const verdict = await decide(callsOf(hooks, read, protocol), read, { bundle: "kit", protocol, environmentOf });
  return replyTo(hooks[0].on, verdict, protocol);
}
const written = (harness, event, shell, matcher) => ({ ...triggerOf(event, matcher, harness), shell });
const saying = (answer) => `echo '${JSON.stringify(answer)}'`;
const ECHO = "cat >&2";
const bash = { session_id: "s", cwd: "/p", tool_name: "Bash", tool_input: { command: "ls" } };
const write = { ...bash, tool_name: "Write", tool_input: { file_path: "/p/a", content: "b" } };
const ran = { ...bash, tool_response: { stdout: "out", stderr: "" } };
const mcp = { ...bash, tool_name: "mcp__db__ask" };

describe("a script in another dialect", () => {
  it.each([
    ["cursor", "beforeShellExecution", bash, { command: "ls", conversation_id: "s", workspace_roots: ["/p"] }],
    ["cursor", "beforeMCPExecution", mcp, { tool_name: "ask", tool_input: '{"command":"ls"}' }],
    ["cursor", "afterShellExecution", ran, { command: "ls", output: "out" }],
    ["cursor", "afterFileEdit", write, { file_path: "/p/a", edits: [{ old_string: "", new_string: "b" }] }],
    ["copilot", "preToolUse", write, { toolName: "create", toolArgs: { path: "/p/a", file_text: "b" } }],
    ["copilot", "postToolUse", ran, { sessionId: "s", toolResult: { textResultForLlm: "out" } }],
    ["gemini", "BeforeTool", mcp, { tool_name: "mcp_db_ask", mcp_context: { server_name: "db" } }],
    ["gemini", "AfterTool", ran, { tool_name: "run_shell_command", tool_response: { llmContent: "out" } }],
    ["gemini", "AfterAgent", { last_assistant_message: "Done" }, { prompt_response: "Done" }],
    ["codex", "PreToolUse", write, { tool_input: { command: expect.stringContaining("Add File: /p/a\n+b") } }],
  ])("of %s reads its own %s on Claude Code", async (harness, event, payload, seen) => {
    expect(JSON.parse((await on("claude", written(harness, event, ECHO), payload)).stderr)).toMatchObject(seen);
  });

  it.each([
    ["cursor", "beforeShellExecution", "^l", "curl"],
    ["gemini", "BeforeTool", "shell", "read_.*"],
    ["copilot", "preToolUse", "ba.h", "bas"],
  ])("of %s is matched in its own way", async (harness, event, fits, other) => {
    const exitOf = async (matcher) => (await on("codex", written(harness, event, "exit 2", matcher), bash)).exitCode;
    expect([await exitOf(fits), await exitOf(other)]).toEqual([2, 0]);
  });

  it("gets its own harness's bytes, and answers with its own", async () => {
    const hook = written("cursor", "beforeShellExecution", `${ECHO}; echo '{ "permission": "ask" }'`);
    const event = '{ "hook_event_name": "beforeShellExecution", "command": "ls" }';
    expect(await on("cursor", hook, event)).toEqual({
      stdout: '{ "permission": "ask" }\n',
      stderr: event,
      exitCode: 0,
    });
  });

  it("changes the input under the harness's keys", async () => {
    const hook = written("copilot", "preToolUse", saying({ modifiedArgs: { path: "/p/a", file_text: "safe" } }));
    const { hookSpecificOutput } = JSON.parse((await on("claude", hook, write)).stdout);
    expect(hookSpecificOutput.updatedInput).toEqual({ file_path: "/p/a", content: "safe" });
  });

  it("never skips the user's approval elsewhere", async () => {
    const hook = written("copilot", "preToolUse", saying({ permissionDecision: "allow" }));
    expect((await on("claude", hook, bash)).stdout).toBe("");
  });

  it.each([
    ["claude", { hookSpecificOutput: { updatedToolOutput: { stdout: "Hidden" } } }],
    ["copilot", { modifiedResult: { textResultForLlm: "Hidden" } }],
    ["codex", { decision: "block", reason: "Hidden" }],
  ])("replaces a result on %s", async (id, reply) => {
    const hook = written("gemini", "AfterTool", saying({ decision: "deny", reason: "Hidden" }));
    expect(JSON.parse((await on(id, hook, ran)).stdout)).toMatchObject(reply);
  });

  it("follows up until its limit", async () => {
    const shell = `${ECHO}; ${saying({ followup_message: "Go on" })}`;
    const hook = { ...written("cursor", "stop", shell), extra: { loop_limit: 2 } };
    const data = scratch();
    const replies = [];
    for (const stop_hook_active of [false, true, true, false])
      replies.push(JSON.parse((await on("gemini", hook, { stop_hook_active }, { data })).stdout).reason);
    expect(replies).toEqual(["Go on", "Go on", undefined, "Go on"]);
  });
});

describe("a script of the plugin protocol", () => {
  it("gets a result and a last message under its own keys, and can end the turn", async () => {
    const event = { tool_name: "run_shell_command", tool_input: {}, tool_response: { llmContent: "out" } };
    const { stderr } = await on("gemini", { on: "after-tool", shell: ECHO }, event);
    expect(JSON.parse(stderr).tool_response.stdout).toBe("out");
    const hook = { on: "stop", shell: `${ECHO}; ${saying({ continue: false, stopReason: "Enough" })}` };
    const reply = await on("gemini", hook, { prompt_response: "Done" });
    expect(JSON.parse(reply.stderr)).toMatchObject({ last_assistant_message: "Done", stop_hook_active: false });
    expect(JSON.parse(reply.stdout)).toEqual({ continue: false, stopReason: "Enough" });
  });

  it("runs on a further event only where its matcher fits", async () => {
    const hook = { on: "pre-compact", matcher: "manual", shell: ECHO };
    expect((await on("gemini", hook, { trigger: "manual" })).stderr).toContain('"PreCompact"');
    expect((await on("gemini", hook, { trigger: "auto" })).stderr).toBe("");
  });

  it.each(["sh ./scripts/x.sh", 'true && sh "scripts/x.sh";', ". ./scripts/x.sh"])(
    "finds its own %s",
    async (shell) => {
      const root = scratch({ "scripts/x.sh": "echo plugin" });
      const data = scratch({ "scripts/x.sh": "echo project" });
      expect((await on("claude", { on: "stop", shell }, {}, { root })).stdout).toBe("plugin\n");
      expect((await on("claude", { on: "stop", shell }, {}, { root, data })).stdout).toBe("project\n");
      expect((await on("codex", written("codex", "Stop", shell), {}, { root, data })).stdout).toBe("plugin\n");
    },
  );
});

describe("`if`", () => {
  it.each([
    ["Bash(git push *)", "git push", true],
    ["Bash(git push:*)", "A=1 true && B=2 git  push -f", true],
    ["Bash(git push *)", "echo $(git push)", true],
    ["Bash(git push *)", "git pushy; ls", false],
    ["Edit(*.ts)", "/p/src/a.ts", true],
    ["Edit(src/**)", "/p/lib/a.ts", false],
    ["Write(//etc/*)", "/etc/hosts", true],
    ["Read(*.ts)", "/p/a.ts", false],
  ])("%s for %s is %s", (rule, text, holds) => {
    const call = rule.startsWith("Bash")
      ? { ...bash, tool_input: { command: text } }
      : { ...write, tool_input: { file_path: text } };
    expect(conditionHolds(rule, call)).toBe(holds);
  });

  it("is tested for a harness that cannot", async () => {
    const exitOf = async (rule) =>
      (await on("codex", { on: "before-tool", shell: "exit 2", extra: { if: rule } }, bash)).exitCode;
    expect([await exitOf("Bash(ls *)"), await exitOf("Bash(rm *)")]).toEqual([2, 0]);
  });
});

describe("a guard", () => {
  const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
  it.each([
    ["nothing", ""],
    ["half an object", '{"tool_name":"Ba'],
    ["a list", "[]"],
    ["deep nesting", `{"tool_name":"Bash","tool_input":{"a":${deep}}}`],
    ["deep nesting in a string", JSON.stringify({ toolName: "Bash", toolArgs: `{"a":${deep}}` })],
    ["a broken input", JSON.stringify({ toolName: "Bash", toolArgs: '{"a":' })],
  ])("denies on %s, and an optional hook does not", async (_, payload) => {
    const hook = { on: "before-tool", tools: ["shell"], shell: "true" };
    for (const id of ["claude", "codex"]) {
      expect((await on(id, { ...hook, required: true }, payload)).exitCode).toBe(2);
      expect((await on(id, hook, payload)).exitCode).toBe(0);
    }
  });

  it("is matched in steps as the engine would match it", () => {
    const patterns = String.raw`^mcp__(\w+_?)+__delete$ ^(a|ab)*c$ (?:a{2,3}){2}$ ^(?!.*b)(.)+$ (?<=a)(b?)*c ^(\b[a-c]|)+?$ (?<!a)(?<n>b)+ ^(a*){3}x{`;
    const texts = ["", "aaaa", "aaa", "ababc", "bc", "ac", "ab", "ax{", "mcp__a_b__delete", "mcp__ab__get"];
    for (const pattern of patterns.split(" "))
      for (const text of texts)
        expect(testInSteps(pattern, text), `${pattern} ${text}`).toBe(new RegExp(pattern).test(text));
  });
});
