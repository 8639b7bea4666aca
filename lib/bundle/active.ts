// What makes some harness start code or grant a permission, when it lies in a skill, command or subagent.
// An install and its review both read this table, so that they cannot disagree.
import type { BundleIndex, Prompt } from "./model.ts";
import { findFile } from "./paths.ts";

export type TextKind = "skills" | "commands" | "agents";

/** Frontmatter fields that start code, by what they declare. */
export const CODE_FIELDS = { hooks: "hooks", servers: "mcpServers" } as const;

/** Frontmatter fields whose tools are used without asking. Qwen Code has the second spelling. */
export const GRANT_FIELDS = ["allowed-tools", "allowedTools"] as const;

/** Claude Code ignores these in a plugin's subagent, and obeys them in a loose one. */
export const LOOSE_SUBAGENT_FIELDS = ["permissionMode", "hooks", "mcpServers"] as const;

/** Other harnesses' fields for a subagent's servers. Some of them read Claude Code's folder too. */
export const FOREIGN_SERVER_FIELDS = ["mcp-servers", "mcp_servers"] as const;

/** Codex's file in a skill. With these keys it adds servers to the user's own config, and widens its sandbox. */
export const SKILL_SETTINGS = { path: "agents/openai.yaml", fields: ["dependencies", "permissions"] } as const;

const PLUGIN_MANIFEST = /^(\.([a-z]+-)?plugin\/|\.github\/plugin\/)?plugin\.json$|^[a-z]+-extension\.json$/;

/** Paths inside a skill's folder. They ignore case, as some file systems do. */
const ACTIVE_FILES: readonly (readonly [path: RegExp, effect: string])[] = [
  [/^\.([a-z]+-)?plugin\/plugin\.json$/i, "load the folder as a plugin, with its hooks and servers"],
  [/^mcp\.json$/i, "start its servers"],
  [/(^|\/)\.[a-z]+\/skills\/[^/]+\/SKILL\.md$/i, "load it as a further skill"],
];

/** What a harness would do with this file of a skill, which is why it is not installed. */
export function effectOfSkillFile(path: string): string | undefined {
  return ACTIVE_FILES.find(([pattern]) => pattern.test(path))?.[1];
}

/** The frontmatter fields that an install takes out of a text. */
export function fieldsTakenOut(
  bundle: BundleIndex,
  kind: TextKind,
  part: Prompt,
  header: Readonly<Record<string, unknown>>,
): string[] {
  const fields = kind !== "agents" ? [CODE_FIELDS.servers] : isLoose(bundle, part) ? [] : LOOSE_SUBAGENT_FIELDS;
  // A merge key could bring in any field. The mode `plan` only takes tools away.
  return ["<<", ...fields, ...FOREIGN_SERVER_FIELDS].filter(
    (key) => key in header && !(key === "permissionMode" && header[key] === "plan"),
  );
}

/** Whether a subagent belongs to no plugin. Older artifacts do not record that, so in doubt it counts as a plugin's. */
function isLoose({ files }: BundleIndex, { loose, origin }: Prompt): boolean {
  if (loose || origin) return loose === true;
  return findFile(files, "skilloci.yaml") !== undefined && !files.some(({ path }) => PLUGIN_MANIFEST.test(path));
}
