import type { Profile } from "../profile.ts";
import { KIMI_HOOKS } from "./hooks/kimi.ts";
import { limitedSubagents, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS, STDIO } from "./shared.ts";

const OPTIONS = {
  enabledTools: "{includedTools}",
  disabledTools: "{excludedTools}",
  startupTimeoutMs: "{startupMilliseconds}",
  toolTimeoutMs: "{toolMilliseconds}",
};

export const kimi: Profile = {
  id: "kimi",
  title: "Kimi Code",
  folder: { project: ".kimi-code", user: ["${KIMI_CODE_HOME:-~/.kimi-code}"] },
  detect: { programs: ["kimi"], folders: ["{own}"] },
  skills: [SHARED_SKILLS, "{own}/skills"],
  userOnlySkills: "frontmatter",
  agents: limitedSubagents({
    Read: ["Read"],
    Grep: ["Grep"],
    Glob: ["Glob"],
    Write: ["Write"],
    Edit: ["Edit"],
    Bash: ["Bash"],
    WebFetch: ["FetchURL"],
    WebSearch: ["WebSearch"],
    Skill: ["Skill"],
    TodoWrite: ["TodoList"],
  }),
  router: { channel: "block", files: [{ path: "{own}/AGENTS.md" }], alsoReads: [PROJECT_INSTRUCTIONS] },
  hooks: KIMI_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp.json", at: ["mcpServers"] }],
    stdio: { ...STDIO, ...OPTIONS },
    http: { ...REMOTE, ...OPTIONS, bearerTokenEnvVar: "{bearerVariable}" },
    sse: { transport: "sse", ...REMOTE, ...OPTIONS, bearerTokenEnvVar: "{bearerVariable}" },
    secrets: { inherited: true },
  },
  approvals: [
    {
      components: ["mcpServers"],
      scope: "project",
      problem: "The project's MCP servers are skipped until the folder is trusted",
      fix: "Start `kimi` in the project and trust the folder.",
    },
  ],
  verified: {
    versions: ["2.1.0"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "kimi",
};
