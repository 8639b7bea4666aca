import type { Profile } from "../profile.ts";
import { DROID_HOOKS } from "./hooks/droid.ts";
import {
  COMMANDS,
  DOLLAR_BRACES,
  INSTRUCTIONS_BLOCK,
  PROJECT_INSTRUCTIONS,
  REMOTE,
  SHARED_SKILLS,
  STDIO,
  SUBAGENTS,
} from "./shared.ts";

export const droid: Profile = {
  id: "droid",
  title: "Factory Droid",
  folder: { project: ".factory", user: ["${FACTORY_HOME_OVERRIDE:-~}/.factory"] },
  detect: { programs: ["droid"], folders: ["{own}"] },
  skills: [
    { project: SHARED_SKILLS, user: "${FACTORY_HOME_OVERRIDE:-~}/.agents/skills" },
    "{own}/skills",
    { project: ".agent/skills", user: "${FACTORY_HOME_OVERRIDE:-~}/.agent/skills" },
  ],
  userOnlySkills: "frontmatter",
  commands: COMMANDS,
  agents: { ...SUBAGENTS, folder: "{own}/droids" },
  router: { channel: "hook", alsoReads: [PROJECT_INSTRUCTIONS] },
  instructions: INSTRUCTIONS_BLOCK,
  hooks: DROID_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: { type: "http", ...REMOTE },
    secrets: { headers: "${VAR}", inherited: true },
    active: DOLLAR_BRACES,
  },
  verified: {
    versions: ["0.225.2"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  pluginInstall: ["droid plugin marketplace add {dir}", "droid plugin install {name}@{name} --scope user"],
};
