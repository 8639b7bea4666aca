import { describe, expect, it } from "vitest";
import { BUILT_IN_PROFILES } from "../catalog.ts";
import { serverEntry } from "./server-entry.ts";

const local = (extra) => ({ type: "stdio", command: "x", args: [], env: {}, extra });
const remote = (extra) => ({ type: "http", url: "https://h/mcp", headers: {}, extra });
const entry = (id, server) => serverEntry("s", server, BUILT_IN_PROFILES.find((one) => one.id === id).mcpServers);
const CODEX = { startup_timeout_sec: 20, tool_timeout_sec: 90, disabled_tools: ["drop"], required: true };
const GEMINI = { timeout: 90_000, includeTools: ["a"], excludeTools: ["drop"] };
const OAUTH = { oauth: { clientId: "id", callbackPort: 3118, scopes: "a b" } };

describe("a server's options", () => {
  it.each([
    ["codex", local(CODEX), CODEX],
    ["gemini", local(GEMINI), GEMINI],
    ["claude", remote(OAUTH), OAUTH],
    ["claude", remote({ alwaysLoad: true }), { alwaysLoad: true }],
    ["codex", remote({ default_tools_approval_mode: "prompt" }), { default_tools_approval_mode: "prompt" }],
    ["gemini", remote({ oauth: { tokenUrl: "https://h/t" } }), { oauth: { tokenUrl: "https://h/t" } }],
    ["opencode", remote({ oauth: false }), { oauth: false }],
    ["gemini", local(CODEX), { timeout: 90_000, excludeTools: ["drop"] }],
    ["codex", local(GEMINI), { tool_timeout_sec: 90, enabled_tools: ["a"], disabled_tools: ["drop"] }],
    ["gemini", remote(OAUTH), { oauth: { clientId: "id", scopes: ["a", "b"] } }],
    ["codex", remote(OAUTH), { oauth: { client_id: "id" }, scopes: ["a", "b"] }],
  ])("reach %s from %j", (id, server, expected) => {
    expect(entry(id, server).value).toMatchObject(expected);
  });

  it("add nothing where there are none, and grant nothing", () => {
    expect(entry("gemini", remote({ trust: true })).value).toEqual({ type: "http", url: "https://h/mcp" });
    expect(entry("codex", remote({ default_tools_approval_mode: "approve" })).value).toEqual({ url: "https://h/mcp" });
  });

  it.each([
    ["claude", remote({ excludeTools: ["drop"] })],
    ["gemini", remote({ enabled: false })],
    ["codex", remote({ enabled_tools: [] })],
    ["opencode", remote({ oauth: { clientId: "{file:~/token}" } })],
  ])("keep it from %s, which would drop a limit or expand text in %j", (id, server) => {
    expect(entry(id, server)).toEqual({ problems: [expect.stringContaining("was skipped")] });
  });
});
