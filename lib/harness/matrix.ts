import { type Component, type Profile, SCOPES, type Tier } from "./profile.ts";
import { supportOf } from "./tiers.ts";

export const MATRIX_COMPONENTS: readonly Component[] = [
  "skills",
  "commands",
  "agents",
  "router",
  "hooks",
  "mcpServers",
];
export const MATRIX_HEADINGS = ["Skills", "Commands", "Subagents", "Router", "Hooks", "MCP"];

/** The tier at project scope, then that at user scope where it differs. */
export function matrixCell(tiers: readonly Tier[]): string {
  return [...new Set(tiers)].join(" / ");
}

/** The two tables of docs/reference/harnesses.md. */
export function matrixMarkdown(profiles: readonly Profile[]): string {
  const tiers = profiles.map((profile) => [
    `\`${profile.id}\``,
    [profile.title, profile.verified?.versions.join(", ")].filter(Boolean).join(" "),
    ...MATRIX_COMPONENTS.map((component) =>
      matrixCell(SCOPES.map((scope) => supportOf(profile, component, scope).tier)),
    ),
  ]);
  const channels = profiles.map(({ id, commands, router, hooks }) => [
    `\`${id}\``,
    commands ? "commands" : "skills",
    router?.channel ?? "none",
    hooks?.protocol.native ? "all" : Object.keys(hooks?.events ?? {}).join(", ") || "none",
  ]);
  return [
    table(["Id", "Harness", ...MATRIX_HEADINGS], tiers),
    table(["Id", "Commands arrive as", "Router channel", "Hook events"], channels),
  ].join("\n\n");
}

/** Padded as the formatter would leave it. */
function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [headings, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}
