import type { Profile } from "../profile.ts";
import { GEMINI_HOOKS } from "./hooks/gemini.ts";
import {
  DOLLAR_NAME,
  GEMINI_OPTIONS,
  GEMINI_REMOTE_OPTIONS,
  limitedSubagents,
  REMOTE,
  SHARED_SKILLS,
  STDIO,
} from "./shared.ts";

const SETTINGS = "{own}/settings.json";

export const gemini: Profile = {
  id: "gemini",
  title: "Gemini CLI",
  folder: { project: ".gemini", user: ["${GEMINI_CLI_HOME:-~}/.gemini"] },
  // The folder alone could be Antigravity's.
  detect: { programs: ["gemini"], folders: [SETTINGS], variables: ["GEMINI_CLI"] },
  skills: [{ project: SHARED_SKILLS, user: "${GEMINI_CLI_HOME:-~}/.agents/skills" }, "{own}/skills"],
  ignoreFile: ".geminiignore",
  access: { files: [{ path: SETTINGS, at: ["context", "includeDirectories"] }], rule: "{folder}" },
  commands: {
    folder: "{own}/commands",
    format: "toml",
    fields: { description: "{description}", prompt: "{body}" },
    nested: true,
    arguments: "{{args}}",
    shell: "!{COMMAND}",
    openers: ["!{", "@{"],
  },
  agents: {
    ...limitedSubagents({
      Read: ["read_file"],
      Grep: ["grep_search"],
      Glob: ["glob", "list_directory"],
      Write: ["write_file"],
      Edit: ["replace"],
      Bash: ["run_shell_command"],
      WebFetch: ["web_fetch"],
      WebSearch: ["google_web_search"],
      Skill: ["activate_skill"],
      TodoWrite: ["write_todos"],
    }),
    lowerCase: true,
  },
  // A hook's text is lost at compaction.
  router: { channel: "block", files: [{ path: { project: "GEMINI.md", user: "{own}/GEMINI.md" } }] },
  hooks: GEMINI_HOOKS,
  mcpServers: {
    files: [{ path: SETTINGS, at: ["mcpServers"] }],
    stdio: { ...STDIO, ...GEMINI_OPTIONS },
    http: { type: "http", ...REMOTE, ...GEMINI_REMOTE_OPTIONS },
    sse: { type: "sse", ...REMOTE, ...GEMINI_REMOTE_OPTIONS },
    keeps: ["oauth", "description", "authProviderType", "targetAudience", "targetServiceAccount"],
    secrets: { env: "${VAR:-}", headers: "${VAR}", url: "${VAR}", defaults: true },
    active: DOLLAR_NAME,
  },
  approvals: [
    {
      components: ["skills", "commands", "agents", "router", "hooks", "mcpServers"],
      scope: "project",
      problem: "This folder is not trusted yet",
      fix: "Start `gemini` at the project's root and trust the folder.",
      records: [
        { file: { user: "{own}/trustedFolders.json" }, at: ["{folder}"], is: ["TRUST_FOLDER", "TRUST_PARENT"] },
        { file: { user: SETTINGS }, at: ["security", "folderTrust", "enabled"], is: [false] },
      ],
    },
    {
      components: ["agents"],
      scope: "project",
      problem: "The project's subagents are hidden until they are acknowledged",
      fix: "Acknowledge the project's subagents when `gemini` asks.",
      renews: true,
      records: [{ file: { user: "{own}/acknowledgments/agents.json" }, at: ["{project}"] }],
    },
  ],
  settings: [
    {
      components: ["router", "bindings"],
      problem: "context.fileName leaves out GEMINI.md, which holds the router",
      fix: "Add GEMINI.md to context.fileName in settings.json.",
      when: [{ file: SETTINGS, at: ["context", "fileName"] }],
      unless: [
        { file: SETTINGS, at: ["context", "fileName"], is: ["GEMINI.md"] },
        { file: SETTINGS, at: ["context", "fileName", "GEMINI.md"] },
      ],
    },
  ],
  verified: {
    versions: ["0.72.0"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "gemini",
};
