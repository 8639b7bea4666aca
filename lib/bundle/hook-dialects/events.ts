import { defined, isRecord } from "../../support/values.ts";
import type { Hook } from "../model.ts";
import { SCRIPT_DIALECTS, SIMILAR_TOOLS, toolIn } from "./index.ts";
import type { HookTrigger, ScriptDialect } from "./model.ts";

/** An event's name and one of its handlers, as a hooks file has them. */
export type Handler = readonly [event: string, handler: unknown];

const CLAUDE_EVENTS = new Map([
  ["UserPromptSubmit", "prompt"],
  ["PreToolUse", "before-tool"],
  ["PostToolUse", "after-tool"],
]);

const kebab = (event: string): string => event.replace(/\B[A-Z]/g, "-$&").toLowerCase();

/** The harnesses whose dialect has an event that Claude's lacks. */
function ownersOf(event: string): string[] {
  return [...SCRIPT_DIALECTS].flatMap(([id, { events = {} }]) => (Object.hasOwn(events, event) ? [id] : []));
}

/** The harness that a handler was written for. Nothing stands for Claude Code. `all` are those of its file. */
export function authorOf([event, handler]: Handler, all: readonly Handler[], manifest = ""): string | undefined {
  const named = /^\.?(gemini|kimi|qwen|codex|cursor)-/.exec(manifest)?.[1];
  const owners = ownersOf(event);
  if (owners.length === 1) return owners[0];
  const inFile = all.map(([other]) => ownersOf(other)).find((ids) => ids.length === 1)?.[0];
  if (owners.length === 0) {
    if (/^[a-z]/.test(event)) return inFile ?? named;
    if (inFile === "gemini" && /^(Session(Start|End)|Notification)$/.test(event)) return inFile;
    return named === "cursor" ? undefined : named;
  }
  // Cursor and Copilot share some names.
  const has = (...keys: string[]): boolean => isRecord(handler) && keys.some((key) => key in handler);
  if (has("bash", "powershell", "timeoutSec")) return "copilot";
  if (named === "cursor" || has("loop_limit")) return "cursor";
  if (inFile && owners.includes(inFile)) return inFile;
  return /^(\.github\/plugin\/|\.plugin\/)?plugin\.json$/.test(manifest) ? "copilot" : "cursor";
}

/** When a hook runs and what it speaks, if its event is known. */
export function triggerOf(
  event: string,
  matcher: string | undefined,
  harness: string | undefined,
): (HookTrigger & Pick<Hook, "dialect">) | undefined {
  const dialect = SCRIPT_DIALECTS.get(harness ?? "");
  const usual = /^(?!Before|After)[A-Z][A-Za-z]*$/.test(event) && { on: CLAUDE_EVENTS.get(event) ?? kebab(event) };
  if (!harness || !dialect) return usual ? defined({ ...usual, matcher: matcher || undefined }) : undefined;
  const { events = {} } = dialect;
  const moment: HookTrigger | false = Object.hasOwn(events, event)
    ? (events[event] ?? { on: `${harness}-${kebab(event)}` })
    : usual;
  if (!moment) return undefined;
  const written = matcher && matcher !== "*" ? matcher : undefined;
  const isForTools = /tool|^permission/.test(moment.on);
  return defined({
    ...moment,
    matcher: written && !moment.tools ? (isForTools ? toolsMeant(written, dialect) : written) : undefined,
    dialect: defined({ harness, event, matcher: isForTools ? written : undefined }),
  });
}

/** The plugin protocol's names for a plain list of the dialect's tools. It spares a launch for other tools. */
function toolsMeant(matcher: string, dialect: ScriptDialect): string | undefined {
  const names = matcher.replace(/^\^\((?:\?:)?(.*)\)\$$/, "$1").split("|");
  const tools = [...new Set([...Object.keys(dialect.tools), ...SIMILAR_TOOLS.keys()])];
  const meant = names.map((name) => tools.filter((tool) => toolIn(dialect, tool) === name));
  return meant.every((found) => found.length > 0) ? [...new Set(meant.flat())].join("|") : undefined;
}
