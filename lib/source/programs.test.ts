import { describe, expect, test } from "vitest";
import { read, skillsIn } from "../../test/support/source.ts";

const HOOKS = "hooks/hooks.json";
const script = { "hooks/check.sh": "#!/bin/sh\n" };
const ROOTED = '"${CLAUDE_PLUGIN_ROOT}/hooks/check.sh"';

describe("hooks", () => {
  test("Claude's lines, keys and other handlers stay as written", async () => {
    const command = '"${CLAUDE_PLUGIN_ROOT:-.}/hooks/check.sh" ./x || true';
    const hooks = {
      PreToolUse: [{ matcher: "Write|Edit", hooks: [{ type: "command", command, timeout: 5, async: false }] }],
      PreCompact: [{ hooks: [{ type: "prompt", prompt: "Sum up." }] }],
    };
    const source = await read({ [HOOKS]: { hooks }, ".claude-plugin/plugin.json": { hooks: `./${HOOKS}` }, ...script });
    expect(source.hooks).toStrictEqual([
      { on: "before-tool", matcher: "Write|Edit", shell: command, timeout: 5, extra: { async: false } },
      { on: "pre-compact", native: { type: "prompt", prompt: "Sum up." } },
    ]);
    expect(source.problems).toEqual([]);
  });

  test.each([
    [
      "Copilot",
      {
        [HOOKS]: {
          version: 1,
          hooks: { preToolUse: [{ type: "command", bash: "./hooks/check.sh", env: { MODE: "$(x)" }, timeoutSec: 9 }] },
        },
      },
      {
        on: "before-tool",
        shell: `export MODE="\\$(x)"; ${ROOTED}`,
        timeout: 9,
        dialect: { harness: "copilot", event: "preToolUse" },
        extra: { shell: "bash" },
      },
    ],
    [
      "Cursor",
      { [HOOKS]: { version: 1, hooks: { beforeShellExecution: [{ command: "sh ./hooks/check.sh" }] } } },
      {
        on: "before-tool",
        tools: ["shell"],
        shell: `sh ${ROOTED}`,
        dialect: { harness: "cursor", event: "beforeShellExecution" },
      },
    ],
    [
      "Gemini",
      {
        "gemini-extension.json": { name: "g" },
        [HOOKS]: {
          hooks: {
            BeforeTool: [
              {
                matcher: "run_shell_command",
                hooks: [{ command: '"${extensionPath}/hooks/check.sh"', timeout: 5000 }],
              },
            ],
          },
        },
      },
      {
        on: "before-tool",
        matcher: "Bash|PowerShell|Monitor",
        shell: ROOTED,
        timeout: 5,
        dialect: { harness: "gemini", event: "BeforeTool", matcher: "run_shell_command" },
        extra: { shell: "bash" },
      },
    ],
  ])("%s's keep their dialect", async (_, files, hook) => {
    const source = await read({ ...files, ...script });
    expect([source.hooks, source.problems]).toStrictEqual([[hook], []]);
  });

  test("an event that cannot be carried is reported", async () => {
    const source = await read({
      [HOOKS]: { hooks: { afterLunch: [{ command: "x" }] } },
      ...skillsIn("skills/a"),
    });
    expect(source).toMatchObject({ hooks: [], problems: [`not-carried ${HOOKS}`] });
  });

  test.each([
    ["[sh, ./hooks/check.sh, 1.10]", { run: ["sh", "hooks/check.sh", "1.10"] }],
    ["sh hooks/check.sh", { run: ["sh", "hooks/check.sh"] }],
    ["hooks/check.sh | cat", { shell: `${ROOTED} | cat` }],
    ['[hooks/check.sh, "${PLUGIN_DATA}/a b"]', { shell: '"${PLUGIN_ROOT}/hooks/check.sh" "${PLUGIN_DATA}/a b"' }],
  ])("run: %s", async (run, start) => {
    const yaml = `hooks:\n- on: before-tool\n  tool: shell\n  timeout: 3\n  required: true\n  run: ${run}`;
    const { hooks } = await read({ "skilloci.yaml": yaml, ...script });
    expect(hooks).toStrictEqual([{ on: "before-tool", tools: ["shell"], ...start, timeout: 3, required: true }]);
  });

  test("a script that is missing or cannot start is reported", async () => {
    const yaml = "hooks: [{on: stop, run: [node, hooks/typo.mjs]}, {on: prompt, run: [hooks/plain.sh]}]";
    const { problems } = await read({ "skilloci.yaml": yaml, "hooks/plain.sh": "date" });
    expect(problems).toEqual(["missing-file skilloci.yaml", "not-executable hooks/plain.sh"]);
  });
});

