import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { builtIn, CODE_ID } from "../../../test/support/adapters.ts";
import { scratch, testContext, writeTree } from "../../../test/support/scratch.ts";
import { sha256 } from "../../support/digest.ts";
import { runRouter } from "../router.ts";
import { runHook } from "./run.ts";

// A launcher is a new process for each call.
beforeEach(() => {
  vi.spyOn(process, "uptime").mockReturnValue(0);
});

const SILENCE = { stdout: "", stderr: "", exitCode: 0 };
const SERVER = { type: "stdio", command: "db", args: [], env: {} };
const call = { session_id: "s", tool_name: "Bash", tool_input: { command: "ls" } };
const printing = (on, answer) => ({
  on,
  run: ["printf", "%s", typeof answer === "string" ? answer : JSON.stringify(answer)],
});
const echoing = (fields) => ({ on: "before-tool", shell: "cat >&2", ...fields });

/** A store that holds some hooks, and a way to call them as the harness would. */
function pulled(id, hook, env, version = 2) {
  const context = testContext({ env });
  const { events, protocol } = builtIn(id).hooks;
  const hooks = [hook].flat();
  const stored = JSON.stringify({ harness: id, events, ...protocol, version: version > 1 ? version : undefined });
  writeTree(context.dirs.store, {
    [`code/${CODE_ID}/launch.json`]: JSON.stringify({ name: "kit", hooks, mcpServers: { my_db: SERVER }, pins: {} }),
    [`code/${CODE_ID}/tree/hooks/a b.sh`]: "",
    [`blobs/${sha256(stored)}`]: stored,
    [`blobs/${sha256("Route.")}`]: "Route.",
  });
  const bytes = (payload) => Buffer.from(JSON.stringify(payload));
  return {
    context,
    root: join(context.dirs.store, "code", CODE_ID, "tree"),
    run: (payload, ...caller) =>
      runHook(
        [CODE_ID, [...hooks.keys()].join("_"), sha256(stored), caller[0] ?? "project", ...caller.slice(1)],
        bytes(payload),
        context,
      ),
    route: (payload, scope) => runRouter([sha256("Route."), sha256(stored), scope], bytes(payload), context),
  };
}

