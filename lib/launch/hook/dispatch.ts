// Runs the hooks that the store lists for a session's project, in place of entries that the harness did not read.
import type { Context } from "../../context.ts";
import { asSkillociError, SkillociError } from "../../errors.ts";
import {
  globalRecord,
  type HookRecord,
  type HookRoute,
  type InstalledHooks,
  type RoutedHook,
  recordsAround,
} from "../../store/hooks.ts";
import { readCaller } from "./entry.ts";
import { matchedTools, matches } from "./matcher.ts";
import { readPayload } from "./payload.ts";
import type { Payload, StoredProtocol } from "./protocol.ts";
import { type Reply, replyTo, SILENCE } from "./reply.ts";
import { type Answer, answerOf } from "./run.ts";
import { combine } from "./verdict.ts";

/** One bundle's hooks for one harness, in one install. */
interface RoutedBundle {
  readonly bundle: InstalledHooks;
  readonly scope: string;
  readonly route: HookRoute;
}

/**
 * `skilloci run dispatch HARNESS EVENT SOURCE`. The SOURCE `user` serves the projects that need the entry. `managed`
 * serves the global install too, but only bundles whose signer the machine's policy names.
 */
export async function runDispatch(
  [harness = "", event = "", source = ""]: readonly string[],
  input: Buffer,
  context: Context,
): Promise<Reply> {
  const payload = readPayload(input);
  const isWanted = (hook: RoutedHook): boolean => hook.event === event;
  // An agent may have left its project with `cd`.
  const starts = new Set([context.env.CLAUDE_PROJECT_DIR, context.cwd, payload.cwd]);
  const projects = [...starts].flatMap((start) =>
    start && typeof start === "string" ? recordsAround(start, context) : [],
  );
  const targets =
    source === "user"
      ? targetsIn(projects, harness).filter(({ route }) => route.dispatchIn)
      : await managedTargets(projects, harness, isWanted, context);
  const entry = { id: `dispatch ${source}`, isDispatch: true };
  const answers = await Promise.all(
    targets.map(async ({ bundle, scope, route }): Promise<Answer[]> => {
      if (!route.hooks.some(isWanted)) return [];
      const caller = { ...readCaller([route.protocol, scope, ...(route.guests ?? [])], context), ...entry };
      const hooks = route.hooks.filter((hook) => isWanted(hook) && mayApply(hook, payload, caller.protocol));
      if (hooks.length === 0 || caller.isGuest) return [];
      const positions = hooks.map(({ position }) => position).join("_");
      return answerOf(route.codeId, positions, caller, input, context).then(
        (answer) => [answer],
        (error: unknown) => {
          // The entry then denies, as a bundle's own would.
          if (hooks.some(({ guards }) => guards)) throw error;
          const warning = `The hooks of ${bundle.name} did not run: ${asSkillociError(error).message}`;
          return [{ on: "", protocol: caller.protocol, verdict: { warning } }];
        },
      );
    }),
  ).then((all) => all.flat());
  const first = answers.find(({ on }) => on) ?? answers[0];
  return first ? replyTo(first.on, combine(answers.map(({ verdict }) => verdict)), first.protocol) : SILENCE;
}

/** Of two projects around the session that have one bundle, the nearer counts. */
function targetsIn(records: readonly HookRecord[], harness: string): RoutedBundle[] {
  const installed = records.flatMap(({ scope, bundles }) => bundles.map((bundle) => ({ bundle, scope })));
  const targets = installed.flatMap(({ bundle, scope }) =>
    bundle.routes.flatMap((route) => (route.harness === harness ? [{ bundle, scope, route }] : [])),
  );
  return firstOfEach(targets, ({ bundle }) => `${bundle.name} ${bundle.repository}`);
}

/** A project's release never takes the place of the global one, which the company may have made mandatory. */
async function managedTargets(
  projects: readonly HookRecord[],
  harness: string,
  isWanted: (hook: RoutedHook) => boolean,
  context: Context,
): Promise<RoutedBundle[]> {
  const all = [...targetsIn(globalRecord(context), harness), ...targetsIn(projects, harness)];
  const wanted = all.filter(({ route }) => route.hooks.some(isWanted));
  if (wanted.length === 0) return [];
  const { namesSigner, isMandatory } = await (await import("./managed.ts")).machineTests(context);
  for (const { bundle, scope, route } of wanted) {
    const hasGuard = route.hooks.some((hook) => isWanted(hook) && hook.guards);
    // Passing it over would let through what its guard stops.
    if (scope === "user" && hasGuard && isMandatory(bundle) && !namesSigner(bundle)) {
      throw new SkillociError(
        "policy-denied",
        `${bundle.name} is mandatory, and the policy no longer names its signer`,
        {
          hint: "Run `skilloci enforce`.",
        },
      );
    }
  }
  return firstOfEach(
    wanted.filter(({ bundle }) => namesSigner(bundle)),
    ({ route }) => JSON.stringify([route.codeId, route.hooks]),
  );
}

function firstOfEach(targets: readonly RoutedBundle[], keyOf: (target: RoutedBundle) => string): RoutedBundle[] {
  return targets.filter((target, at) => targets.findIndex((other) => keyOf(other) === keyOf(target)) === at);
}

/** Stands in for the harness's test of a matcher. In any doubt, the hook's own test decides. */
function mayApply({ matcher }: RoutedHook, payload: Payload, protocol: StoredProtocol): boolean {
  const { tool_name, source, trigger, agent_type, notification_type } = payload;
  const subject = tool_name ?? source ?? trigger ?? notification_type ?? agent_type;
  if (!matcher || protocol.module || typeof subject !== "string") return true;
  // The parentheses make a list of names a regular expression, as some harnesses read it.
  if (matches(matcher, subject) || (!protocol.native && matches(`(${matcher})`, subject))) return true;
  return tool_name !== undefined && matchedTools(matcher, payload, protocol).length > 0;
}
