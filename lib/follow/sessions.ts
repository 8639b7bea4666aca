import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { knownProfiles, loadProfiles } from "../harness/catalog.ts";
import { detectHarnesses, isVerified } from "../harness/detect.ts";
import type { Profile } from "../harness/profile.ts";
import { isWritten, supportOf } from "../harness/tiers.ts";
import { NOTHING, unionOf } from "../install/claims.ts";
import { isProfilePath } from "../project/harness-choice.ts";
import type { Workspace } from "../project/workspace.ts";
import type { WriteOptions } from "../sync/apply.ts";
import type { FollowState, Reconciled } from "../sync/reconcile.ts";
import { reconcileInHome } from "../sync/reconcile-home.ts";
import { sessionHook } from "./session-hook.ts";
import { sessionReceiptPlace } from "./session-receipt.ts";

export interface SessionsOptions extends WriteOptions {
  readonly off?: boolean;
  readonly harnesses?: readonly string[];
}

/** Gives harnesses a session-start hook in the user's own settings, or takes it out. */
export function followSessions(
  global: Workspace,
  options: SessionsOptions,
  context: Context,
): Promise<Reconciled<Pick<FollowState, "desired" | "harnesses">>> {
  return reconcileInHome(sessionReceiptPlace(context), global, options, context, async (ledger, installed) => {
    const harnesses = await choose(options, ledger.harnesses, installed.harnesses, context);
    const owned = new Set(ledger.paths);
    const hooks = (await loadProfiles(harnesses, context)).map((profile) => sessionHook(profile, owned, context));
    return { desired: hooks.reduce(unionOf, NOTHING), harnesses };
  });
}

/** The steps without which a harness skips a new hook in the user's own settings. */
export async function approvalsFor(harnesses: readonly string[], context: Context): Promise<string[]> {
  return (await loadProfiles(harnesses, context))
    .flatMap(({ approvals = [] }) => approvals)
    .filter(({ components, scope }) => components.includes("hooks") && scope !== "project")
    .map(({ fix }) => fix);
}

async function choose(
  { off, harnesses = [] }: SessionsOptions,
  following: readonly string[],
  installed: readonly string[],
  context: Context,
): Promise<string[]> {
  const absolute = (folder: string) => (name: string) => (isProfilePath(name) ? resolve(folder, name) : name);
  const named = harnesses.map(absolute(context.cwd));
  if (off) {
    await loadProfiles(
      named.filter((name) => !following.includes(name)),
      context,
    );
    return named.length === 0 ? [] : following.filter((name) => !named.includes(name));
  }

  const candidates =
    named.length > 0
      ? named
      : [...installed.map(absolute(context.home)), ...(await detected([...following, ...installed], context))];
  const chosen = new Set(following);
  for (const name of new Set(candidates)) {
    const [profile] = await loadProfiles([name], context);
    if (profile && hasSessionHook(profile)) chosen.add(name);
    else
      context.warn(
        `${profile?.title} has no hook for the start of a session. \`skilloci follow\` in a clone serves it.`,
      );
  }
  if (chosen.size > 0) return [...chosen].sort();
  throw new SkillociError("invalid-input", "No harness with session-start hooks was found on this machine", {
    hint: "Name one, as in `--harness claude,codex`. `skilloci harnesses` lists them.",
  });
}

/** As in `pull`, a harness whose support is only declared has to be named. */
async function detected(known: readonly string[], context: Context): Promise<string[]> {
  const here = detectHarnesses(await knownProfiles(context), context).filter(hasSessionHook);
  for (const { id, title } of here.filter((profile) => !isVerified(profile) && !known.includes(profile.id))) {
    context.warn(`${title} is here, but its support is only declared. Add \`--harness ${id}\` to follow in it.`);
  }
  return here.filter(isVerified).map(({ id }) => id);
}

function hasSessionHook(profile: Profile): boolean {
  return isWritten(supportOf(profile, "hooks", "user")) && profile.hooks?.events["session-start"] !== undefined;
}
