import type { Profile } from "../profile.ts";
import { KIRO_HOOKS } from "./hooks/kiro.ts";
import { DOLLAR_BRACES, PROJECT_INSTRUCTIONS, REMOTE, STDIO } from "./shared.ts";

export const kiro: Profile = {
  id: "kiro",
  title: "Kiro CLI",
  folder: { project: ".kiro", user: ["${KIRO_HOME:-~/.kiro}"] },
  detect: { programs: ["kiro-cli"], folders: ["{own}"] },
  skills: ["{own}/skills"],
  commands: { folder: "{own}/prompts", format: "markdown", fields: {} },
  agents: {
    folder: "{own}/agents",
    format: "json",
    fields: { name: "{name}", description: "{description}", model: "{model}", prompt: "{body}" },
  },
  router: { channel: "rules", folder: "{own}/steering", alsoReads: [PROJECT_INSTRUCTIONS] },
  hooks: KIRO_HOOKS,
  mcpServers: {
    files: [{ path: "{own}/settings/mcp.json", at: ["mcpServers"] }],
    stdio: STDIO,
    http: REMOTE,
    secrets: { env: "${VAR}", headers: "${VAR}" },
    active: DOLLAR_BRACES,
  },
  approvals: [
    {
      components: ["mcpServers"],
      problem: "Kiro may expand only the variables that you approve",
      fix: "List the servers' variables in kiroAgent.mcpApprovedEnvVars, in ~/.kiro/settings/cli.json.",
    },
  ],
};
