// For a harness whose hooks are code: the profile's source, after the lines that give it `ID` and `runHooks`.
import client from "../../../embedded/launcher-client.ts?library";
import type { Context } from "../../context.ts";
import { matcherOf } from "../../launch/hook/matcher.ts";
import { isGuard, isToolEvent, timeLimit } from "../../launch/hook/protocol.ts";
import { launcherPath } from "../../launch/location.ts";
import type { ModuleDialect } from "../hook-dialect.ts";
import type { PlannedHook } from "./hook-entries.ts";
import type { PositionedHook } from "./hook-plans.ts";

/** Its matcher is in the plugin protocol's words. */
export type ModuleHook = PlannedHook & { readonly on: string; readonly seconds: number };

export function moduleHooks(hooks: readonly PositionedHook[], { protocol }: ModuleDialect): ModuleHook[] {
  return hooks.map((hook) => ({
    position: hook.position,
    on: hook.on,
    matcher: isToolEvent(hook.on) ? matcherOf(hook) : undefined,
    guards: isGuard(hook),
    seconds: timeLimit(hook, protocol),
  }));
}

/** `placeHookModule` knows the lines that declare HOOKS and LAUNCHER. */
export function hookModule(
  { protocol: { tools, mcpTools }, source }: ModuleDialect,
  id: string,
  args: readonly string[],
  hooks: readonly ModuleHook[],
  launcher: string | null = null,
): string {
  const call = JSON.stringify({ args, protocol: { tools, mcpTools } });
  return `${client}
const ID = ${JSON.stringify(id)};
const HOOKS = ${JSON.stringify(hooks, null, 2)};
const LAUNCHER = ${JSON.stringify(launcher)};
const runHooks = skilloci.connect(HOOKS, LAUNCHER, ${call});

${source}`;
}

/** A module for a user's own folder, which adds what `skilloci ARGS` prints to the context of a new session. */
export function sessionStartModule(
  dialect: ModuleDialect,
  { id, args, seconds }: { id: string; args: readonly string[]; seconds: number },
  context: Context,
): string {
  return hookModule(dialect, id, args, [{ on: "session-start", seconds }], launcherPath(context));
}
