import type { Context } from "../../context.ts";
import { canDeny, DISPATCH_SECONDS, GRACE_SECONDS } from "../../launch/hook/protocol.ts";
import { launcherPath } from "../../launch/location.ts";
import { managedEntryArgs } from "../../managed/files.ts";
import type { RoutedHook } from "../../store/hooks.ts";
import { compareText, type JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import type { ConfigDialect, HookDialect, ModuleDialect } from "../hook-dialect.ts";
import { anyOf, entriesOf, templateFor } from "./hook-entries.ts";
import { hookModule } from "./hook-module.ts";
import { launchOf } from "./launcher-words.ts";

export const DISPATCH_NAME = "skilloci-dispatch";
const MANAGED_ADVICE = "The managed hook got no answer from skilloci. Put it on PATH, then run skilloci enforce.";

/** What the projects' hooks of one event ask of the entry. It names no bundle, so a new release leaves it as it is. */
interface EventNeeds {
  readonly event: string;
  readonly matcher?: string;
  readonly guards: boolean;
  readonly seconds: number;
}

/** One entry for each event, for the user's own config file. */
export function dispatchEntries(
  harness: string,
  dialect: ConfigDialect,
  hooks: readonly Omit<RoutedHook, "position">[],
  context: Context,
): { event: string; value: JsonObject }[] {
  return needsOf(hooks, dialect).flatMap(({ event, ...hook }) => {
    const { refusal, regex, cmd } = dialect;
    const template = fillObject(templateFor(dialect, event, hook.seconds), { name: DISPATCH_NAME, event });
    const plan = { template, hooks: [hook], refusal, regex, cmd };
    const launch = { ...launchOf(`run dispatch ${harness} ${event} user`, context), onlyInProject: true };
    return entriesOf(plan, () => launch).map((value) => ({ event, value }));
  });
}

/** By event, the entries for managed settings. They serve every bundle, tool and user of a machine. */
export function managedEntries(harness: string, dialect: ConfigDialect, more: readonly string[] = []): JsonObject {
  const known = Object.entries(dialect.events).flatMap(([on, event]) =>
    event ? [{ event, guards: canDeny(on) }] : [],
  );
  const entries = needsOf([...known, ...more.map((event) => ({ event }))], dialect).map(({ event, ...hook }) => {
    const plan = { template: templateFor(dialect, event, hook.seconds), hooks: [hook], refusal: dialect.refusal };
    return [event, entriesOf(plan, () => ({ ...launchOf(managedEntryArgs(harness, event)), advice: MANAGED_ADVICE }))];
  });
  return Object.fromEntries(entries);
}

/** As a module, for the user's own folder. */
export function dispatchModule(
  harness: string,
  dialect: ModuleDialect,
  hooks: readonly RoutedHook[],
  context: Context,
): string {
  const events = needsOf(hooks, dialect).map(({ event, ...hook }) => ({ on: event, ...hook }));
  return hookModule(
    dialect,
    DISPATCH_NAME,
    ["run", "dispatch", harness, "{event}", "user"],
    events,
    launcherPath(context),
  );
}

function needsOf(hooks: readonly Omit<RoutedHook, "position">[], { protocol }: HookDialect): EventNeeds[] {
  const seconds = Math.min(DISPATCH_SECONDS, protocol.longestWait ?? Infinity) - GRACE_SECONDS;
  const sorted = hooks.toSorted((a, b) => compareText(`${a.event} ${a.matcher}`, `${b.event} ${b.matcher}`));
  return [...new Set(sorted.map(({ event }) => event))].map((event) => {
    const ofEvent = sorted.filter((hook) => hook.event === event);
    return { event, matcher: anyOf(ofEvent), guards: ofEvent.some(({ guards }) => guards), seconds };
  });
}