describe("servers", () => {
  const stdio = (command, args, env = {}, more = {}) => ({ type: "stdio", command, args, env, ...more });
  const http = (url, headers = {}) => ({ type: "http", url, headers });
  const url = "https://mcp.example.com/";

  test.each(["mcpServers", "servers", undefined])("wrapped in %s", async (wrapper) => {
    const servers = { toString: { command: "x" } };
    const { mcpServers } = await read({ ".mcp.json": wrapper ? { [wrapper]: servers } : servers });
    expect(Object.entries(mcpServers)).toEqual([["toString", stdio("x", [])]]);
  });

  test.each([
    [{ url }, http(url)],
    [
      { type: "streamable-http", url, headers: { A: "Bearer ${env:T}", B: "${input:api-key}" } },
      http(url, { A: "Bearer ${T}", B: "${API_KEY}" }),
    ],
    [
      { httpUrl: url, bearer_token_env_var: "T", oauth: { port: 1 } },
      { ...http(url, { Authorization: "Bearer ${T}" }), extra: { oauth: { port: 1 } } },
    ],
    [
      { command: "node", args: ["${CLAUDE_PLUGIN_ROOT:-.}/srv/a.js", "srv/a.js", "--at=./srv", ".", 80] },
      stdio("node", ["${PLUGIN_ROOT}/srv/a.js", "${PLUGIN_ROOT}/srv/a.js", "--at=${PLUGIN_ROOT}/srv", ".", "80"]),
    ],
    [{ command: "./a.js", cwd: "./srv" }, stdio("${PLUGIN_ROOT}/srv/a.js", [], {}, { cwd: "${PLUGIN_ROOT}/srv" })],
    [
      { type: "local", command: ["npx", "x"], environment: { A: "{env:A}", B: "$B", C: 1 } },
      stdio("npx", ["x"], { A: "${A}", B: "${B}", C: "1" }),
    ],
    [
      { command: "npx -y x", surface: false, installScripts: true },
      stdio("npx", ["-y", "x"], {}, { installScripts: true, surface: false }),
    ],
    [
      {
        packages: [
          {
            registryType: "npm",
            identifier: "x",
            version: "1.0.0",
            environmentVariables: [{ name: "T", isRequired: true }, { name: "U" }],
          },
        ],
      },
      stdio("npx", ["-y", "x@1.0.0"], { T: "${T}", U: "${U:-}" }),
    ],
    [
      { packages: [{ registryType: "oci", identifier: "ghcr.io/o/x", version: "1" }] },
      stdio("docker", ["run", "-i", "--rm", "ghcr.io/o/x:1"]),
    ],
    [
      { remotes: [{ type: "streamable-http", url, headers: [{ name: "A", value: "Bearer {token}" }] }] },
      http(url, { A: "Bearer ${TOKEN}" }),
    ],
  ])("%j", async (entry, server) => {
    const source = await read({ ".mcp.json": { mcpServers: { s: entry } }, "srv/a.js": "#!/usr/bin/env node\n" });
    expect([source.mcpServers.s, source.problems]).toStrictEqual([server, []]);
    expect(source.paths.includes("srv/a.js")).toBe(JSON.stringify(server).includes("PLUGIN_ROOT"));
  });

  test("skilloci.yaml adds, replaces and leaves out; our own installed entries are not declarations", async () => {
    const { mcpServers } = await read({
      ".mcp.json": {
        a: { command: "old" },
        dev: { command: "x" },
        pulled: { command: "skilloci", args: ["run", "server", "x"] },
      },
      "registry.json": { name: "io.example/b", packages: [{ registryType: "pypi", identifier: "b", version: "2.0" }] },
      "skilloci.yaml": "mcpServers: {a: {command: new, timeout: 30}, b: registry.json, dev: false}",
    });
    expect(mcpServers).toEqual({ a: stdio("new", [], {}, { extra: { timeout: 30 } }), b: stdio("uvx", ["b==2.0"]) });
  });

  test("an entry with neither command nor url is refused", async () => {
    const { findings } = await read({ ".mcp.json": { s: { args: [] } } });
    expect(findings).toMatchObject([{ severity: "error", part: "server:s" }]);
  });
});
