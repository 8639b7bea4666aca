import type { Context } from "../../context.ts";
import { listedNames, matches } from "../../launch/hook/matcher.ts";
import { GRACE_SECONDS, pluginEventName } from "../../launch/hook/protocol.ts";
import type { JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import type { ConfigDialect } from "../hook-dialect.ts";
import { type HookLine, hookLine } from "./hook-line.ts";
import { launchOf } from "./launcher-words.ts";

export type PlannedHook = {
  /** Among the bundle's hooks. The router has none. */
  readonly position?: number;
  /** In the harness's words. Default: every call. */
  readonly matcher?: string;
  readonly guards?: boolean;
  /** The launcher's limit, where the harness has to be told of it. */
  readonly seconds?: number;
};

/** Hooks of one event that one launcher can run. Which of them are wanted is known only at the install. */
export type HookPlan = {
  /** The dialect's entry, with the slots that depend on the hooks still open. */
  readonly template: JsonObject;
  readonly hooks: readonly PlannedHook[];
  /** Further keys of a lone hook's handler. */
  readonly keys?: JsonObject;
  /** Takes the place of the handler that starts the launcher. */
  readonly handler?: JsonObject;
  readonly refusal?: JsonObject;
  readonly regex?: boolean;
  readonly cmd?: boolean;
};

/** Gives the launcher's command line for the hooks at these positions. */
export type LauncherCommandFor = (positions: string) => Omit<HookLine, "guards" | "refusal" | "cmd">;

/** The dialect's entry for an event. At a session's end it has a time limit, or the launcher's start would use up the hook's. */
export function templateFor({ entry, events, sessionEndWait }: ConfigDialect, event: string, timeout = 0): JsonObject {
  if (!sessionEndWait || event !== (events["session-end"] ?? pluginEventName("session-end"))) return entry;
  const seconds = Math.min(Math.ceil(timeout) + GRACE_SECONDS, sessionEndWait);
  return fillObject(entry, { seconds, milliseconds: seconds * 1000 });
}

/** No tool matches two of the entries. */
export function entriesOf(plan: HookPlan, launch: LauncherCommandFor): JsonObject[] {
  return split(plan.hooks).map(({ hooks, matcher }) => {
    const positions = hooks.map(({ position }) => position).join("_");
    const limits = hooks.flatMap(({ seconds }) => seconds ?? []);
    const seconds = limits.length > 0 ? Math.ceil(Math.max(...limits)) + GRACE_SECONDS : undefined;
    const entry = fillObject(plan.template, {
      command: hookLine({
        ...launch(positions),
        guards: hooks.some(({ guards }) => guards),
        refusal: plan.refusal,
        cmd: plan.cmd,
      }),
      matcher: plan.regex && matcher ? asPattern(matcher) : matcher,
      seconds,
      milliseconds: seconds && seconds * 1000,
    });
    if (!Array.isArray(entry.hooks)) return entry;
    return { ...entry, hooks: entry.hooks.map((handler: JsonObject) => plan.handler ?? { ...plan.keys, ...handler }) };
  });
}

/** An entry for a user's own file, which starts `skilloci ARGS` and never fails the harness. */
export function sessionStartEntry(
  dialect: ConfigDialect,
  { name, args, seconds }: { name: string; args: readonly string[]; seconds?: number },
  context: Context,
): JsonObject {
  const template = fillObject(dialect.entry, { name, event: dialect.events["session-start"] });
  const plan = { template, hooks: [{ seconds }], cmd: dialect.cmd };
  return entriesOf(plan, () => launchOf(args.join(" "), context))[0] ?? {};
}

/** Tools that no guard watches get an entry of their own, so that a missing launcher does not deny them. */
function split(hooks: readonly PlannedHook[]): { hooks: readonly PlannedHook[]; matcher?: string }[] {
  const [guards, others] = [hooks.filter(({ guards }) => guards), hooks.filter(({ guards }) => !guards)];
  const listed = others.length > 0 ? listedNames(anyOf(others)) : undefined;
  if (guards.length === 0 || !listed) return hooks.length > 0 ? [{ hooks, matcher: anyOf(hooks) }] : [];
  const matcher = anyOf(guards);
  const rest = listed.filter((name) => !matches(matcher, name));
  const alongside = hooks.filter(
    (hook) => hook.guards || listedNames(hook.matcher)?.some((name) => !rest.includes(name)),
  );
  return [{ hooks: alongside, matcher }, ...(rest.length > 0 ? [{ hooks: others, matcher: rest.join("|") }] : [])];
}

export function anyOf(hooks: readonly Pick<PlannedHook, "matcher">[]): string | undefined {
  const matchers = [...new Set(hooks.map(({ matcher }) => matcher))];
  if (matchers.length === 1 || matchers.includes(undefined)) return matchers.length === 1 ? matchers[0] : undefined;
  const names = [...new Set(matchers.flatMap((matcher) => listedNames(matcher) ?? []))].join("|");
  const patterns = matchers.filter((matcher) => !listedNames(matcher));
  return patterns.length === 0 ? names : [...(names ? [asPattern(names)] : []), ...patterns].join("|");
}

function asPattern(matcher: string): string {
  const names = listedNames(matcher);
  return names ? `^(${names.join("|")})$` : matcher;
}
