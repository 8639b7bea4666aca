import type { Profile } from "../profile.ts";
import { MUSE_HOOKS } from "./hooks/muse.ts";
import { instructionsFile, MCP_JSON, REMOTE, SHARED_SKILLS, STDIO, SUBAGENTS } from "./shared.ts";

const SETTINGS = { path: { user: "{own}/settings.json" }, needs: { schema_version: 1 } };

export const muse: Profile = {
  id: "muse",
  title: "Muse Code",
  folder: { project: ".muse", user: ["${XDG_CONFIG_HOME:-~/.config}/muse"] },
  detect: { programs: ["muse"], folders: ["{own}"] },
  skills: [SHARED_SKILLS, { user: "{own}/skills" }, { project: ".claude/skills" }, { project: ".codex/skills" }],
  agents: { ...SUBAGENTS, folder: { project: ".agents/agents", user: "{own}/agents" } },
  router: { channel: "block", files: [instructionsFile()] },
  hooks: MUSE_HOOKS,
  mcpServers: {
    // A file with both root keys turns all MCP off, and so does one unset variable without a default.
    files: [
      { path: { project: ".mcp.json" }, at: ["mcpServers"], hides: [{ project: ".github/mcp.json" }] },
      { ...SETTINGS, at: ["mcp_servers"], ifHolds: "mcp_servers" },
      { ...SETTINGS, at: ["mcpServers"] },
    ],
    stdio: STDIO,
    http: { type: "streamable-http", ...REMOTE },
    secrets: { env: "${VAR:-}" },
    active: MCP_JSON.active,
    mayLose: ["type"],
  },
  unsupported: { router: "no rules file is known for Muse Code at user scope" },
  approvals: [
    {
      components: ["skills", "router", "hooks", "mcpServers"],
      scope: "project",
      problem: "Project files count only in a trusted workspace",
      fix: "Start `muse` in the project and trust the workspace.",
    },
  ],
  packaging: "muse",
};