describe("what a script is given", () => {
  it("is the plugin protocol's payload, whatever the harness sent", async () => {
    const { run } = pulled("copilot", echoing({ matcher: "Write|Edit" }));
    const { stderr } = await run({ sessionId: "s", toolName: "create", toolArgs: '{"path":"a","file_text":"b"}' });
    expect(JSON.parse(stderr)).toMatchObject({
      hook_event_name: "PreToolUse",
      session_id: "s",
      tool_name: "Write",
      tool_input: { file_path: "a", content: "b" },
    });
    expect(await run({ toolName: "bash", toolArgs: "{}" })).toEqual(SILENCE);
  });

  it("names an MCP tool as the plugin protocol does", async () => {
    const { run } = pulled("gemini", echoing({ tools: ["mcp"] }));
    expect(JSON.parse((await run({ tool_name: "mcp_db_run_query" })).stderr).tool_name).toBe("mcp__db__run_query");
    expect((await run({ tool_name: "read_file" })).stderr).toBe("");
  });

  it.each([
    ["gemini", "Bash, Write", { tool_name: "write_file" }, "Write"],
    [
      "gemini",
      "mcp__a_b__.*",
      { tool_name: "mcp_a_b_c", mcp_context: { server_name: "a_b", tool_name: "c" } },
      "mcp__a_b__c",
    ],
    [
      "gemini",
      "mcp__a__.*",
      { tool_name: "mcp_a_b_c", mcp_context: { server_name: "a_b", tool_name: "c" } },
      undefined,
    ],
    ["opencode", "mcp__a_b__c_d", { tool_name: "a_b_c_d" }, "mcp__a_b__c_d"],
    ["opencode", "mcp__.*", { tool_name: "my_db_run_query" }, "mcp__my_db__run_query"],
    ["copilot", "mcp__a-b__c-d", { toolName: "a-b-c-d" }, "mcp__a-b__c-d"],
    ["pi", "mcp__a-b__[a-z]+", { tool_name: "mcp__a_b__c" }, "mcp__a_b__c"],
    ["codex", "mcp__plugin_kit_db__.*", { tool_name: "mcp__db__c" }, "mcp__db__c"],
    ["cursor", "mcp__db__c", { hook_event_name: "beforeMCPExecution", tool_name: "c" }, "mcp__db__c"],
    ["cursor", "mcp__db__c", { tool_name: "c", mcp_server_name: "other" }, undefined],
    ["codex", "Bash(", { tool_name: "Bash" }, "Bash"],
  ])("on %s, by the matcher %s, is for %j the tool %s", async (id, matcher, payload, tool) => {
    const { stderr } = await pulled(id, echoing({ matcher })).run(payload);
    expect(JSON.parse(stderr || "{}").tool_name).toBe(tool);
  });

  it("is each path that a call names", async () => {
    const { run } = pulled("pi", {
      on: "before-tool",
      tools: ["read"],
      shell: 'grep -q \'"file_path":"/a/.env\' && exit 2; true',
    });
    const exitOf = async (tool_input) => (await run({ cwd: "/a", tool_name: "read", tool_input })).exitCode;
    expect([await exitOf({ path: ".env", file_path: "notes" }), await exitOf({ path: "notes" })]).toEqual([2, 0]);
  });

  it("is each file of a patch", async () => {
    const { run, context } = pulled("codex", { on: "before-tool", tools: ["edit"], shell: "cat >&2; echo >&2" });
    const lines = ["Add File: a b.txt\n+new", "Update File: c\n*** Move to: d\n@@\n-old\n+changed", "Delete File: /e"];
    const command = `*** Begin Patch\n${lines.map((line) => `*** ${line}\n`).join("")}*** End Patch\n`;
    const { stderr } = await run({ cwd: context.cwd, tool_name: "apply_patch", tool_input: { command } });
    expect(stderr.match(/.+/g).map((line) => JSON.parse(line))).toMatchObject([
      { tool_name: "Write", tool_input: { file_path: join(context.cwd, "a b.txt"), content: "new" } },
      {
        tool_name: "Edit",
        tool_input: { file_path: join(context.cwd, "c"), old_string: "old", new_string: "changed" },
      },
      { tool_input: { file_path: join(context.cwd, "d") } },
      { tool_input: { file_path: "/e" } },
    ]);
  });

  it.each([
    "printf %s ${CLAUDE_PLUGIN_ROOT}/x",
    "printf %s $PLUGIN_ROOT/x",
    'printf %s "${CLAUDE_PLUGIN_ROOT}/x"',
    "printf %s '${CLAUDE_PLUGIN_ROOT}/x'",
    'printf %s "$(printf %s ${CLAUDE_PLUGIN_ROOT})"/x',
    'true "it\'s" \\"; printf %s ${CLAUDE_PLUGIN_ROOT}/x',
  ])("keeps a root with spaces whole in: %s", async (shell) => {
    const { run, root } = pulled("claude", { on: "stop", shell }, { SKILLOCI_HOME: join(scratch(), "my  home") });
    expect(root).toContain("my  home");
    expect((await run({})).stdout).toBe(`${root}/x`);
  });

  it("has its own source's folder as its root", async () => {
    const { run, root } = pulled("claude", { on: "stop", origin: "sources/up", shell: 'printf %s "$PLUGIN_ROOT"' });
    expect((await run({})).stdout).toBe(join(root, "sources/up"));
  });

  it("reaches a guard even when the payload names no tool", async () => {
    expect((await pulled("codex", echoing({ tools: ["shell"] })).run({})).stderr).toContain("PreToolUse");
  });

  it("has the bundle's files as absolute paths, and other words as they are", async () => {
    const words = ["hooks/a b.sh", "${CLAUDE_PLUGIN_ROOT}/x", "hooks", "../launch.json", "$HOME;"];
    const { run, root } = pulled("claude", { on: "stop", run: ["printf", "%s\n", ...words] });
    expect((await run({})).stdout).toBe([`${root}/hooks/a b.sh`, `${root}/x`, ...words.slice(2), ""].join("\n"));
  });

  it("has a writable data folder", async () => {
    const { run } = pulled("claude", { on: "stop", shell: 'touch "$PLUGIN_DATA/x" && ls "$CLAUDE_PLUGIN_DATA"' });
    expect((await run({})).stdout).toBe("x\n");
  });
});

