import type { Json } from "../../support/json.ts";
import { isRecord } from "../../support/values.ts";
import type { Hook } from "../model.ts";

export type Fields = Readonly<Record<string, Json | undefined>>;
export type HookTrigger = Pick<Hook, "on" | "tools" | "matcher">;

/** An event in the plugin protocol's words, with the tool's name and input in the dialect's already. */
export interface Call {
  /** As the hook's author named it. */
  readonly event: string;
  readonly on: string;
  readonly fields: Fields;
  readonly mcp?: { readonly server: string; readonly tool: string };
  /** What the tool gave. */
  readonly result?: string;
}

/** What a script that was written for one harness expects, where that differs from the plugin protocol. */
export interface ScriptDialect {
  /** Its own names of events. One with no trigger exists on that harness alone. */
  readonly events?: Readonly<Record<string, HookTrigger | undefined>>;
  /** For each tool of the plugin protocol, its own names. */
  readonly tools: Readonly<Record<string, readonly string[]>>;
  /** For the keys of a file tool's input, its own. */
  readonly inputKeys?: Readonly<Record<string, string>>;
  /** The variables that name the plugin's root, and those that name the project. */
  readonly rootVariables?: readonly string[];
  readonly projectVariables?: readonly string[];
  /** A matcher has to fit the whole name. */
  readonly matchesWhole?: boolean;
  /** Plain output is not for the model. */
  readonly needsJson?: boolean;
  mcpName?(server: string, tool: string): string;
  input?(call: Call): Fields;
  /** What a tool event's matcher is tested on. Default: the tool's name. */
  subjects?(input: Fields, event: string): readonly unknown[];
  /** The fields of a reply that the plugin protocol spells otherwise, in its spelling. */
  reply?(answer: Fields, on: string): Fields;
  /** Whether an exit code other than 0 and 2 denies, too. */
  denies?(code: number, on: string, output: string): boolean;
}

export function fieldsOf(value: Json | undefined): Fields {
  return isRecord(value) ? (value as Fields) : {};
}

/** The plugin protocol's place for what belongs to one event. */
export function specific(fields: Fields): Fields {
  return { hookSpecificOutput: fields as Json };
}
