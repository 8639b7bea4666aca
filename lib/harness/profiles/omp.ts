import type { Profile } from "../profile.ts";
import { OMP_HOOKS } from "./hooks/pi.ts";
import { COMMANDS, DOLLAR_BRACES, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS, STDIO, SUBAGENTS } from "./shared.ts";

export const omp: Profile = {
  id: "omp",
  title: "oh-my-pi",
  folder: { project: ".omp", user: ["${PI_CODING_AGENT_DIR:-~/.omp/agent}"] },
  detect: { programs: ["omp"], folders: [".omp"] },
  skills: [SHARED_SKILLS, "{own}/skills", ".agent/skills", { project: ".claude/skills" }, { project: ".codex/skills" }],
  userOnlySkills: "frontmatter",
  commands: { ...COMMANDS, positional: true },
  agents: SUBAGENTS,
  router: {
    channel: "rules",
    folder: "{own}/rules",
    frontmatter: { alwaysApply: true },
    alsoReads: [PROJECT_INSTRUCTIONS],
  },
  // It looks for extensions and commands with git's ignore rules on.
  ignoreFile: ".omp/.ignore",
  hooks: OMP_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: { type: "http", ...REMOTE },
    sse: { type: "sse", ...REMOTE },
    secrets: { env: "${VAR:-}", headers: "${VAR}", url: "${VAR}", defaults: true },
    // A value that is the bare name of a variable is replaced too.
    active: `^!|${DOLLAR_BRACES}|^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$`,
  },
  verified: {
    versions: ["18.2.3"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  pluginInstall: ["omp plugin marketplace add {dir}", "omp plugin install {name}@{name}"],
};
