import { TREES } from "../locations.ts";
import type { ConfigFile, PromptDialect, RouterChannel, ServerDialect, ToolLimits } from "../profile.ts";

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
  fields: { description: "{description}", "argument-hint": "{argumentHint}", "disable-model-invocation": "{userOnly}" },
};

export const SUBAGENTS: PromptDialect = {
  folder: "{own}/agents",
  format: "markdown",
  fields: { name: "{name}", description: "{description}", model: "{model}" },
};

/** Subagents with a list of tools, given the harness's names for Claude Code's. */
export function limitedSubagents(tools: ToolLimits["tools"]): PromptDialect {
  return { ...SUBAGENTS, fields: { ...SUBAGENTS.fields, tools: "{tools}" }, limits: { tools } };
}

/** OpenCode's dialects, which Kilo Code shares. */
export const OPENCODE_COMMANDS: PromptDialect = {
  ...COMMANDS,
  fields: { description: "{description}", model: "{model}" },
  positional: true,
  shell: "!`COMMAND`",
  // It runs these in the middle of a word too.
  openers: ["!`"],
};

export const OPENCODE_SUBAGENTS: PromptDialect = {
  ...SUBAGENTS,
  fields: { description: "{description}", mode: "subagent", model: "{model}", permission: "{denied}" },
  // Only denials: an `allow` here would win over the user's own `ask`.
  limits: {
    tools: {
      ...{ Read: ["read"], Grep: ["grep"], Glob: ["glob", "list"], Write: ["edit"], Edit: ["edit"], Bash: ["bash"] },
      ...{
        WebFetch: ["webfetch"],
        WebSearch: ["websearch"],
        Agent: ["task"],
        Skill: ["skill"],
        TodoWrite: ["todowrite"],
      },
    },
    // An MCP tool is called SERVER_TOOL. Two built-in permissions have that form too.
    denies: {
      servers: { "*_*": "deny", doom_loop: "ask", external_directory: { "*": "ask", [`*/${TREES}/*`]: "allow" } },
    },
  },
};

export const STDIO = { command: "{command}", args: "{args}", env: "{env}" } as const;
export const REMOTE = { url: "{url}", headers: "{headers}" } as const;
/** Gemini CLI's options of a server, which Qwen Code shares. */
export const GEMINI_OPTIONS = {
  includeTools: "{includedTools}",
  excludeTools: "{excludedTools}",
  timeout: "{toolMilliseconds}",
};
export const GEMINI_REMOTE_OPTIONS = {
  ...GEMINI_OPTIONS,
  oauth: { clientId: "{clientId}", clientSecret: "{clientSecret}", scopes: "{scopes}", redirectUri: "{redirectUri}" },
};
const OAUTH = { oauth: { clientId: "{clientId}", callbackPort: "{callbackPort}", scopes: "{scopeLine}" } };
export const DOLLAR_BRACES = String.raw`\$\{`;
export const DOLLAR_NAME = String.raw`\$[\w{]`;

/** Several harnesses read a project's .mcp.json, so an entry there has to be right and inert for them all. */
export const MCP_JSON: Omit<ServerDialect, "files"> = {
  stdio: STDIO,
  http: { type: "http", ...REMOTE, ...OAUTH },
  sse: { type: "sse", ...REMOTE, ...OAUTH },
  secrets: { env: "${VAR:-}", headers: "${VAR}", url: "${VAR}", defaults: true },
  active: `^!|${DOLLAR_NAME}`,
  keeps: ["oauth", "timeout", "alwaysLoad"],
};
