// Runs at every hook call, so it reads one small file and imports nothing heavy.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isPolicyUnchanged, isRefreshDue, type PolicyMark, standingPolicies } from "../trust/policy/mark.ts";
import { findInstall } from "./caller.ts";
import type { StoredRevocation } from "./stored-revocation.ts";

/** What the policy revokes in the store. It is valid until the policy or a project record changes. */
export interface RevocationCache {
  readonly mark: PolicyMark;
  /** The keys are the code ids and router texts of revoked bundles. Each lists every version that uses that id. */
  readonly holders: Readonly<Record<string, readonly VersionStatus[]>>;
  /** Present when some rule requires the sandbox: the code ids that are installed only under other rules. */
  readonly sandboxExempt?: readonly string[];
}

/** One version of a bundle. Versions that differ only in their number share their code. */
export interface VersionStatus {
  /** The project that has it installed. Absent when it is only left in the store. */
  readonly folder?: string;
  readonly global?: boolean;
  /** Absent when this version is not revoked. */
  readonly refusal?: Pick<StoredRevocation, "message" | "hint">;
}

export interface LauncherCall {
  /** The scope of the entry that started us. */
  readonly scope?: string;
  readonly atSessionStart?: boolean;
  readonly harness?: string;
}

/** The refresh has five seconds for the registry, after two programs have started. */
const REFRESH_WAIT_MILLISECONDS = 8000;

/** Throws if this code id or router text belongs to a revoked bundle. It never waits on a request. */
export async function refuseRevoked(id: string, context: Context, call: LauncherCall = {}): Promise<void> {
  const standing = standingPolicies(context);
  if (standing.length === 0) return;
  let cache = await currentRevocations(standing, context);
  if (call.atSessionStart && (await awaitRefresh(cache.mark, call, context)))
    cache = await currentRevocations(standing, context);
  if (!context.offline && cache.mark.attempts.some(isRefreshDue)) (await import("./refresh.ts")).startRefresh(context);
  const { refusal } = callingVersion(id, cache.holders[id], call, context) ?? {};
  if (refusal) throw new SkillociError("policy-denied", refusal.message, { hint: refusal.hint });
}

/** Code that no install accounts for falls under the strictest rule. */
export async function isSandboxRequired(codeId: string, context: Context): Promise<boolean> {
  const standing = standingPolicies(context);
  return standing.length > 0 && (await currentRevocations(standing, context)).sandboxExempt?.includes(codeId) === false;
}

export function revocationCachePath({ dirs }: Context): string {
  return join(dirs.store, "policies", "verdicts-2.json");
}

async function currentRevocations(standing: readonly string[], context: Context): Promise<RevocationCache> {
  const saved = readIfValid(revocationCachePath(context)) as RevocationCache | undefined;
  if (saved?.mark && isPolicyUnchanged(saved.mark, standing)) return saved;
  return (await import("./revocation-cache.ts")).renewRevocations(context, saved);
}

/** Where the calling install is unknown, the global one decides. Failing that, the code runs if any version allows it. */
function callingVersion(
  id: string,
  versions: readonly VersionStatus[] | undefined,
  { scope }: LauncherCall,
  context: Context,
): VersionStatus | undefined {
  if (!versions) return undefined;
  const install = findInstall(id, scope, context);
  return (
    (install && versions.find(({ folder }) => folder === install.folder)) ??
    versions.find(({ global }) => global) ??
    versions.find(({ refusal }) => !refusal) ??
    versions[0]
  );
}

/**
 * A harness starts a session's hooks together, so one of them could otherwise run just before
 * `follow --global` brings its revocation. Says whether it waited.
 */
async function awaitRefresh({ attempts }: PolicyMark, { harness }: LauncherCall, { dirs }: Context): Promise<boolean> {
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
