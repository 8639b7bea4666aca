// Where a plugin declares its hooks, and the forms that it may do so in.

import type { JsonObject } from "../../support/json.ts";
import { defined, isRecord, listOf, unlessEmpty } from "../../support/values.ts";
import type { Hook } from "../model.ts";
import { cleanPath } from "../paths.ts";
import type { Handler } from "./events.ts";
import { dialectOf } from "./index.ts";
import { type Declaration, misshapen } from "./manifest.ts";

const USUAL_FILES = ["hooks/hooks.json", "hooks.json"];
/** The keys of a handler that become fields of the hook. */
const READ_KEYS = ["type", "command", "args", "bash", "env", "matcher", "timeout", "timeoutSec", "failClosed"];
const CURSOR_LOOP_LIMIT = 5;

/** Each file that declares hooks. A manifest that holds them itself comes with that value. */
export function hookSources(
  declarations: readonly Declaration[],
  has: (path: string) => boolean,
): { file: string; value?: unknown }[] {
  const declared = declarations.filter(({ fields }) => fields.hooks !== undefined);
  const given = declared.flatMap(({ file, fields }) => listOf(fields.hooks).map((value) => ({ file, value })));
  // Claude loads the usual file beside those that its manifest names; the others load only what theirs names.
  const usual = declared.every(({ file }) => file.includes(".claude-plugin/")) ? USUAL_FILES : [];
  const files = new Set([
    ...usual.filter(has).slice(0, 1),
    ...given.flatMap(({ value }) => (typeof value === "string" ? [cleanPath(value)] : [])),
  ]);
  return [...Array.from(files, (file) => ({ file })), ...given.filter(({ value }) => typeof value !== "string")];
}

export function handlersOf(file: string, document: unknown): Handler[] {
  if (!isRecord(document)) throw misshapen(file, "hooks must be a path or an object");
  if (typeof document.event === "string") {
    const { event, ...handler } = document;
    return [[event, handler]];
  }
  const {
    $schema: _schema,
    description: _description,
    version: _version,
    modules: _modules,
    hooks,
    ...bare
  } = document;
  if (Array.isArray(hooks)) return hooks.flatMap((entry) => handlersOf(file, entry));
  return Object.entries(isRecord(hooks) ? hooks : bare).flatMap(([event, groups]) =>
    listOf(groups).flatMap((group) => {
      if (!isRecord(group)) throw misshapen(file, `${event} must be a list of objects`);
      const handlers = "hooks" in group ? listOf(group.hooks) : [group];
      return handlers.map(
        (handler): Handler => [event, isRecord(handler) ? { matcher: group.matcher, ...handler } : handler],
      );
    }),
  );
}

/** What a handler says beside its command and its time limit. */
export function optionsOf(
  handler: Record<string, unknown>,
  dialect: Hook["dialect"],
): Pick<Hook, "required" | "extra"> {
  const others = Object.fromEntries(Object.entries(handler).filter(([key]) => !READ_KEYS.includes(key)));
  const loops = dialect?.harness === "cursor" && /stop$/i.test(dialect.event);
  // A dialect with events of its own has keys that would be errors in the entries that we write.
  const extra =
    dialectOf({ dialect })?.events || handler.bash !== undefined
      ? {
          shell: handler.bash !== undefined || dialect?.harness === "gemini" ? "bash" : undefined,
          loop_limit: loops ? ("loop_limit" in handler ? handler.loop_limit : CURSOR_LOOP_LIMIT) : undefined,
        }
      : others;
  const required = handler.failClosed === true || undefined;
  // Nobody waits for the answer of a hook that runs in the background.
  const awaited = required ? { ...extra, async: undefined, asyncRewake: undefined } : extra;
  return { required, extra: unlessEmpty(defined(awaited) as JsonObject) };
}
