import type { Profile } from "../profile.ts";
import { GROK_HOOKS } from "./hooks/grok.ts";
import { COMMANDS, DOLLAR_NAME, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS, STDIO, SUBAGENTS } from "./shared.ts";

export const grok: Profile = {
  id: "grok",
  title: "Grok Build",
  folder: { project: ".grok", user: ["${GROK_HOME:-~/.grok}"] },
  detect: { programs: ["grok"], folders: ["{own}"] },
  skills: [SHARED_SKILLS, "{own}/skills", ".claude/skills", ".cursor/skills"],
  userOnlySkills: "frontmatter",
  commands: COMMANDS,
  agents: SUBAGENTS,
  router: { channel: "rules", folder: "{own}/rules", alsoReads: [PROJECT_INSTRUCTIONS] },
  hooks: GROK_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/config.toml", at: ["mcp_servers"] }],
    stdio: STDIO,
    http: REMOTE,
    secrets: { env: "${VAR:-}", headers: "${VAR}", url: "${VAR}", defaults: true },
    active: DOLLAR_NAME,
  },
  approvals: [
    {
      components: ["skills", "commands", "agents", "router", "hooks", "mcpServers"],
      scope: "project",
      problem: "This folder is not trusted yet",
      fix: "Run `grok --trust` in the project.",
      records: [{ file: { user: "{own}/trusted_folders.toml" }, at: ["folders", "{checkout}", "trusted"] }],
    },
  ],
  verified: {
    versions: ["1.0.41"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  pluginInstall: ["grok plugin install {dir}"],
};
