// One call of a bundle's hooks, the same after `pull` and in a native plugin.
import type { Hook } from "../../bundle/model.ts";
import { mayBeSlow } from "../../support/slow-patterns.ts";
import { conditionHolds } from "./condition.ts";
import { acceptsInput, inDialect, inputFromDialect, isAtHome } from "./dialect.ts";
import { withFlatNames, withPluginName } from "./flat-names.ts";
import { followUpsOf } from "./follow-ups.ts";
import { isTooDeep, sentAs } from "./input.ts";
import { namesTool } from "./matcher.ts";
import { harnessInput, ownInput, payloadsFor } from "./payload.ts";
import { type Exit, type HookEnvironment, runScript } from "./process.ts";
import {
  canDeny,
  GRACE_SECONDS,
  isGuard,
  isToolEvent,
  type Payload,
  parseObject,
  type StoredProtocol,
  timeLimit,
} from "./protocol.ts";
import { replacementOf } from "./tool-result.ts";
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
  /** Default: the script is run as it is. */
  readonly start?: typeof runScript;
  /** The seconds until the harness stops waiting, where that comes before our own limit. */
  secondsLeft?(hook: Hook): number;
}

export function callsOf(
  hooks: readonly NamedHook[],
  payload: Payload,
  protocol: StoredProtocol,
  servers?: readonly string[],
): HookCall[] {
  return hooks.map((hook) => ({ hook, payloads: wanted(hook) })).filter(({ payloads }) => payloads.length > 0);

  function wanted(hook: Hook): Payload[] {
    if (isAtHome(hook, payload, protocol)) return acceptsInput(hook, payload) ? [payload] : [];
    // The harness has tested a lone hook's matcher itself, and knows its tools' former names.
    const isTested = protocol.native && hooks.length === 1 && !mayBeSlow(hook.matcher ?? "");
    const rule = protocol.native && !hook.dialect ? undefined : hook.extra?.if;
    return (isTested ? [payload] : payloadsFor(hook, payload, protocol, servers))
      .filter(
        (shown) =>
          typeof rule !== "string" ||
          (namesTool(hook.on) && conditionHolds(withFlatNames(rule, hook, { ...protocol, mcpTools: "" }), shown)),
      )
      .filter((shown) => !hook.dialect?.matcher || acceptsInput(hook, inDialect(hook, shown)));
  }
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
  const sent = sentAs(payload);
  const flaw = sent ? sent.flaw : isTooDeep(payload) && "is nested too deep";
  if (flaw && (isGuard(hook) || !sent)) return failureOf(hook, `${title} got an event that ${flaw}.`);
  const atHome = isAtHome(hook, payload, protocol);
  const asWritten = atHome || (protocol.native && !hook.dialect);
  const loopLimit = asWritten ? undefined : hook.extra?.loop_limit;
  const loops = loopLimit === undefined ? undefined : followUpsOf(hook.name, payload, around.data);

  const verdicts: Verdict[] = [];
  for (const shown of payloads) {
    const seconds = Math.max(0, Math.min(limit, (deadline - Date.now()) / 1000));
    const given = asWritten ? shown : inDialect(hook, { ...shown, ...(loops && { loop_count: loops.count }) });
    const stdin = (asWritten || flaw) && sent ? sent.text : JSON.stringify(given);
    const start = host.start ?? runScript;
    const ended = await start(hook, withPluginName(stdin, hook, protocol), seconds, {
      ...around,
      sessionFolder: shown.cwd,
    });
    const flat = (text: string): string => withFlatNames(text, hook, protocol);
    const exit = { code: ended.code, stdout: flat(ended.stdout), stderr: flat(ended.stderr) };
    const { input, answer, ...verdict } = verdictOf(hook, title, exit);
    const isOver = loops && typeof loopLimit === "number" && loops.count >= loopLimit;
    loops?.record(!isOver && verdict.denied !== undefined);
    if (isOver) break;
    if (asWritten) verdicts.push({ ...verdict, answer, ...verbatim(exit, verdict, answer) });
    else verdicts.push({ ...verdict, ...resultOf(verdict.result, shown) });
    if (input) verdicts.push(changeOf(input, shown));
    if (verdict.denied || typeof exit.code === "string") break;
  }
  const verdict = combine(verdicts);
  return { ...verdict, home: verdicts[0]?.home };

  function verbatim({ code, stdout, stderr }: Exit, { denied }: Verdict, answer: Payload | undefined): Verdict {
    // On events other than tool calls, plain output may itself be the answer.
    if (!atHome) return code === 0 && !isToolEvent(hook.on) && !answer ? { output: stdout } : {};
    // A denial is always put into our words, in case the harness would not understand the script's.
    if ((code !== 0 && code !== 2) || (denied && canDeny(hook.on))) return {};
    return !answer || parseObject(stdout) ? { home: { stdout, stderr, exitCode: code } } : {};
  }

  /** Where a result cannot be replaced, the model is at least given the new one. */
  function resultOf(result: string | undefined, shown: Payload): Verdict {
    if (result === undefined || protocol.replace) return {};
    const replaced = protocol.native && replacementOf(result, shown);
    if (!replaced) return { denied: result };
    return { answer: { hookSpecificOutput: { hookEventName: "PostToolUse", ...replaced } } as Payload };
  }

  /**
   * If the harness cannot take the changed input, the hook counts as failed, so that a guard never lets the original
   * through.
   */
  function changeOf(written: Payload, shown: Payload): Verdict {
    if (atHome) return { input: { ...ownInput(payload), ...written } };
    const changed = inputFromDialect(hook, written, shown);
    if (protocol.native) return { input: changed };
    const input = harnessInput(changed, shown, payload);
    if (process.getBuiltinModule("node:util").isDeepStrictEqual(input, ownInput(payload))) return {};
    if (input && protocol.update && payloads.length === 1) return { input };
    return failureOf(hook, `${title} changed the tool's input, which this harness cannot take over.`);
  }
}
