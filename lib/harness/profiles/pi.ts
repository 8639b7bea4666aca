import ROUTER from "../../../embedded/pi-router.ts?module";
import type { Profile } from "../profile.ts";
import { PI_HOOKS } from "./hooks/pi.ts";
import { COMMANDS, DOLLAR_NAME, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS, STDIO } from "./shared.ts";

export const pi: Profile = {
  id: "pi",
  title: "pi",
  folder: { project: ".pi", user: ["${PI_CODING_AGENT_DIR:-~/.pi/agent}"] },
  detect: { programs: ["pi"], folders: [".pi/agent"], variables: ["PI_CODING_AGENT"] },
  skills: [SHARED_SKILLS, "{own}/skills"],
  userOnlySkills: "frontmatter",
  commands: { ...COMMANDS, folder: "{own}/prompts", positional: true },
  router: { channel: "plugin", folder: "{own}/extensions", source: ROUTER, alsoReads: [PROJECT_INSTRUCTIONS] },
  hooks: PI_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: { type: "http", ...REMOTE },
    secrets: { headers: "${VAR}", inherited: true },
    active: `^!|${DOLLAR_NAME}|\\$[$!]`,
  },
  unsupported: { agents: "pi has no subagents" },
  approvals: [
    {
      components: ["skills", "commands", "router", "hooks", "mcpServers"],
      scope: "project",
      problem: "This folder is not trusted yet",
      fix: "Start `pi` at the project's root and trust the folder.",
      records: [{ file: { user: "{own}/trust.json" }, at: ["{folder}"] }],
    },
  ],
  verified: {
    versions: ["1.10.0"],
    project: ["skills", "commands", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "pi",
};
