import { type AuditOptions, audit } from "../check/audit.ts";
import {
  type Check,
  checkHarnesses,
  checkProbes,
  checkRequiredPrograms,
  checkServers,
  checkWarnings,
} from "../check/checks.ts";
import { checkConfinement } from "../check/confinement.ts";
import { checkGuards } from "../check/guards.ts";
import { checkLauncher } from "../check/launcher.ts";
import { checkManaged, checkMandatory } from "../check/managed.ts";
import { checkSettings } from "../check/settings.ts";
import { resultOfAudit, type VerifyResult } from "../check/verification.ts";
import type { CommonOptions } from "../context.ts";
import { hintFrom } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { scopeFlags } from "../project/scope-flags.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { managedReports } from "../sync/managed.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface DoctorOptions
  extends CommonOptions,
    ScopeOptions,
    RegistryOptions,
    Pick<AuditOptions, "harnesses">,
    Pick<TrustOptions, "policy"> {
  /** Also ask each harness's own CLI what it loaded. Most start the configured MCP servers to answer. */
  readonly probe?: boolean;
  /** Fail on warnings too. */
  readonly strict?: boolean;
}

export interface DoctorResult {
  readonly ok: boolean;
  readonly verification: VerifyResult;
  readonly checks: readonly Check[];
}

/** Verifies, then checks all else that stands between an install and a working agent. */
export function doctor(options: DoctorOptions = {}): Promise<DoctorResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const audited = await audit(session, options, options.probe);
    const { desired, drift, warnings } = audited;
    const verification = await resultOfAudit(audited, {}, context);
    const managed = await managedReports(desired, context);
    const drafts = [
      ...(await checkLauncher(desired, context)),
      ...(await checkRequiredPrograms(desired, context)),
      ...(await checkSettings(desired, context)),
      ...checkServers(desired),
      ...(await checkHarnesses(desired, managed, context)),
      ...(await checkGuards(audited, managed, context)),
      ...checkManaged(managed),
      ...(await checkMandatory(session)),
      ...(await checkConfinement(desired, context)),
      ...checkWarnings(warnings),
      // Asking a harness starts what is installed, so that has to be what was signed.
      ...(options.probe && drift.length === 0 ? await checkProbes(desired, context) : []),
    ];
    const checks = drafts.map(
      ({ fix, ...check }): Check => ({ ...check, ...(fix && { fix: hintFrom(fix, () => scopeFlags(options)) }) }),
    );
    const failing = options.strict ? ["failed", "warning"] : ["failed"];
    return { ok: verification.ok && !checks.some(({ status }) => failing.includes(status)), verification, checks };
  });
}
