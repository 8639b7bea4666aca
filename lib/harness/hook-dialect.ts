import type { HookProtocol } from "../launch/hook-protocol.ts";
import type { JsonObject } from "../support/json.ts";
import type { ConfigFile, Place } from "./profile.ts";

/** How a harness is told of hooks, and how it talks to them. */
export type HookDialect = {
  /** The harness's name for each event on which a hook can do its whole job. */
  readonly events: Readonly<Record<string, string>>;
  readonly protocol: HookProtocol;
  /** Events whose output never reaches the model. */
  readonly unheard?: readonly string[];
  /** It also runs the hooks written for the harnesses in `of`, and sets `variable` only in a hook's process. */
  readonly guest?: { readonly of: readonly string[]; readonly variable: string };
} & (
  | {
      readonly channel: "config";
      readonly files: readonly ConfigFile[];
      /** A template with `{command}`, `{event}`, `{matcher}`, `{seconds}`, `{milliseconds}` and `{name}`. */
      readonly entry: JsonObject;
      /** All events share one list. Otherwise each has its own. */
      readonly list?: boolean;
      /** It denies the action whenever a hook fails, so a hook that is not required must never seem to. */
      readonly deniesOnFailure?: boolean;
    }
  /** `source` is JavaScript that calls `runHooks(event, payload)`. */
  | { readonly channel: "plugin"; readonly folder: Place; readonly source: string }
);
