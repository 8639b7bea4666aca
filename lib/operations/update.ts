import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { HarnessOptions } from "../project/harness-choice.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import { findWorkspace, type ScopeOptions, selectLocked, type Workspace } from "../project/workspace.ts";
import { entryOf, type ResolvedEntry } from "../resolve/lock-entry.ts";
import { type ApprovalOptions, type Review, requireApproval, review } from "../resolve/review.ts";
import { resolveBundle, verifyResolved } from "../resolve/verified.ts";
import { isOlder, wantedReference } from "../resolve/wanted.ts";
import { type Session, settle, withSession } from "../session.ts";
import { apply, type WriteOptions } from "../sync/apply.ts";
import { decideInstall, type InstallResult, installResult } from "../sync/install.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface UpdateOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    ApprovalOptions,
    WriteOptions,
    RegistryOptions,
    Pick<TrustOptions, "policy"> {
  /** Default: every locked bundle. */
  readonly name?: string;
  /** Take the highest stable version, whatever the lockfile wants. */
  readonly latest?: boolean;
}

export interface UpdateResult extends InstallResult {
  /** One for each bundle that moved. */
  readonly updates: readonly Review[];
}

/** Resolves what the lockfile wants, verifies it with the locked signers, has it approved, and installs. */
export function update(options: UpdateOptions = {}): Promise<UpdateResult> {
  return withSession(options, async (session) => {
    const workspace = findWorkspace(options, session.context);
    const { decision, applied } = await apply(workspace, options, session.context, async (state) => {
      const found = await settle(
        selectLocked(workspace, state, options.name).map(async ([name, earlier]) => {
          const candidate = await successorOf(session, workspace, name, earlier, options.latest);
          return candidate ? [{ candidate, review: await review(session, workspace, earlier, candidate) }] : [];
        }),
      );
      const updates = found.flat().map((one) => one.review);
      if (!options.dryRun) await requireApproval(updates, options);
      const candidates = found.flat().map((one) => one.candidate);
      return { ...(await decideInstall(session, workspace, state, { ...options, candidates })), updates };
    });
    return { ...(await installResult(session, decision, applied)), updates: decision.updates };
  });
}

async function successorOf(
  session: Session,
  workspace: Workspace,
  name: string,
  earlier: LockedBundle,
  latest = false,
): Promise<ResolvedEntry | undefined> {
  const wanted = wantedReference(workspace, earlier);
  const resolved = await resolveBundle(session, latest ? { repository: wanted.repository } : wanted);
  if (resolved.manifest.descriptor.digest === earlier.digest) return undefined;
  // The locked version may be a pre-release, above every stable one.
  if (latest && isOlder(resolved.tag, earlier.version)) return undefined;
  resolved.repository.prefetch(resolved.manifest);
  const verified = await verifyResolved(session, resolved, earlier.repository, earlier);
  const { version } = verified.artifact.index;
  if (isOlder(version, earlier.version)) {
    throw new SkillociError(
      "digest-mismatch",
      `${earlier.repository}:${earlier.wanted} now gives ${version}, which is older than the locked ${earlier.version}`,
      {
        hint: `Ask the publisher why. To go back on purpose, run \`skilloci pull ${earlier.repository}:${version}\`.`,
      },
    );
  }
  const moved = wanted.range ? `^${versionOfTag(resolved.tag ?? "")}` : resolved.tag;
  return entryOf(name, { ...earlier, wanted: (latest && moved) || earlier.wanted }, earlier, verified, earlier);
}
