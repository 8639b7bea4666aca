import type { Profile } from "../profile.ts";
import { COPILOT_HOOKS } from "./hooks/copilot.ts";
import { limitedSubagents, MCP_JSON, PROJECT_INSTRUCTIONS, SHARED_SKILLS } from "./shared.ts";

const INSTRUCTIONS = { folder: "{own}/instructions", suffix: ".instructions.md", frontmatter: { applyTo: "**" } };

export const copilot: Profile = {
  id: "copilot",
  title: "GitHub Copilot CLI",
  folder: { project: ".github", user: ["${COPILOT_HOME:-~/.copilot}"] },
  detect: { programs: ["copilot"], folders: ["{own}"], variables: ["COPILOT_CLI"] },
  skills: [
    { project: SHARED_SKILLS },
    { path: { user: SHARED_SKILLS }, unless: "COPILOT_HOME" },
    "{own}/skills",
    { project: ".claude/skills" },
  ],
  userOnlySkills: "frontmatter",
  agents: {
    ...limitedSubagents({
      Read: ["read"],
      Grep: ["search"],
      Glob: ["search"],
      Write: ["edit"],
      Edit: ["edit"],
      Bash: ["execute"],
      WebFetch: ["web"],
      WebSearch: ["web"],
      Agent: ["agent"],
    }),
    suffix: ".agent.md",
  },
  rules: { ...INSTRUCTIONS, forFiles: { applyTo: "{globLine}" } },
  languageServers: {
    files: [{ path: { project: "{own}/lsp.json", user: "{own}/lsp-config.json" }, at: ["lspServers"] }],
    entry: {
      command: "{command}",
      args: "{args}",
      env: "{env}",
      fileExtensions: "{extensionToLanguage}",
      initializationOptions: "{initialization}",
    },
  },
  // A hook's text is lost at compaction.
  router: {
    channel: "rules",
    ...INSTRUCTIONS,
    alsoReads: [PROJECT_INSTRUCTIONS, { project: "GEMINI.md" }],
  },
  hooks: COPILOT_HOOKS,
  mcpServers: {
    ...MCP_JSON,
    stdio: { ...MCP_JSON.stdio, tools: "{includedTools}" },
    http: { ...MCP_JSON.http, tools: "{includedTools}" },
    sse: { ...MCP_JSON.sse, tools: "{includedTools}" },
    files: [
      { path: { project: ".mcp.json", user: "{own}/mcp-config.json" }, at: ["mcpServers"] },
      { path: { project: "{own}/mcp.json" }, at: ["mcpServers"], ifPresent: true },
    ],
  },
  approvals: [
    {
      components: ["hooks", "mcpServers"],
      scope: "project",
      problem: "This folder is not trusted yet",
      fix: "Start `copilot` in the project and trust the folder.",
      records: [{ file: { user: "{own}/config.json" }, at: ["trustedFolders", "{folder}"] }],
    },
  ],
  verified: {
    versions: ["1.0.102"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  pluginInstall: ["copilot plugin marketplace add {dir}", "copilot plugin install {name}@{name}"],
};
