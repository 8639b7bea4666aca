// One call of a bundle's hooks, the same after `pull` and in a native plugin.
import { isDeepStrictEqual } from "node:util";
import type { Hook } from "../../bundle/model.ts";
import { harnessInput, ownInput, payloadsFor } from "./payload.ts";
import { type HookEnvironment, runScript } from "./process.ts";
import { GRACE_SECONDS, isToolEvent, type Payload, type StoredProtocol, timeLimit } from "./protocol.ts";
import { combine, failureOf, type Verdict, verdictOf } from "./verdict.ts";

export interface NamedHook extends Hook {
  readonly name: string;
  /** Among the bundle's hooks. */
  readonly position: number;
}

/** A hook that applies to the event, with what its script is to be given. */
export interface HookCall {
  readonly hook: NamedHook;
  readonly payloads: readonly Payload[];
}

export interface Host {
  readonly bundle: string;
  readonly protocol: StoredProtocol;
  environmentOf(hook: Hook): HookEnvironment;
  /** The seconds until the harness stops waiting, where that comes before our own limit. */
  secondsLeft?(hook: Hook): number;
}

export function callsOf(
  hooks: readonly NamedHook[],
  payload: Payload,
  protocol: StoredProtocol,
  servers?: readonly string[],
): HookCall[] {
  // The harness has tested a lone hook's matcher itself, and knows its tools' former names.
  if (protocol.native && hooks.length === 1) return hooks.map((hook) => ({ hook, payloads: [payload] }));
  return hooks
    .map((hook) => ({ hook, payloads: payloadsFor(hook, payload, protocol, servers) }))
    .filter(({ payloads }) => payloads.length > 0);
}

/** Runs the hooks side by side, as harnesses do. */
export async function decide(calls: readonly HookCall[], payload: Payload, host: Host): Promise<Verdict> {
  return combine(await Promise.all(calls.map((call) => decideOne(call, payload, host))));
}

async function decideOne({ hook, payloads }: HookCall, payload: Payload, host: Host): Promise<Verdict> {
  const { protocol } = host;
  const title = `The hook ${hook.name} of ${host.bundle}`;
  const limit = timeLimit(hook, protocol);
  // Each file of a call has the whole limit, as long as the harness still waits.
  const deadline = Date.now() + Math.min(limit + GRACE_SECONDS / 2, host.secondsLeft?.(hook) ?? Infinity) * 1000;
  const around = { ...host.environmentOf(hook), bundle: host.bundle, part: `hook:${hook.name}` };
  const verdicts: Verdict[] = [];
  for (const shown of payloads) {
    const seconds = Math.max(0, Math.min(limit, (deadline - Date.now()) / 1000));
    const exit = await runScript(hook, shown, seconds, around);
    const { input, ...verdict } = verdictOf(hook, title, exit);
    // On events other than tool calls, plain output may itself be the answer.
    const verbatim = protocol.native && exit.code === 0 && !isToolEvent(hook.on) && !verdict.answer;
    verdicts.push(verbatim ? { ...verdict, output: exit.stdout } : verdict);
    if (input) verdicts.push(changeOf(input, shown));
    if (verdict.denied || typeof exit.code === "string") break;
  }
  return combine(verdicts);

  /**
   * If the harness cannot take the changed input, the hook counts as failed, so that a guard never lets the original
   * through.
   */
  function changeOf(changed: Payload, shown: Payload): Verdict {
    if (protocol.native) return { input: changed };
    const input = harnessInput(changed, shown, payload);
    if (isDeepStrictEqual(input, ownInput(payload))) return {};
    if (input && protocol.update && payloads.length === 1) return { input };
    return failureOf(hook, `${title} changed the tool's input, which this harness cannot take over.`);
  }
}
