import type { Place } from "../profile.ts";

/** A place that skilloci only reads, to say what else a harness loads. */
export interface OtherParts {
  readonly kind: "hook" | "server" | "plugin";
  readonly path: Place;
  /** The table whose keys are the names; `*` is any key. Without it, `path` is a folder that holds one for each. */
  readonly at?: readonly string[];
}

const EXTENSIONS: OtherParts = { kind: "plugin", path: "{own}/extensions" };
const INSTALLED_PLUGINS: OtherParts = { kind: "plugin", path: { user: "{own}/installed-plugins" } };

/** By harness. */
export const OTHER_PARTS: Readonly<Record<string, readonly OtherParts[]>> = {
  claude: [
    { kind: "plugin", path: "{own}/settings.json", at: ["enabledPlugins"] },
    { kind: "plugin", path: { project: "{own}/settings.local.json" }, at: ["enabledPlugins"] },
    { kind: "plugin", path: { user: "{own}/plugins/installed_plugins.json" }, at: ["plugins"] },
    // Where `claude mcp add` writes by default.
    { kind: "server", path: { user: "${CLAUDE_CONFIG_DIR:-~}/.claude.json" }, at: ["projects", "*", "mcpServers"] },
  ],
  codex: [{ kind: "plugin", path: "{own}/config.toml", at: ["plugins"] }],
  copilot: [INSTALLED_PLUGINS, { kind: "hook", path: "{own}/hooks" }],
  gemini: [EXTENSIONS],
  grok: [INSTALLED_PLUGINS],
  qwen: [EXTENSIONS],
};
