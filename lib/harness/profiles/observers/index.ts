import { listed, type Observer, type ProbeQuery, printed } from "../../probe/observer.ts";
import { byVersion, servedServers, servedSkills } from "./opencode.ts";

const MCP_LIST = ["mcp", "list"];
const MCP_JSON = { args: [...MCP_LIST, "--json"] };
const INSPECT = { args: ["inspect", "--json"] };

const tickedServers = printed(MCP_LIST, /^✓ (\S+?):? .* - Connected\s*$/gm);
const boxedServers = printed(MCP_LIST, /✓ (\S+) connected/g);
const debugSkills = listed({ args: ["debug", "skill"], throughFile: true }, []);

function rpcSkills(type: string): ProbeQuery {
  const call = {
    args: ["--mode", "rpc", "--no-session"],
    env: { PI_OFFLINE: "1" },
    send: [{ type }],
    until: /"type":"response"/,
  };
  return listed(call, ["data", "commands"], ({ name }) => /^skill:(.+)/.exec(name ?? "")?.[1]);
}

const claude: Observer = {
  program: "claude",
  // No prompt is sent, so no model is called. Print mode asks for no trust, so hooks and servers are turned off.
  skills: listed(
    {
      args: [
        ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
        ...["--no-session-persistence", "--strict-mcp-config", "--settings", '{"disableAllHooks":true}'],
      ],
      send: [{ type: "control_request", request_id: "1", request: { subtype: "initialize" } }],
      until: /"type":"control_response"/,
    },
    ["response", "response", "commands"],
  ),
  mcpServers: printed(MCP_LIST, /^(\S+): .* - [✔✓√] Connected\s*$/gm),
};

const codex: Observer = {
  program: "codex",
  skills: listed(
    {
      args: ["app-server"],
      send: [
        { id: 1, method: "initialize", params: { clientInfo: { name: "skilloci", version: "1" } } },
        { method: "initialized" },
        { id: 2, method: "skills/list", params: {} },
      ],
      until: /^\{"id":2,/,
    },
    ["result", "data", "0", "skills"],
  ),
  mcpServers: listed(MCP_JSON, []),
};

/** By harness id. Amp is missing on purpose: its commands reach the network first, and one starts a login. */
export const OBSERVERS: ReadonlyMap<string, Observer> = new Map(
  Object.entries<Observer>({
    claude,
    codex,
    gemini: {
      program: "gemini",
      skills: printed(["skills", "list"], /^(\S+) \[Enabled\]/gm),
      mcpServers: tickedServers,
    },
    opencode: {
      program: "opencode",
      skills: byVersion(debugSkills, servedSkills),
      mcpServers: byVersion(boxedServers, servedServers),
    },
    pi: {
      program: "pi",
      skills: rpcSkills("get_commands"),
      mcpServers: listed(
        { ...MCP_JSON, alsoExits: [1] },
        ["servers"],
        ({ name, state }) => state === "connected" && name,
      ),
    },
    omp: { program: "omp", skills: rpcSkills("get_available_commands") },
    qwen: { program: "qwen", mcpServers: tickedServers },
    copilot: {
      program: "copilot",
      skills: listed({ args: ["skill", "list", "--json"] }, []),
      mcpServers: listed(MCP_JSON, ["mcpServers"]),
    },
    droid: { program: "droid", mcpServers: printed(MCP_LIST, /^ +(\S+) +\S+ +connected\b/gm) },
    kilo: { program: "kilo", skills: debugSkills, mcpServers: boxedServers },
    grok: { program: "grok", skills: listed(INSPECT, ["skills"]), mcpServers: listed(INSPECT, ["mcpServers"]) },
  }),
);