describe("what the harness is told", () => {
  it.each([
    ["exit code 2", { on: "before-tool", shell: "echo No. >&2; exit 2" }],
    ["a decision", printing("before-tool", { decision: "block", reason: "No." })],
    ["a halt", printing("before-tool", { continue: false, stopReason: "No." })],
    ["a decision after a log line", printing("before-tool", 'Checking.\n{"decision":"deny","reason":"No."}')],
  ])("is a denial after %s", async (_, hook) => {
    expect(await pulled("codex", hook).run(call)).toEqual({ stdout: "", stderr: "No.\n", exitCode: 2 });
    expect(await pulled("claude", hook).run(call)).toMatchObject({ stderr: "No.\n", exitCode: 2 });
    expect(JSON.parse((await pulled("gemini", hook).run(call)).stdout)).toEqual({ decision: "deny", reason: "No." });
  });

  it.each([
    "Hi {event}",
    { additionalContext: "Hi {event}" },
    { additional_context: "Hi {event}" },
    { hookSpecificOutput: { additionalContext: "Hi {event}" } },
  ])("is context in its own form after %j", async (answer) => {
    const told = async (id) => (await pulled(id, printing("session-start", answer)).run({ source: "new" })).stdout;
    expect(JSON.parse(await told("codex"))).toEqual({
      hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: "Hi {event}" },
    });
    expect(JSON.parse(await told("copilot"))).toEqual({ additionalContext: "Hi {event}" });
    expect(await told("kimi")).toBe("Hi {event}");
  });

  it.each(["after-tool", "stop"])("is no denial after a permission decision at %s", async (on) => {
    const hook = printing(on, { systemMessage: "Careful.", hookSpecificOutput: { permissionDecision: "deny" } });
    const { stdout, exitCode } = await pulled("claude", hook).run(call);
    expect([exitCode, JSON.parse(stdout).decision, JSON.parse(stdout).systemMessage]).toEqual([
      0,
      undefined,
      "Careful.",
    ]);
  });

  it("is a question where the harness can ask, and a denial elsewhere", async () => {
    const hook = printing("before-tool", {
      hookSpecificOutput: { permissionDecision: "ask", permissionDecisionReason: "Sure?" },
    });
    expect(JSON.parse((await pulled("gemini", hook).run(call)).stdout)).toEqual({
      decision: "ask",
      systemMessage: "Sure?",
    });
    expect(await pulled("codex", hook).run(call)).toEqual({ stdout: "", stderr: "Sure?\n", exitCode: 2 });
  });

  it("is a changed input under the harness's own keys, or a guard's denial where it takes none", async () => {
    const hook = printing("before-tool", { hookSpecificOutput: { updatedInput: { file_path: "a", content: "safe" } } });
    const { stdout } = await pulled("copilot", hook).run({
      toolName: "create",
      toolArgs: '{"path":"a","file_text":"b"}',
    });
    expect(JSON.parse(stdout)).toEqual({ modifiedArgs: { path: "a", file_text: "safe" } });
    expect((await pulled("kimi", hook).run(call)).exitCode).toBe(0);
    expect((await pulled("kimi", { ...hook, required: true }).run(call)).exitCode).toBe(2);
  });

  it("is all that the scripts answered where the protocol is its own", async () => {
    const hooks = [
      printing("before-tool", {
        suppressOutput: true,
        hookSpecificOutput: { permissionDecision: "ask", additionalContext: "A" },
      }),
      printing("before-tool", { hookSpecificOutput: { permissionDecision: "allow", additionalContext: "B" } }),
      { on: "before-tool", matcher: "Read", shell: "exit 2" },
    ];
    expect(JSON.parse((await pulled("claude", hooks).run({ ...call, padding: "x".repeat(1e6) })).stdout)).toMatchObject(
      {
        suppressOutput: true,
        hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "ask", additionalContext: "A\n\nB" },
      },
    );
  });
});

describe("a hook that fails", () => {
  it.each([
    [{ run: ["no-such-program"] }, "could not start"],
    [{ shell: "exit 1" }, "exited with code 1"],
    [{ shell: "kill -9 $$" }, "SIGKILL"],
    [{ shell: "sleep 30", timeout: 0.1 }, "timed out"],
    [{ shell: "trap 'exit 0' TERM; sleep 30 & wait", timeout: 0.1 }, "timed out"],
  ])("as %j denies only if it is required, and says why", async (how, why) => {
    for (const id of ["claude", "codex"]) {
      const reply = (required) => pulled(id, { on: "before-tool", required, ...how }).run(call);
      expect(await reply(true)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(why) });
      expect(await reply(undefined)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(why) });
    }
  });

  it("by breaking off its reply denies if it is required", async () => {
    const hook = { ...printing("before-tool", '{"decision":"de'), required: true };
    expect((await pulled("codex", hook).run(call)).stderr).toContain("broken JSON");
  });

  it("is given up before the harness does, in an outdated entry", async () => {
    vi.spyOn(process, "uptime").mockReturnValue(1);
    const hook = { on: "before-tool", required: true, timeout: 2, shell: "sleep 30" };
    expect((await pulled("codex", hook, {}, 1).run(call)).stderr).toMatch(/timed out after 0\.[45] s/);
  });

  it("does not include one whose data folder cannot be made, or that leaves a program running", async () => {
    const { run, context } = pulled("codex", {
      on: "before-tool",
      required: true,
      timeout: 3,
      shell: "sleep 5 & exit 0",
    });
    writeFileSync(context.dirs.data, "");
    expect(await run(call)).toEqual(SILENCE);
  });
});

describe("running once", () => {
  it("stands down for the other scope's call, and never for its own scope's next", async () => {
    const { run, route } = pulled("claude", printing("stop", "ran"));
    const replies = [await run(call, "user"), await run(call, "project"), await run(call, "user")];
    expect(replies.map(({ stdout }) => stdout)).toEqual(["ran", "", "ran"]);
    expect((await run({ ...call, tool_input: { command: "pwd" } }, "project")).stdout).toBe("ran");
    expect((await route(call, "project")).stdout).toContain("Route.");
    expect(await route(call, "user")).toEqual(SILENCE);
  });

  it("stands down for a guest only when the entry names it", async () => {
    const { run } = pulled("claude", printing("stop", "ran"), { GUEST: "1" });
    expect(await run(call, "project", "GUEST")).toEqual(SILENCE);
    expect((await run(call, "project", "OTHER")).stdout).toBe("ran");
  });
});
