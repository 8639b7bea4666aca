import type { Profile } from "../profile.ts";
import { CLAUDE_HOOKS } from "./hooks/claude.ts";
import { MCP_JSON, PROJECT_INSTRUCTIONS } from "./shared.ts";

const STATE = { user: "${CLAUDE_CONFIG_DIR:-~}/.claude.json" };
const LOCAL_SETTINGS = { project: "{own}/settings.local.json" };

export const claude: Profile = {
  id: "claude",
  title: "Claude Code",
  folder: { project: ".claude", user: ["${CLAUDE_CONFIG_DIR:-~/.claude}"] },
  detect: { programs: ["claude"], folders: ["{own}"], variables: ["CLAUDECODE"] },
  skills: ["{own}/skills"],
  skillVariable: "${CLAUDE_SKILL_DIR}",
  userOnlySkills: "frontmatter",
  access: {
    files: [{ path: { ...LOCAL_SETTINGS, user: "{own}/settings.json" }, at: ["permissions", "allow"] }],
    rule: "Read(/{pattern}/**)",
    fromSubfolders: true,
  },
  commands: { folder: "{own}/commands", format: "source", nested: true },
  agents: { folder: "{own}/agents", format: "source" },
  workflows: { folder: "{own}/workflows" },
  outputStyles: { folder: "{own}/output-styles" },
  rules: { folder: "{own}/rules", forFiles: { paths: "{globs}" } },
  languageServers: { folder: "{own}/skills", manifest: ".claude-plugin/plugin.json" },
  router: { channel: "hook", limit: 10_000, mayRead: [PROJECT_INSTRUCTIONS] },
  instructions: {
    channel: "rules",
    folder: "{own}/rules",
    mayRead: [PROJECT_INSTRUCTIONS],
    prefers: ["CLAUDE.md", "CLAUDE.local.md", "{own}/CLAUDE.md"].map((project) => ({ project })),
  },
  hooks: CLAUDE_HOOKS,
  mcpServers: {
    ...MCP_JSON,
    files: [{ path: { project: ".mcp.json", ...STATE }, at: ["mcpServers"], hides: [{ project: ".github/mcp.json" }] }],
  },
  approvals: [
    {
      components: ["router", "bindings", "hooks", "mcpServers"],
      scope: "project",
      problem: "This folder is not trusted yet",
      fix: "Start `claude` at the project's root and trust the folder.",
      records: [{ file: STATE, at: ["projects", "{folder}", "hasTrustDialogAccepted"] }],
    },
    {
      components: ["mcpServers"],
      scope: "project",
      problem: "The project's MCP servers are not approved yet",
      fix: "Approve the project's MCP servers when `claude` asks, or with /mcp.",
      records: ["enabledMcpjsonServers", "enableAllProjectMcpServers"].flatMap((key) => [
        { file: LOCAL_SETTINGS, at: [key] },
        { file: "{own}/settings.json", at: [key] },
        { file: STATE, at: ["projects", "{project}", key] },
      ]),
    },
  ],
  settings: [
    {
      components: ["router", "bindings", "hooks"],
      problem: "disableAllHooks turns off the hooks and the router",
      fix: "Remove disableAllHooks from settings.json or settings.local.json.",
      when: [LOCAL_SETTINGS, "{own}/settings.json"].map((file) => ({ file, at: ["disableAllHooks"] })),
    },
  ],
  verified: {
    versions: ["2.1.358"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "claude",
  plugins: {
    manifest: ".claude-plugin/plugin.json",
    marketplace: ".claude-plugin/marketplace.json",
    servers: ".mcp.json",
    active: String.raw`^\.claude-plugin/|^(hooks/hooks|monitors/monitors|settings|plugin|\.mcp|\.lsp)\.json$`,
    settings: { ...LOCAL_SETTINGS, user: "{own}/settings.json" },
    otherSettings: "{own}/settings.json",
    trustedFolders: STATE,
  },
  rootVariable: "${CLAUDE_PLUGIN_ROOT}",
  qualifiesNames: true,
};
