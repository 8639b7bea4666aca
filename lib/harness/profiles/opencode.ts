import type { Profile } from "../profile.ts";
import { OPENCODE_HOOKS } from "./hooks/opencode.ts";
import { OPENCODE_COMMANDS, OPENCODE_SUBAGENTS, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS } from "./shared.ts";

const CONFIGS = [
  { path: { project: "opencode.jsonc", user: "{own}/opencode.jsonc" }, ifPresent: true },
  { path: { project: "opencode.json", user: "{own}/opencode.json" } },
];

const REMOTE_SERVER = {
  type: "remote",
  ...REMOTE,
  enabled: "{enabled}",
  oauth: { clientId: "{clientId}", clientSecret: "{clientSecret}", scope: "{scopeLine}" },
};

export const opencode: Profile = {
  id: "opencode",
  title: "OpenCode",
  folder: { project: ".opencode", user: ["${OPENCODE_CONFIG_DIR}", "${XDG_CONFIG_HOME:-~/.config}/opencode"] },
  detect: { programs: ["opencode"], folders: ["{own}"], variables: ["OPENCODE"] },
  skills: [SHARED_SKILLS, "{own}/skills", ".claude/skills"],
  skillShell: true,
  access: {
    files: CONFIGS.map((config) => ({ ...config, at: ["permission", "external_directory"] })),
    rule: "{folder}/*",
    value: "allow",
  },
  commands: { ...OPENCODE_COMMANDS, nested: true, separator: "/" },
  agents: OPENCODE_SUBAGENTS,
  languageServers: {
    files: CONFIGS.map((config) => ({ ...config, at: ["lsp"] })),
    entry: { command: "{argv}", extensions: "{extensions}", env: "{env}", initialization: "{initialization}" },
  },
  // It needs no code, and version 1 downloads a package as soon as there is a plugin.
  router: {
    channel: "rules",
    folder: "{own}/instructions",
    listedIn: CONFIGS.map((config) => ({ ...config, at: ["instructions"] })),
    alsoReads: [PROJECT_INSTRUCTIONS],
  },
  hooks: OPENCODE_HOOKS,
  mcpServers: {
    files: CONFIGS.map((config) => ({ ...config, at: ["mcp"] })),
    stdio: { type: "local", command: "{argv}", environment: "{env}", enabled: "{enabled}" },
    http: REMOTE_SERVER,
    sse: REMOTE_SERVER,
    keeps: ["oauth"],
    secrets: { env: "{env:VAR}", headers: "{env:VAR}", url: "{env:VAR}" },
    active: String.raw`\{(env|file):`,
  },
  verified: {
    versions: ["1.19.5", "2.2.5"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
  packaging: "opencode",
};
