import type { ConfigFile, PromptDialect, RouterChannel, ServerDialect } from "../profile.ts";

/** The folder that most harnesses read, in the project and in the home folder. */
export const SHARED_SKILLS = ".agents/skills";
export const PROJECT_INSTRUCTIONS = { project: "AGENTS.md" } as const;

const READ_WITHOUT_INSTRUCTIONS = [{ project: "CLAUDE.md" }, { project: ".junie/guidelines.md" }];

/** The project's AGENTS.md, and at user scope the file given, if any. */
export function instructionsFile(user?: string): ConfigFile {
  return { path: { ...PROJECT_INSTRUCTIONS, user }, hides: READ_WITHOUT_INSTRUCTIONS };
}

export const INSTRUCTIONS_BLOCK: RouterChannel = { channel: "block", files: [instructionsFile("{own}/AGENTS.md")] };

export const COMMANDS: PromptDialect = {
  folder: "{own}/commands",
  format: "markdown",
  fields: { description: "{description}", "argument-hint": "{argumentHint}" },
};

export const SUBAGENTS: PromptDialect = {
  folder: "{own}/agents",
  format: "markdown",
  fields: { name: "{name}", description: "{description}", model: "{model}" },
};

export const STDIO = { command: "{command}", args: "{args}", env: "{env}" } as const;
export const REMOTE = { url: "{url}", headers: "{headers}" } as const;
export const DOLLAR_BRACES = String.raw`\$\{`;
export const DOLLAR_NAME = String.raw`\$[\w{]`;

/** Several harnesses read a project's .mcp.json, so an entry there has to be right and inert for them all. */
export const MCP_JSON: Omit<ServerDialect, "files"> = {
  stdio: STDIO,
  http: { type: "http", ...REMOTE },
  sse: { type: "sse", ...REMOTE },
  secrets: { env: "${VAR:-}", headers: "${VAR}", url: "${VAR}", defaults: true },
  active: `^!|${DOLLAR_NAME}`,
  keeps: ["oauth", "timeout"],
};
