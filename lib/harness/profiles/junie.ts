import type { Profile } from "../profile.ts";
import { JUNIE_HOOKS } from "./hooks/junie.ts";
import { COMMANDS, DOLLAR_BRACES, instructionsFile, REMOTE, SHARED_SKILLS, STDIO, SUBAGENTS } from "./shared.ts";

export const junie: Profile = {
  id: "junie",
  title: "Junie",
  folder: { project: ".junie", user: ["${JUNIE_HOME:-~/.junie}"] },
  detect: { programs: ["junie"], folders: ["{own}"] },
  skills: [SHARED_SKILLS, "{own}/skills"],
  commands: COMMANDS,
  agents: SUBAGENTS,
  // Junie reads only the first of these that is there.
  router: {
    channel: "block",
    files: [
      { path: { project: "{own}/AGENTS.md" }, ifPresent: true },
      instructionsFile("{own}/AGENTS.md"),
      { path: { project: "{own}/guidelines.md" }, ifPresent: true },
    ],
  },
  hooks: JUNIE_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: REMOTE,
    active: DOLLAR_BRACES,
  },
  unsupported: { hooks: "Junie reads hooks only at user scope: pull with --global" },
  approvals: [
    {
      components: ["mcpServers"],
      scope: "project",
      problem: "New or changed project servers need approval",
      fix: "Approve the project's MCP servers with /mcp in `junie`.",
    },
  ],
};
