import type { Hook } from "../../bundle/model.ts";
import type { Json, JsonObject } from "../../support/json.ts";
import { isRecord } from "../../support/values.ts";

/** How a harness talks to a hook, where that differs from the plugin protocol that a bundle's scripts speak. */
export interface HookProtocol {
  /** It speaks the plugin protocol itself, so nothing is translated. */
  readonly native?: boolean;
  /** The dialect that it speaks. A hook that was written in it gets the events, and replies, untranslated. */
  readonly dialect?: string;
  /** For each tool of the plugin protocol, the harness's own names. */
  readonly tools?: Readonly<Record<string, readonly string[]>>;
  /** A regular expression for the names of MCP tools. Its two groups are the server and the tool. */
  readonly mcpTools?: string;
  /** The reply that adds `{text}` to the context of `{event}`. Default: the text alone. */
  readonly context?: JsonObject;
  /** By event, the reply that denies with the reason `{text}`. Default: exit code 2 and the reason on stderr. */
  readonly deny?: Readonly<Record<string, JsonObject>>;
  /** The reply that asks the user about a tool call, with the reason `{text}`. Default: a denial. */
  readonly ask?: JsonObject;
  /** The reply that runs the tool with `{input}` instead. */
  readonly update?: JsonObject;
  /** The reply that gives the model `{text}` in place of a tool's result. */
  readonly replace?: JsonObject;
  /** The reply that ends the agent's turn, with the reason `{text}`. */
  readonly halt?: JsonObject;
  /** The reply that shows the user `{text}`. Default: stderr alone. */
  readonly warn?: JsonObject;
  /** It reads stderr as the reply when stdout is empty, so it gets `{}`. */
  readonly needsReply?: boolean;
  /** The most seconds that it can be made to wait for a hook. */
  readonly longestWait?: number;
}

/** The adapter's file that a config entry names, so that the launcher loads no profile. */
export interface StoredProtocol extends HookProtocol {
  readonly harness: string;
  readonly events: Readonly<Record<string, string>>;
  /** The `ENTRY_VERSION` of the skilloci that wrote the entry. */
  readonly version?: number;
  /** The bundle's config names the dialect of each hook, so its files need not be searched for them. */
  readonly dialectsSigned?: boolean;
  readonly flat?: FlatNames;
  /** The caller is a module of ours, which takes the verdict as it is. */
  readonly module?: boolean;
}

/** For a bundle with servers that is not installed as a plugin. */
export interface FlatNames {
  /** The installed name of each `plugin:name`. */
  readonly parts?: Readonly<Record<string, string>>;
  /** The plugin's name, by the origin of its hooks. `.` is the bundle's own. */
  readonly plugins: Readonly<Record<string, string>>;
  readonly servers: readonly string[];
  /** A server's native spelling, where that is not its name. */
  readonly spellings?: Readonly<Record<string, string>>;
}

export type Payload = Readonly<Record<string, Json | undefined>>;

/** The replies of the plugin protocol, which several harnesses have taken over. */
export const PLUGIN_REPLIES = {
  context: { hookSpecificOutput: { hookEventName: "{event}", additionalContext: "{text}" } },
  ask: {
    hookSpecificOutput: { hookEventName: "{event}", permissionDecision: "ask", permissionDecisionReason: "{text}" },
  },
  update: { hookSpecificOutput: { hookEventName: "{event}", updatedInput: "{input}" } },
  halt: { continue: false, stopReason: "{text}" },
  warn: { systemMessage: "{text}" },
} as const;

export const PERMISSION_DENIAL = {
  hookSpecificOutput: { hookEventName: "{event}", decision: { behavior: "deny", message: "{text}" } },
} as const;

/** A harness lets the action through when it gives up on a hook, so it is told to wait this much longer than we do. */
export const GRACE_SECONDS = 10;
/** How long a dispatch entry tells the harness to wait. It cannot depend on any one hook. */
export const DISPATCH_SECONDS = 600;
/** Raise it when entries give the launcher more time than those before did. */
export const ENTRY_VERSION = 2;
/** No harness waits less for an entry that sets no time limit. */
const SHORTEST_WAIT_SECONDS = 5;
const REQUIRED_SECONDS = 20;
const OPTIONAL_SECONDS = 590;
const DAY_SECONDS = 86_400;

const RENAMED_EVENTS = new Map([
  ["prompt", "UserPromptSubmit"],
  ["before-tool", "PreToolUse"],
  ["after-tool", "PostToolUse"],
]);

export function pluginEventName(event: string): string {
  return RENAMED_EVENTS.get(event) ?? event.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function isToolEvent(event: string): boolean {
  return event === "before-tool" || event === "after-tool";
}

/** Only these events have an action to deny. Denying `stop` would keep the agent going for ever. */
export function canDeny(event: string): boolean {
  return event === "before-tool" || event === "prompt";
}

/** A guard denies the action whenever it fails. */
export function isGuard({ required, on }: Pick<Hook, "required" | "on">): boolean {
  return required === true && canDeny(on);
}

/** In seconds. */
export function timeLimit(hook: Hook, { longestWait = DAY_SECONDS }: HookProtocol): number {
  return Math.min(hook.timeout ?? (isGuard(hook) ? REQUIRED_SECONDS : OPTIONAL_SECONDS), longestWait - GRACE_SECONDS);
}

/** How long the harness is sure to wait, in seconds. An outdated entry does not say, so a guard assumes the shortest wait. */
export function harnessWait(hook: Hook, protocol: StoredProtocol): number {
  const limit = timeLimit(hook, protocol);
  const isUnsure = isGuard(hook) && protocol.version !== ENTRY_VERSION;
  return isUnsure ? Math.min(limit, SHORTEST_WAIT_SECONDS) : limit + GRACE_SECONDS;
}

export function parseObject(text: string): Payload | undefined {
  try {
    return asObject(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}

export function asObject(value: Json | undefined): Payload | undefined {
  return isRecord(value) ? (value as Payload) : undefined;
}
