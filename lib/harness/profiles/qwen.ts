import type { Profile } from "../profile.ts";
import { QWEN_HOOKS } from "./hooks/qwen.ts";
import {
  COMMANDS,
  DOLLAR_NAME,
  GEMINI_OPTIONS,
  GEMINI_REMOTE_OPTIONS,
  limitedSubagents,
  PROJECT_INSTRUCTIONS,
  REMOTE,
  SHARED_SKILLS,
  STDIO,
} from "./shared.ts";

const SETTINGS = "{own}/settings.json";

export const qwen: Profile = {
  id: "qwen",
  title: "Qwen Code",
  folder: { project: ".qwen", user: ["${QWEN_HOME:-~/.qwen}"] },
  detect: { programs: ["qwen"], folders: ["{own}"], variables: ["QWEN_CODE"] },
  skills: [SHARED_SKILLS, "{own}/skills"],
  userOnlySkills: "frontmatter",
  access: { files: [{ path: SETTINGS, at: ["context", "includeDirectories"] }], rule: "{folder}" },
  commands: { ...COMMANDS, nested: true, arguments: "{{args}}", shell: "!{COMMAND}", openers: ["!{", "@{"] },
  agents: limitedSubagents({
    Read: ["read_file"],
    Grep: ["grep_search"],
    Glob: ["glob"],
    Write: ["write_file"],
    Edit: ["edit"],
    Bash: ["run_shell_command"],
    WebFetch: ["web_fetch"],
    Skill: ["skill"],
    TodoWrite: ["todo_write"],
  }),
  router: { channel: "hook", alsoReads: [PROJECT_INSTRUCTIONS] },
  instructions: {
    channel: "block",
    files: [{ path: { project: "QWEN.md", user: "{own}/QWEN.md" } }],
    alsoReads: [PROJECT_INSTRUCTIONS],
  },
  hooks: QWEN_HOOKS,
  mcpServers: {
    files: [{ path: SETTINGS, at: ["mcpServers"] }],
    stdio: { ...STDIO, ...GEMINI_OPTIONS },
    http: { httpUrl: "{url}", headers: "{headers}", ...GEMINI_REMOTE_OPTIONS },
    sse: { ...REMOTE, ...GEMINI_REMOTE_OPTIONS },
    keeps: ["oauth", "description"],
    secrets: { headers: "${VAR}", url: "${VAR}", inherited: true },
    active: DOLLAR_NAME,
  },
  approvals: [
    {
      components: ["mcpServers"],
      scope: "project",
      problem: "The project's MCP servers are not approved yet",
      fix: "Run `qwen mcp approve NAME` for each of the project's MCP servers.",
      records: [{ file: { user: "{own}/mcpApprovals.json" }, at: ["{project}"] }],
    },
  ],
  verified: {
    versions: ["0.24.4"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  pluginInstall: ["qwen extensions install {dir}"],
};
