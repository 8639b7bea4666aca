import type { Profile } from "../profile.ts";
import { CODEX_HOOKS } from "./hooks/codex.ts";
import { instructionsFile, PROJECT_INSTRUCTIONS, SHARED_SKILLS } from "./shared.ts";

const CONFIG = "{own}/config.toml";

const CODEX_OPTIONS = {
  enabled: "{enabled}",
  enabled_tools: "{includedTools}",
  disabled_tools: "{excludedTools}",
  startup_timeout_sec: "{startupSeconds}",
  tool_timeout_sec: "{toolSeconds}",
  default_tools_approval_mode: "{asksFirst}",
};

export const codex: Profile = {
  id: "codex",
  title: "Codex",
  folder: { project: ".codex", user: ["${CODEX_HOME:-~/.codex}"] },
  detect: { programs: ["codex"], folders: ["{own}"], variables: ["CODEX_THREAD_ID", "CODEX_SANDBOX"] },
  skills: [SHARED_SKILLS, "{own}/skills"],
  userOnlySkills: "policy",
  // It has no limits: a subagent gets the sandbox of its parent, and reads files only through the shell.
  agents: {
    folder: "{own}/agents",
    format: "toml",
    fields: { name: "{name}", description: "{description}", model: "{model}", developer_instructions: "{body}" },
  },
  // A resumed session still has the text.
  router: { channel: "hook", matcher: "startup|clear|compact", limit: 10_000, alsoReads: [PROJECT_INSTRUCTIONS] },
  instructions: {
    channel: "block",
    limit: 32_768,
    files: [
      // It reads this in place of AGENTS.md, so we never create it.
      { path: { project: "AGENTS.override.md", user: "{own}/AGENTS.override.md" }, ifPresent: true, wins: true },
      instructionsFile("{own}/AGENTS.md"),
    ],
  },
  hooks: CODEX_HOOKS,
  mcpServers: {
    files: [{ path: CONFIG, at: ["mcp_servers"] }],
    stdio: { command: "{command}", args: "{args}", env_vars: "{variables}", ...CODEX_OPTIONS },
    http: {
      url: "{url}",
      bearer_token_env_var: "{bearerVariable}",
      http_headers: "{headers}",
      env_http_headers: "{headerVariables}",
      ...CODEX_OPTIONS,
      scopes: "{scopes}",
      oauth: { client_id: "{clientId}", callback_port: "{callbackPort}" },
    },
    keeps: ["required", "oauth_resource", "supports_parallel_tool_calls"],
  },
  approvals: [
    {
      components: ["agents", "router", "bindings", "hooks", "mcpServers"],
      scope: "project",
      problem: "This project is not trusted yet",
      fix: "Start `codex` in the project and trust it.",
      records: [{ file: { user: CONFIG }, at: ["projects", "{project}", "trust_level"], is: ["trusted"] }],
    },
    {
      components: ["router", "bindings", "hooks"],
      problem: "Hooks are skipped until they are reviewed",
      fix: 'Start `codex` and approve the hooks under "Hooks need review".',
      renews: true,
      records: [{ file: { user: CONFIG }, at: ["hooks", "state", "{own}*", "trusted_hash"] }],
    },
  ],
  settings: [
    {
      components: ["skills"],
      problem: "Codex shows the model the names of skills without their descriptions",
      fix: "Set omit_skill_descriptions = false under [features] in Codex's config.toml.",
      unless: [{ file: CONFIG, at: ["features", "omit_skill_descriptions"], is: [false] }],
    },
  ],
  verified: {
    versions: ["0.177.3"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "codex",
  qualifiesNames: true,
};
