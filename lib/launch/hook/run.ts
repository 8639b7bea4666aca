import type { Hook } from "../../bundle/model.ts";
import { namedHooks } from "../../bundle/parts.ts";
import type { Context } from "../../context.ts";
import { asSkillociError, SkillociError } from "../../errors.ts";
import { damagedGuardFile } from "../../store/guard-files.ts";
import { takeLease } from "../../store/lease.ts";
import { codeFolder, dataFolder, openRuntime, type Runtime, readLaunchedField, rootOf } from "../../store/runtime.ts";
import type { Child } from "../../support/quick-spawn.ts";
import { callerKey } from "../caller.ts";
import { hookSpawn } from "../confine/installed.ts";
import { disabledHooks } from "../disabled.ts";
import { withSearchPath } from "../location.ts";
import { refuseRevoked } from "../policy.ts";
import { restoreIfPruned } from "../restore.ts";
import { apartFrom, ownerOf } from "../settings.ts";
import type { Spawn } from "../spawn.ts";
import { callsOf, decide, type NamedHook } from "./call.ts";
import { conditionHolds } from "./condition.ts";
import { type Caller, readCaller, unclaimed } from "./entry.ts";
import { asStarted, toolCallOf } from "./flat-names.ts";
import { asPulled } from "./matcher.ts";
import { readPayload } from "./payload.ts";
import { DISPATCH_SECONDS, harnessWait, isGuard, type Payload, type StoredProtocol } from "./protocol.ts";
import { type Reply, replyTo, SILENCE } from "./reply.ts";
import { withNotice } from "./session-notice.ts";
import { withSettings } from "./settings.ts";
import { starterOf } from "./start.ts";
import { combine, failureOf, type Verdict } from "./verdict.ts";
import { isSuperseded } from "./worktree.ts";

export { stopScripts } from "./process.ts";

/** `skilloci run hook CODE POSITIONS PROTOCOL SCOPE [GUEST_VARIABLE...]`, where POSITIONS is such as `0_2`, or a stored hook's hash. */
export async function runHook(
  [codeId = "", positions = "", ...rest]: readonly string[],
  input: Buffer,
  context: Context,
): Promise<Reply> {
  await restoreIfPruned(codeFolder(context, codeId), context);
  const caller = readCaller(rest, context);
  if (caller.isGuest) return SILENCE;
  if (caller.scope === "project" && isSuperseded(codeId, positions, caller.protocol.harness, context)) return SILENCE;
  const { on, verdict } = await answerOf(codeId, positions, caller, input, context);
  return replyTo(on, verdict, caller.protocol);
}

/** What one bundle's hooks said of an event. */
export interface Answer {
  readonly on: string;
  readonly protocol: StoredProtocol;
  readonly verdict: Verdict;
}

export async function answerOf(
  codeId: string,
  positions: string,
  caller: Caller,
  input: Buffer,
  context: Context,
): Promise<Answer> {
  const runtime = openRuntime(context, codeId);
  takeLease(codeId, "session", context);
  const { protocol } = caller;
  const inFrontmatter = readLaunchedField(context, codeId, positions)?.hook;
  const hooks = inFrontmatter ? [{ ...inFrontmatter, position: -1 }] : await hooksAt(positions, runtime, protocol);
  const on = hooks[0]?.on ?? "";
  const payload = readPayload(input);
  const answer = (verdict: Verdict): Answer => ({ on, protocol, verdict });

  const disabled = disabledHooks(codeId, caller.scope, context);
  const calls = callsOf(hooks, payload, protocol, Object.keys(runtime.mcpServers ?? {})).filter(
    ({ hook }) => (hook.required || !disabled.includes(hook.position)) && meetsCondition(hook, payload, caller),
  );
  if (calls.length === 0) return answer({});
  try {
    if (calls.some(({ hook }) => isGuard(hook))) refuseDamaged(codeId, runtime, context);
    await refuseRevoked(codeId, context, {
      scope: caller.scope,
      atSessionStart: on === "session-start",
      harness: protocol.harness,
    });
  } catch (error) {
    const { message, hint = "" } = asSkillociError(error);
    return answer(combine(calls.map(({ hook }) => failureOf(hook, `${message}. ${hint}`))));
  }

  const first = unclaimed(calls, ({ hook }) => `${codeId} ${hook.name}`, payload, caller, context);
  const env = withSearchPath(context);
  const site = { codeId, runtime, key: callerKey(codeId, runtime.name, caller.scope, context), scope: caller.scope };
  const spawns = new Map<Hook, Spawn<Child>>();
  const owner = ownerOf(site.key, runtime.name, context);
  const ready = await withSettings(first, owner, runtime, { ...context, env }, (hook) => secondsLeft(hook, caller));
  for (const [hook, values] of ready.values)
    spawns.set(hook, await hookSpawn(hook, payload.transcript_path, site, apartFrom(values, { ...context, env })));
  const data = dataFolder(context, site.key);
  const decided = await decide(ready.calls, payload, {
    bundle: runtime.name,
    protocol,
    environmentOf: (hook) => ({
      root: rootOf(runtime, hook),
      data,
      env: { ...env, ...ready.values.get(hook as NamedHook) },
      cwd: context.cwd,
      spawn: spawns.get(hook),
    }),
    start: starterOf(codeId, protocol, context),
    secondsLeft: (hook) => secondsLeft(hook, caller),
  });
  const verdict = ready.failures.length > 0 ? combine([decided, ...ready.failures]) : decided;
  const entry = `${codeId} ${positions}`;
  return answer(on === "session-start" ? withNotice(verdict, entry, payload, caller, context) : verdict);
}

/** A harness that speaks the hooks' protocol tests `if` itself, but only on a hook's own entry. */
function meetsCondition({ extra }: Hook, payload: Payload, { isDispatch, protocol }: Caller): boolean {
  const rule = isDispatch && protocol.native && payload.tool_name ? extra?.if : undefined;
  return typeof rule !== "string" || conditionHolds(rule, payload);
}

function refuseDamaged(codeId: string, { name }: Runtime, context: Context): void {
  const path = damagedGuardFile(context, codeId);
  if (path)
    throw new SkillociError("drift", `${path} of ${name} is missing or cut short`, { hint: "Run `skilloci pull`." });
}

async function hooksAt(positions: string, runtime: Runtime, protocol: StoredProtocol): Promise<NamedHook[]> {
  const isKnown = protocol.dialectsSigned || runtime.hooks.every(({ shell }) => shell === undefined);
  const all = namedHooks(isKnown ? runtime.hooks : (await import("./earlier-hooks.ts")).storedHooks(runtime));
  return positions.split("_").map((position) => {
    const hook = /^\d+$/.test(position) ? all[Number(position)] : undefined;
    const canStart = hook && (!hook.native || toolCallOf(hook, protocol.flat?.servers ?? []));
    if (canStart) return { ...asPulled(asStarted(hook), runtime.name, protocol.native), position: Number(position) };
    throw new SkillociError("invalid-input", `${runtime.name} has no hook ${position} to start`, {
      hint: "Run `skilloci pull --force` to write its entries again.",
    });
  });
}

/** The seconds until the harness stops waiting. Its clock started before this process did. */
function secondsLeft(hook: Hook, caller: Caller): number {
  const wait = Math.min(harnessWait(hook, caller.protocol), caller.isDispatch ? DISPATCH_SECONDS : Infinity);
  return wait - Math.min(wait / 4, 2) - process.uptime();
}
