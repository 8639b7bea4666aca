import { basename } from "node:path";
import type { Capabilities } from "../../bundle/capabilities/model.ts";
import { programsOf } from "../../bundle/capabilities/programs.ts";
import { NO_COMPONENTS } from "../../bundle/model.ts";
import { NO_PINS } from "../../bundle/pins.ts";
import { asSkillociError, hasCode, type SkillociError } from "../../errors.ts";
import { revocationOfStored } from "../../launch/stored-revocation.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import { readStoredBundle, type StoredBundle, storedBundlesOf } from "../../store/bundles.ts";
import type { Records } from "../../store/records.ts";
import { openRuntime } from "../../store/runtime.ts";
import { hexOf } from "../../support/digest.ts";
import { applyPolicy, type Policy, policyNamesSigners } from "../../trust/policy/policy.ts";
import { RevokedError } from "../../trust/policy/revocation.ts";
import { capabilitiesOfSource } from "../capabilities.ts";
import { verifyLocked } from "../verified.ts";
import { requireLinkAllowed } from "./content.ts";
import { requirePatchesAllowed } from "./patches.ts";

export interface Violation {
  /** True for a revocation, false for a broken rule. */
  readonly revoked: boolean;
  readonly reason: string;
  readonly hint: string;
}

export interface PolicyCheck {
  readonly violation?: Violation;
  /** Why an install could not be checked. */
  readonly problem?: string;
  /** Set when it was verified again, and passed. */
  readonly records?: Records;
}

interface PolicyScope {
  readonly session: Session;
  readonly workspace: Workspace;
  readonly policy: Policy;
}

/**
 * One version of a bundle. `uses` is given for the installed one.
 * Without a lockfile's entry its repository is unknown, so only a revocation can forbid it.
 */
export async function checkVersion(
  site: PolicyScope,
  name: string,
  digest: string,
  entry: LockedBundle | undefined,
  uses?: readonly string[],
): Promise<PolicyCheck> {
  const { context } = site.session;
  const stored =
    readStoredBundle(hexOf(digest), context) ??
    storedBundlesOf(uses ?? [], context).find((one) => one.digest === digest);
  const version = stored?.version ?? (entry?.digest === digest ? entry.version : undefined);
  const known: StoredBundle = { ...stored, digest, name, version, launchIds: () => [] };
  const revocation = revocationOfStored(site.policy, known, uses, context);
  const violation = revocation && { revoked: true, reason: revocation.message, hint: revocation.hint };
  if (!entry || (revocation && !revocation.byKey)) return { violation };

  const asked = entry.digest === digest ? entry : earlierEntry(site.policy, { ...entry, digest, version }, uses ?? []);
  const namesSigners = policyNamesSigners(site.policy, asked);
  try {
    const { rules = [] } = applyPolicy(site.policy, asked);
    requirePatchesAllowed(rules, asked);
    const asksMore = rules.some(({ deny, require }) => deny?.length || require?.length);
    // What was never pulled here is left to `pull`, so that a lockfile alone causes no request.
    if (!stored || !(violation || namesSigners || asksMore)) return { violation };
    return { records: (await verifyLocked(site.session, site.workspace, name, asked)).records };
  } catch (caught) {
    const error = asSkillociError(caught);
    const isRefusal = hasCode(error, "policy-denied", ...(namesSigners ? ["untrusted-signer", "unsigned"] : []));
    if (violation || isRefusal) return { violation: violation ?? violationOf(error, error instanceof RevokedError) };
    if (!uses) return {};
    const problem = `${name} in ${site.workspace.root} could not be checked against the policy: ${error.message}`;
    context.warn(problem);
    return { problem };
  }
}

/** By the hooks and servers that were recorded when it was linked, and by what its files hold now. */
export async function checkLink(
  { session, policy }: PolicyScope,
  root: string,
  uses: readonly string[],
): Promise<PolicyCheck> {
  const code = uses.find((path) => path.startsWith("code/"));
  const { hooks = [], mcpServers = {}, pins = NO_PINS } = code ? openRuntime(session.context, basename(code)) : {};
  const recorded = { components: { ...NO_COMPONENTS, hooks, mcpServers }, pins };
  const read = async (): Promise<Pick<Capabilities, "list">> => {
    const { readSource } = await import("../../source/read.ts");
    // A working tree that is gone or broken leaves only the record.
    const source = await readSource(root, {}, session.context).catch(() => undefined);
    return { list: [...programsOf(recorded), ...(source ? (await capabilitiesOfSource(source.bundle)).list : [])] };
  };
  try {
    await requireLinkAllowed(policy, root, recorded, read);
    return {};
  } catch (error) {
    if (!hasCode(error, "policy-denied")) throw error;
    return { violation: violationOf(asSkillociError(error), error instanceof RevokedError) };
  }
}

/** For an install that is behind the lockfile, whose signers speak for the locked version only. */
function earlierEntry(policy: Policy, entry: LockedBundle, uses: readonly string[]): LockedBundle {
  const wasSigned = uses.some((path) => path.startsWith("signatures/"));
  if (!wasSigned && uses.length > 0) return { ...entry, signers: [], unsigned: true };
  const signed = { ...entry, unsigned: undefined };
  const byPolicy = { ...signed, signers: [], signersFromPolicy: true as const };
  return policyNamesSigners(policy, signed) ? byPolicy : signed;
}

function violationOf({ message, hint = "Ask whoever keeps the policy." }: SkillociError, revoked = false): Violation {
  return { revoked, reason: message, hint };
}
