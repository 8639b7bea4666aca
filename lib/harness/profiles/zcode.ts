import type { Profile } from "../profile.ts";
import { ZCODE_HOOKS } from "./hooks/zcode.ts";
import { COMMANDS, DOLLAR_BRACES, INSTRUCTIONS_BLOCK, REMOTE, STDIO, SUBAGENTS } from "./shared.ts";

const CONFIG = { project: "{own}/config.json", user: "{own}/cli/config.json" };

export const zcode: Profile = {
  id: "zcode",
  title: "ZCode",
  folder: { project: ".zcode", user: [".zcode"] },
  detect: { programs: ["zcode"], folders: ["{own}"] },
  skills: ["{own}/skills"],
  commands: COMMANDS,
  agents: { ...SUBAGENTS, folder: { user: "{own}/agents" } },
  router: INSTRUCTIONS_BLOCK,
  hooks: ZCODE_HOOKS,
  mcpServers: {
    // One server in its own config makes ZCode skip .agents/mcp.json.
    files: [
      { path: CONFIG, at: ["mcp", "servers"], ifHolds: "servers" },
      { path: ".agents/mcp.json", at: ["mcpServers"], ifPresent: true },
      { path: CONFIG, at: ["mcp", "servers"] },
    ],
    stdio: STDIO,
    http: { type: "http", ...REMOTE },
    active: DOLLAR_BRACES,
  },
  unsupported: {
    agents: "ZCode reads subagents only at user scope: pull with --global",
    hooks: "ZCode may never run a project's hooks: pull with --global",
  },
};
