import type { HookProtocol } from "../launch/hook/protocol.ts";
import type { JsonObject } from "../support/json.ts";
import type { ConfigFile, Place, SettingCondition } from "./profile.ts";

/** How a harness is told of hooks, and how it talks to them. */
export type HookDialect = ConfigDialect | ModuleDialect;

interface AnyDialect {
  /** The harness's name for each event on which a hook can do its whole job. */
  readonly events: Readonly<Record<string, string>>;
  readonly protocol: HookProtocol;
  /** Events whose output never reaches the model. */
  readonly unheard?: readonly string[];
  /** It also runs the hooks written for the harnesses in `of`, and sets `variable` only in a hook's process. */
  readonly guest?: { readonly of: readonly string[]; readonly variable: string };
  /** Settings that turn all its hooks off. */
  readonly offWhen?: readonly SettingCondition[];
  /** Started in a subfolder, it runs none of the project's hooks but those of a personal file. */
  readonly rootOnly?: boolean;
  /** In a linked worktree, it reads the main checkout's hooks, beside or in place of the worktree's. */
  readonly readsMainCheckout?: boolean;
}

export interface ConfigDialect extends AnyDialect {
  readonly channel: "config";
  readonly files: readonly ConfigFile[];
  /** A template with `{command}`, `{event}`, `{matcher}`, `{seconds}`, `{milliseconds}` and `{name}`. */
  readonly entry: JsonObject;
  /** All events share one list. Otherwise each has its own. */
  readonly list?: boolean;
  /** `{matcher}` is a regular expression. Otherwise it is only ever names, joined by `|`. */
  readonly regex?: boolean;
  /** The events that it has for MCP calls alone. */
  readonly mcpEvents?: Readonly<Record<string, string>>;
  /** It skips an entry until this file of the user's holds its hash. */
  readonly reviewedIn?: Place;
  /** What goes with exit code 2 to give the reason `{text}`, where stderr does not. */
  readonly refusal?: JsonObject;
  /** It waits only a few seconds for an entry with no time limit, so each entry gets one. */
  readonly shortWait?: boolean;
  /** At a session's end it waits only a moment unless told otherwise, and never more than this many seconds. */
  readonly sessionEndWait?: number;
  /** On Windows it may hand the command to cmd.exe. */
  readonly cmd?: boolean;
}

export interface ModuleDialect extends AnyDialect {
  readonly channel: "plugin";
  readonly folder: Place;
  /** JavaScript that calls `runHooks(event, payload)`. */
  readonly source: string;
}
