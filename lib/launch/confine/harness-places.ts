// The harnesses' config and logins. The launcher cannot afford to load the profiles, so a test holds this list to them.
import type { Context } from "../../context.ts";
import { below } from "./paths.ts";
import { configFolder, pathsIn } from "./places.ts";

const FOLDERS = `.agent .agents .amp .codex .copilot .cursor .factory .gemini .grok .junie .kilo .kilocode .kimi-code .kiro
  .muse .omp .opencode .pi .qwen .roo .vibe .zcode`;
const FOLDERS_IN_CONFIG = "agents amp kilo muse opencode";
const NAMING_FOLDERS = `CODEX_HOME COPILOT_HOME GROK_HOME JUNIE_HOME KIMI_CODE_HOME KIRO_HOME OPENCODE_CONFIG_DIR
  PI_CODING_AGENT_DIR QWEN_HOME VIBE_HOME`;
const IN_PROJECT = `.mcp.json opencode.json opencode.jsonc kilo.json kilo.jsonc .vscode/mcp.json .github/mcp.json
  .github/lsp.json .github/hooks .github/copilot .github/skills .github/agents`;
/** Many hooks keep their state in this harness's folder, so only its config is closed. */
const IN_CLAUDE =
  "settings.json settings.local.json hooks plugins skills commands agents workflows rules output-styles";

/** What is config in a harness's folder. */
export const HARNESS_CONFIG =
  /\/([\w.-]*(settings|config|hooks|mcp|lsp|opencode|kilo|trust)[\w.-]*\.(jsonc?|toml|ya?ml)|package\.json|\.env)$|\/(hooks|plugins?|extensions|skills|skilloci|commands?|agents?|droids|prompts|rules|workflows|tools?|policies|bin|node_modules|packages|shell_snapshots)(\/|$)/i;
/** In other projects than the session's, which are known only by a pattern. */
export const ELSEWHERE = [".claude/settings*.json", ".mcp.json", ".codex/*", ".gemini/settings.json"];
export const HARNESS_RUNS = /\/(\.claude\/settings[^/]*\.json|\.mcp\.json|\.codex\/[^/]+|\.gemini\/settings\.json)$/;

export interface HarnessPlaces {
  readonly logins: readonly string[];
  readonly config: readonly string[];
  /** In these, whatever `HARNESS_CONFIG` matches is config. */
  readonly folders: readonly string[];
}

export function harnessPlaces(projects: readonly string[], context: Context): HarnessPlaces {
  const { home, env } = context;
  const claude = env.CLAUDE_CONFIG_DIR || `${home}/.claude`;
  const gemini = `${env.GEMINI_CLI_HOME || home}/.gemini`;
  return {
    logins: [
      `${claude}/.credentials.json`,
      `${env.CODEX_HOME || `${home}/.codex`}/auth.json`,
      ...below(gemini, "oauth_creds.json mcp-oauth-tokens.json .env"),
      ...below(home, ".qwen/oauth_creds.json .pi/agent/auth.json .factory/auth.json .copilot/config.json"),
      ...below(env.XDG_DATA_HOME || `${home}/.local/share`, "opencode/auth.json kilo/auth.json amp/secrets.json"),
    ],
    config: [
      ...below(claude, `${IN_CLAUDE} shell-snapshots local`),
      `${env.CLAUDE_CONFIG_DIR || home}/.claude.json`,
      ...pathsIn("AMP_SETTINGS_FILE", context),
      ...projects.flatMap((project) => [...below(project, IN_PROJECT), ...below(`${project}/.claude`, IN_CLAUDE)]),
    ],
    folders: [
      ...[home, ...projects].flatMap((folder) => below(folder, FOLDERS)),
      ...below(configFolder(context), FOLDERS_IN_CONFIG),
      ...pathsIn(NAMING_FOLDERS, context),
      ...[gemini, `${env.FACTORY_HOME_OVERRIDE || home}/.factory`],
    ],
  };
}
