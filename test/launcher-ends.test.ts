// The launcher answers whatever it is given, and leaves no process behind.
import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { stdioServerScript } from "./harnesses/support/mcp.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { newLayout, publish } from "./support/kit.ts";
import { execute } from "./support/programs.ts";

const command = (line, more) => ({ type: "command", command: line, ...more });
const STUBBORN = 'sh "${CLAUDE_PLUGIN_ROOT}/stubborn.sh"';
const FILES = {
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kit" }),
  ".mcp.json": JSON.stringify({
    mcpServers: {
      stubborn: { command: "sh", args: ["${CLAUDE_PLUGIN_ROOT}/stubborn.sh"], surface: false },
      db: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/db.mjs"], surface: false },
    },
  }),
  "db.mjs": stdioServerScript("/dev/null").replace('"pong"', '"Asked: " + params?.arguments?.note'),
  "stubborn.sh": "trap '' TERM INT HUP\nsleep 60 &\nsetsid sleep 60 &\nwait\n",
  "hooks/hooks.json": JSON.stringify({
    hooks: {
      PreToolUse: [
        { matcher: String.raw`^mcp__(\w+_?)+__delete$`, hooks: [command("true")] },
        { matcher: "mcp__.*", hooks: [command("echo Use mcp__plugin_kit_db__ask. >&2; exit 2", { failClosed: true })] },
      ],
      UserPromptSubmit: [
        { hooks: [{ type: "mcp_tool", server: "plugin:kit:db", tool: "local_ping", input: { note: "${prompt}" } }] },
      ],
      Stop: [{ hooks: [command(STUBBORN)] }],
    },
  }),
};

/** The living processes below one. */
function familyOf(pid) {
  const tasks = existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/task`) : [];
  const children = tasks.flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
  );
  return children.flatMap((child) => [child, ...familyOf(child)]);
}

function isAlive(pid) {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe.skipIf(process.platform !== "linux")("the launcher", () => {
  let user;
  let argsOf;
  beforeAll(async () => {
    const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", FILES);
    user = newUser();
    await user.ok([...pull, "--harness", "codex"]);
    const { hooks } = JSON.parse(readFileSync(join(user.project, ".codex/hooks.json"), "utf8"));
    argsOf = (event) => /run hook( \w+)+/.exec(hooks[event][0].hooks[0].command)[0].split(" ");
  });
  const call = (event, input) => execute("skilloci", argsOf(event), { cwd: user.project, env: user.env, input });

  it("denies beside a matcher that would backtrack for ever, and names the plugin's tool as installed", async () => {
    const input = JSON.stringify({ tool_name: `mcp__${"a".repeat(60)}__get`, tool_input: {} });
    expect(await call("PreToolUse", input)).toMatchObject({ code: 2, stderr: "Use mcp__db__ask.\n" });
  });

  it("denies a payload that is nested 50,000 deep", async () => {
    const input = `{"tool_name":"mcp__a__b","tool_input":${'{"a":'.repeat(50_000)}1${"}".repeat(50_001)}`;
    expect(await call("PreToolUse", input)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("required hook failed"),
    });
  });

  it("calls the tool of an mcp_tool hook", async () => {
    const { stdout } = await call("UserPromptSubmit", '{"prompt":"Hello"}');
    expect(JSON.parse(stdout).hookSpecificOutput.additionalContext).toBe("Asked: Hello");
  });

  it.concurrent.each([
    ["hook", "SIGKILL"],
    ["hook", "SIGTERM"],
    ["server", "SIGKILL"],
    ["server", "SIGTERM"],
  ])("ends a %s that ignores signals, and its children, after %s", async (kind, signal) => {
    const args = kind === "hook" ? argsOf("Stop") : ["run", "server", argsOf("Stop")[2], "stubborn"];
    const launcher = spawn("skilloci", args, { cwd: user.project, env: user.env, stdio: ["pipe", "ignore", "ignore"] });
    launcher.stdin.end("{}");
    const sleepers = () =>
      familyOf(launcher.pid).filter((pid) => readFileSync(`/proc/${pid}/comm`, "utf8") === "sleep\n");
    await vi.waitFor(() => expect(sleepers()).toHaveLength(2), 30_000);
    // A server starts a moment before its watcher, which alone sees SIGKILL.
    const isWatcher = (pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("skilloci-watcher");
    if (kind === "server" && signal === "SIGKILL")
      await vi.waitFor(() => expect(familyOf(launcher.pid).some(isWatcher)).toBe(true), 30_000);
    const family = [launcher.pid, ...familyOf(launcher.pid)];
    launcher.kill(signal);
    await vi.waitFor(() => expect(family.filter(isAlive)).toEqual([]), 30_000);
  });
});
