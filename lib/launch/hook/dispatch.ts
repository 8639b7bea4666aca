// Runs the hooks that the store lists for a session's project, in place of entries that the harness did not read.
import type { Context } from "../../context.ts";
import { asSkillociError } from "../../errors.ts";
import { type HookRoute, type RoutedHook, recordsAround } from "../../store/hooks.ts";
import { readCaller } from "./entry.ts";
import { matches } from "./matcher.ts";
import { readPayload } from "./payload.ts";
import { DISPATCH_SECONDS, type Payload } from "./protocol.ts";
import { type Reply, replyTo, SILENCE } from "./reply.ts";
import { type Answer, answerOf } from "./run.ts";
import { combine } from "./verdict.ts";

/** One bundle's hooks for one harness, in one install. */
export interface Target {
  readonly name: string;
  readonly scope: string;
  readonly route: HookRoute;
}

/** `skilloci run dispatch HARNESS EVENT SOURCE`, where SOURCE says whose config holds the entry. */
export async function runDispatch(
  [harness = "", event = ""]: readonly string[],
  input: Buffer,
  context: Context,
): Promise<Reply> {
  const targets = targetsOfSession(harness, input, context).filter(({ route }) => route.dispatchIn);
  return runTargets(
    targets,
    (hook) => hook.event === event,
    input,
    { id: "dispatch", wait: DISPATCH_SECONDS },
    context,
  );
}

/** Of two projects around the session that have one bundle, the nearer counts. */
export function targetsOfSession(harness: string, input: Buffer, context: Context): Target[] {
  // An agent may have left its project with `cd`.
  const starts = new Set([context.env.CLAUDE_PROJECT_DIR, context.cwd, folderIn(input)]);
  const records = [...starts].flatMap((start) => (start ? recordsAround(start, context) : []));
  const targets = records.flatMap(({ scope, bundles }) =>
    bundles.flatMap(({ name, routes }) =>
      routes.flatMap((route) => (route.harness === harness ? [{ name, scope, route }] : [])),
    ),
  );
  return targets.filter(({ name }, at) => targets.findIndex((other) => other.name === name) === at);
}

/** `entry.id` tells this entry from others that reach the same hooks, so that each hook runs once. */
export async function runTargets(
  targets: readonly Target[],
  isWanted: (hook: RoutedHook) => boolean,
  input: Buffer,
  entry: { readonly id: string; readonly wait: number },
  context: Context,
): Promise<Reply> {
  const answers = await Promise.all(
    targets.map(async ({ name, scope, route }): Promise<Answer[]> => {
      if (!route.hooks.some(isWanted)) return [];
      const caller = { ...readCaller([route.protocol, scope], context), ...entry };
      const applies = ({ matcher }: RoutedHook): boolean => !caller.protocol.native || isMatched(matcher, input);
      const hooks = route.hooks.filter((hook) => isWanted(hook) && applies(hook));
      if (hooks.length === 0) return [];
      const positions = hooks.map(({ position }) => position).join("_");
      return answerOf(route.codeId, positions, caller, input, context).then(
        (answer) => [answer],
        (error: unknown) => {
          // The entry then denies, as a bundle's own would.
          if (hooks.some(({ guards }) => guards)) throw error;
          const warning = `The hooks of ${name} did not run: ${asSkillociError(error).message}`;
          return [{ on: "", protocol: caller.protocol, verdict: { warning } }];
        },
      );
    }),
  ).then((all) => all.flat());
  const first = answers.find(({ on }) => on) ?? answers[0];
  return first ? replyTo(first.on, combine(answers.map(({ verdict }) => verdict)), first.protocol) : SILENCE;
}

/** A harness that speaks the hooks' protocol has tested the matcher of a bundle's own entry, but not of this one. */
function isMatched(matcher: string | undefined, input: Buffer): boolean {
  const { tool_name, source, trigger, agent_type } = payloadIn(input);
  const subject = tool_name ?? source ?? trigger ?? agent_type;
  return typeof subject !== "string" || matches(matcher, subject);
}

function folderIn(input: Buffer): string | undefined {
  const { cwd } = payloadIn(input);
  return typeof cwd === "string" ? cwd : undefined;
}

function payloadIn(input: Buffer): Payload {
  return readPayload(input) ?? {};
}
