import type { Context } from "../../context.ts";
import { asSkillociError, SkillociError } from "../../errors.ts";
import type { Timeouts } from "../../oci/open.ts";
import { millisecondsOf } from "../../support/duration.ts";
import { readPolicy } from "./file.ts";
import type { KeptCopy, KeptPolicy } from "./kept.ts";
import type { IncludedPolicy, LoadOptions } from "./load.ts";
import { isRefreshDue } from "./mark.ts";
import type { Include, PolicyFile } from "./policy.ts";

/** Where there is a copy to fall back on, a registry that is away must not hold the command up. */
const PATIENCE: Timeouts = { silence: 10_000, total: 30_000 };
const HASTE: Timeouts = { silence: 3000, total: 5000 };

/** An included policy as it stands after any refresh. Throws when there is neither a new copy nor a kept one. */
export async function followInclude(
  include: Include,
  kept: KeptPolicy,
  context: Context,
  options: LoadOptions,
): Promise<{ file: PolicyFile; state: IncludedPolicy }> {
  const { from, maxAge } = include;
  const before = kept.newest();
  const outcome = shouldAsk(kept, before, context, options)
    ? await refresh(include, kept, before, context, options).catch(asSkillociError)
    : undefined;
  const [fresh, failure] = outcome instanceof SkillociError ? [undefined, outcome] : [outcome, undefined];
  const copy = fresh ?? before;
  if (!copy) throw neverFetched(from, failure);

  const { serial, digest } = copy;
  const checkedAt = new Date(copy.checkedAt).toISOString();
  const expiresAt = copy.expiresAt === undefined ? undefined : new Date(copy.expiresAt * 1000).toISOString();
  const expired = expiresAt !== undefined && Date.parse(expiresAt) < Date.now();
  const stale = !fresh && maxAge !== undefined && Math.abs(Date.now() - copy.checkedAt) > millisecondsOf(maxAge);
  if (failure) {
    const why = [`${failure.message}.`, failure.hint].filter(Boolean).join(" ");
    context.warn(`The policy ${from} could not be refreshed, so the kept copy (serial ${serial}) applies: ${why}`);
  }
  if (expired) {
    context.warn(
      `The policy ${from} (serial ${serial}) expired at ${expiresAt}. Nothing new can be installed until its registry or mirror serves a later one.`,
    );
  } else if (stale) {
    context.warn(
      `The policy ${from} was last refreshed at ${checkedAt}, which is past its maxAge of ${maxAge}. Nothing new can be installed until \`skilloci enforce\` refreshes it.`,
    );
  }
  const file = await readPolicy(copy.policy, { path: `${from} (serial ${serial})` });
  return {
    file,
    state: { from, serial, digest, checkedAt, expiresAt, stale: stale || expired, problem: failure?.message },
  };
}

function shouldAsk(
  kept: KeptPolicy,
  copy: KeptCopy | undefined,
  { offline }: Context,
  { refresh }: LoadOptions,
): boolean {
  if (offline) return false;
  return refresh === "when-due" ? isRefreshDue(kept.attempt) : refresh !== undefined || !copy;
}

async function refresh(
  include: Include,
  kept: KeptPolicy,
  before: KeptCopy | undefined,
  context: Context,
  { refresh: mode, dryRun, plainHttp, caFile }: LoadOptions,
): Promise<KeptCopy> {
  const timeouts = mode === "when-due" ? HASTE : mode === "now" && before ? PATIENCE : undefined;
  const { fetchPolicy } = await import("./fetch.ts");
  const save = (write: () => void): void => {
    try {
      if (!dryRun) write();
    } catch (error) {
      context.warn(`The policy ${include.from} could not be kept for later: ${asSkillociError(error).message}`);
    }
  };
  try {
    const copy = await fetchPolicy(include, before, context, { plainHttp, caFile, timeouts });
    save(() => kept.keep(copy));
    // Another process may have kept a later one meanwhile.
    const newest = kept.newest();
    return newest && newest.serial > copy.serial ? newest : { ...copy, checkedAt: Date.now() };
  } finally {
    save(() => kept.noteAttempt());
  }
}

function neverFetched(from: string, failure: SkillociError | undefined): SkillociError {
  return new SkillociError(failure?.code ?? "offline", `There is no verified copy of the policy ${from} here yet`, {
    details: failure ? [failure.message, ...failure.details] : [],
    hint: failure?.hint ?? "Run `skilloci enforce` where its registry can be reached.",
    cause: failure,
  });
}
