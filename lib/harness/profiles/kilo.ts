import type { Profile } from "../profile.ts";
import { OPENCODE_HOOKS } from "./hooks/opencode.ts";
import { OPENCODE_COMMANDS, OPENCODE_SUBAGENTS, PROJECT_INSTRUCTIONS, REMOTE, SHARED_SKILLS } from "./shared.ts";

export const kilo: Profile = {
  id: "kilo",
  title: "Kilo Code",
  folder: { project: ".kilo", user: ["${XDG_CONFIG_HOME:-~/.config}/kilo"] },
  detect: { programs: ["kilo"], folders: ["{own}"] },
  skills: [SHARED_SKILLS, "{own}/skills", ".kilo/skills", ".kilocode/skills", ".claude/skills"],
  skillShell: true,
  commands: OPENCODE_COMMANDS,
  agents: OPENCODE_SUBAGENTS,
  router: { channel: "rules", folder: ".kilo/rules", alsoReads: [PROJECT_INSTRUCTIONS] },
  hooks: { ...OPENCODE_HOOKS, readsMainCheckout: true },
  mcpServers: {
    files: [
      { path: { project: "kilo.json" }, at: ["mcp"], ifPresent: true },
      { path: { project: "kilo.jsonc" }, at: ["mcp"], ifPresent: true },
      { path: "{own}/kilo.json", at: ["mcp"], ifPresent: true },
      { path: "{own}/kilo.jsonc", at: ["mcp"] },
    ],
    stdio: { type: "local", command: "{argv}", environment: "{env}" },
    http: { type: "remote", ...REMOTE },
    sse: { type: "remote", ...REMOTE },
    // One reference in a project's file can make Kilo ignore the whole file.
    secrets: { headers: "{env:VAR}", inherited: true, scope: "user" },
    active: String.raw`\{(env|file):`,
  },
  verified: {
    versions: ["7.7.9"],
    project: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
    user: ["skills", "commands", "agents", "router", "instructions", "bindings", "hooks", "mcpServers"],
  },
};
