import type { PinnedServer } from "../../bundle/pins/match.ts";
import { limitsTools, toolFilterOf } from "../../bundle/server-options.ts";
import { isAsRecorded, isSameText, type LocalTexts, TOOL_FIELDS } from "../../bundle/surface/tool.ts";
import { hasLookalike } from "../../mcp/lines.ts";
import type { ToolGuard } from "../../mcp/relay.ts";
import { isRecord } from "../../support/values.ts";
import type { Denial } from "../confine/denials.ts";

const REASONS = {
  excluded: "its author excluded",
  unknown: "is not in its signed record",
  changed: "differs from its signed record",
};
type Reason = keyof typeof REASONS;
const MAX_NAME = 80;

/** Undefined where there is nothing to check. */
export function toolGuard(
  { server, surface }: Pick<PinnedServer, "server" | "surface">,
  local: () => LocalTexts,
  note: (withheld: Pick<Denial, "kind" | "target">) => void,
): ToolGuard | undefined {
  if (!surface && !limitsTools(server)) return undefined;
  const { included, excluded } = toolFilterOf(server);
  const entries = surface?.tools.entries ?? [];
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const entryOf = (name: string) =>
    byName.get(name) ?? entries.find((entry) => entry.name?.includes("${") && isSameText(entry.name, name, local()));
  /** Those that differed when they were last listed. */
  const changed = new Set<unknown>();

  const reasonFor = (name: unknown): Reason | undefined => {
    if (typeof name !== "string") return "unknown";
    if (excluded.includes(name) || (included && !included.includes(name))) return "excluded";
    if (surface && !entryOf(name)) return "unknown";
    return changed.has(name) ? "changed" : undefined;
  };
  const withhold = (name: unknown): Reason | undefined => {
    const reason = reasonFor(name);
    // The name is the server's own text, and an agent may read the report.
    const shown = typeof name === "string" ? name.slice(0, MAX_NAME).replace(/[^\w./-]/g, "?") : "with no name";
    if (reason)
      note({
        kind: reason === "excluded" ? "excluded" : "tool",
        target: `offer the tool ${shown}, which ${REASONS[reason]}`,
      });
    return reason;
  };
  const nameOf = (tool: unknown): unknown => (isRecord(tool) ? tool.name : undefined);
  const differs = (tool: unknown): boolean => {
    if (!isRecord(tool) || typeof tool.name !== "string") return false;
    const entry = entryOf(tool.name);
    return entry ? hasLookalike(tool, TOOL_FIELDS) || !isAsRecorded(tool, entry, local) : false;
  };

  return {
    shown(tools) {
      for (const tool of tools) changed.delete(nameOf(tool));
      for (const tool of tools.filter(differs)) changed.add(nameOf(tool));
      return tools.filter((tool) => !withhold(nameOf(tool)));
    },
    refusal(name) {
      const reason = withhold(name);
      return reason && `skilloci withholds this tool, which ${REASONS[reason]}. \`skilloci doctor\` says more.`;
    },
    onUnreadable: () => note({ kind: "line", target: "send a line that is not JSON-RPC and could hide a tool" }),
  };
}
