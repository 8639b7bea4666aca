// Runs at every hook call, so it reads one small file and imports nothing heavy.
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isPolicyUnchanged, isRefreshDue, type PolicyMark, standingPolicies } from "../trust/policy/mark.ts";

/** What the policy makes of the store. It holds for as long as the mark does. */
export interface Verdicts {
  readonly mark: PolicyMark;
  /** By the id of some code or router text that a revoked bundle holds: everything that holds it. */
  readonly holders: Readonly<Record<string, readonly Holder[]>>;
}

/** One version of a bundle. Versions that differ only in their number share their code. */
export interface Holder {
  /** The project that has it installed. Absent when it is only left in the store. */
  readonly folder?: string;
  readonly global?: boolean;
  /** Absent when this version is not revoked. */
  readonly refusal?: { readonly message: string; readonly hint: string };
}

export interface Call {
  /** The scope of the entry that started us. */
  readonly scope?: string;
  readonly atSessionStart?: boolean;
  readonly harness?: string;
}

const REFRESH_WAIT_MILLISECONDS = 4000;

/** Throws if this code id or router text belongs to a revoked bundle. It never makes a request. */
export async function refuseRevoked(id: string, context: Context, call: Call = {}): Promise<void> {
  const standing = standingPolicies(context);
  if (standing.length === 0) return;
  let verdicts = await currentVerdicts(standing, context);
  if (call.atSessionStart && (await awaitRefresh(verdicts.mark, call, context)))
    verdicts = await currentVerdicts(standing, context);
  const { refusal } = callingHolder(verdicts.holders[id] ?? [], call, context) ?? {};
  if (refusal) throw new SkillociError("policy-denied", refusal.message, { hint: refusal.hint });
}

export function verdictsPath({ dirs }: Context): string {
  return join(dirs.store, "policies", "verdicts-1.json");
}

async function currentVerdicts(standing: readonly string[], context: Context): Promise<Verdicts> {
  const saved = readIfValid(verdictsPath(context)) as Verdicts | undefined;
  if (saved?.mark && isPolicyUnchanged(saved.mark, standing)) return saved;
  return (await import("./policy-verdicts.ts")).renewVerdicts(context, saved);
}

/** The install that the call comes from. Where that cannot be told, code that an allowed version holds may run. */
function callingHolder(holders: readonly Holder[], { scope }: Call, { cwd }: Context): Holder | undefined {
  const around = holders
    .filter(({ folder, global }) => scope !== "user" && !global && folder && (cwd + sep).startsWith(folder + sep))
    .sort((a, b) => (b.folder?.length ?? 0) - (a.folder?.length ?? 0));
  return around[0] ?? holders.find(({ global }) => global) ?? holders.find(({ refusal }) => !refusal) ?? holders[0];
}

/**
 * A harness starts a session's hooks together, so one of them could otherwise run just before
 * `follow --global` brings its revocation. Says whether it waited.
 */
async function awaitRefresh({ attempts }: PolicyMark, { harness }: Call, { dirs }: Context): Promise<boolean> {
  if (!attempts.some(isRefreshDue)) return false;
  const following = readIfValid(join(dirs.config, "follow", "receipt.json")) as { harnesses?: string[] } | undefined;
  if (!following || (harness && !following.harnesses?.includes(harness))) return false;
  const deadline = Date.now() + REFRESH_WAIT_MILLISECONDS;
  while (attempts.some(isRefreshDue) && Date.now() < deadline) await new Promise((wake) => setTimeout(wake, 25));
  return true;
}

function readIfValid(path: string): unknown {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}
