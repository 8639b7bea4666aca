import type { Profile } from "../profile.ts";
import { CURSOR_HOOKS } from "./hooks/cursor.ts";
import { COMMANDS, DOLLAR_BRACES, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS, STDIO, SUBAGENTS } from "./shared.ts";

const RULES = { folder: { project: "{own}/rules" }, suffix: ".mdc", frontmatter: { alwaysApply: true } };

const REMOTE_SERVER = {
  ...REMOTE,
  auth: { CLIENT_ID: "{clientId}", CLIENT_SECRET: "{clientSecret}", scopes: "{scopes}" },
};

export const cursor: Profile = {
  id: "cursor",
  title: "Cursor",
  folder: { project: ".cursor", user: [".cursor"] },
  detect: { programs: ["cursor-agent"], folders: ["{own}"], variables: ["CURSOR_AGENT"] },
  skills: [SHARED_SKILLS, "{own}/skills", ".claude/skills", ".codex/skills"],
  userOnlySkills: "frontmatter",
  commands: { ...COMMANDS, fields: {} },
  agents: SUBAGENTS,
  rules: {
    ...RULES,
    inPlugins: true,
    forFiles: { description: "{description}", globs: "{globLine}", alwaysApply: false },
    onRequest: { description: "{description}", alwaysApply: false },
  },
  router: {
    channel: "rules",
    ...RULES,
    alsoReads: [PROJECT_INSTRUCTIONS],
  },
  hooks: CURSOR_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: REMOTE_SERVER,
    sse: REMOTE_SERVER,
    secrets: { env: "${env:VAR}", headers: "${env:VAR}" },
    active: DOLLAR_BRACES,
  },
  unsupported: { router: "Cursor has no rules file at user scope" },
  packaging: "cursor",
};
