import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isGit } from "../git/name.ts";
import { type LockedBundle, withBundle } from "../project/lockfile.ts";
import { exclusively } from "../project/project.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { type Session, withSession } from "../session.ts";
import { writeLockfile } from "../sync/apply.ts";
import { acceptSigners } from "../sync/gate/accepted.ts";
import { applyPolicy } from "../trust/policy/policy.ts";
import { describeSigner, type Signer, sameSigner, signersFromOptions, type TrustOptions } from "../trust/signer.ts";

export interface TrustChangeOptions extends CommonOptions, ScopeOptions, Omit<TrustOptions, "allowUnsigned"> {
  readonly action: "add" | "remove";
  /** May be left out when only one bundle is locked. */
  readonly name?: string;
}

export interface TrustChangeResult {
  readonly name: string;
  readonly lockfile: string;
  readonly lockfileChanged: boolean;
  /** Who may sign it now. */
  readonly signers: readonly string[];
}

/** Changes a locked bundle's signers, and nothing else. */
export function trust(options: TrustChangeOptions): Promise<TrustChangeResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const workspace = findWorkspace(options, context);
    const named = await signersFromOptions(options, context);
    if (named.length === 0) {
      throw new SkillociError("invalid-input", "No signer was named", {
        hint: "Add --key FILE.pub, or --identity ID --issuer URL.",
      });
    }
    return exclusively(workspace, context, async () => {
      const state = readState(workspace, context);
      const [first, ...others] = selectLocked(workspace, state, options.name);
      if (!first || others.length > 0) {
        throw new SkillociError("invalid-input", "Several bundles are locked", {
          hint: `Name one of: ${[...state.lock.bundles.keys()].join(", ")}.`,
        });
      }
      const [name, locked] = first;
      if (isGit(locked.repository)) {
        throw new SkillociError("invalid-input", `${name} comes from git, where nothing is signed`, {
          hint: "To have it signed, publish it with `skilloci push`, and pull that.",
        });
      }
      if (locked.signers.length === 0 && !locked.unsigned) {
        throw new SkillociError("invalid-input", `${name} takes its signers from the policy`, {
          advice: (command) => `Change them there, or lock one with ${command("pull", "REF --key FILE.pub")}.`,
        });
      }
      const signers =
        options.action === "add" ? await withSigners(session, locked, named) : withoutSigners(name, locked, named);
      const lockfileChanged = signers.length !== locked.signers.length;
      if (lockfileChanged)
        writeLockfile(workspace, withBundle(state.lock, name, { ...locked, signers, unsigned: undefined }));
      if (options.action === "add") acceptSigners({ session, context, workspace, state }, name, locked, named);
      return { name, lockfile: workspace.lockfile, lockfileChanged, signers: signers.map(describeSigner) };
    });
  });
}

async function withSigners(
  session: Session,
  { repository, signers }: LockedBundle,
  named: readonly Signer[],
): Promise<Signer[]> {
  const policy = await session.policy();
  // Without the digest: a revoked version must not block the change of signer that its update needs.
  for (const signer of named) applyPolicy(policy, { repository, signers: [signer] });
  return [...signers, ...named.filter((signer) => !signers.some((known) => sameSigner(known, signer)))];
}

function withoutSigners(name: string, { signers }: LockedBundle, named: readonly Signer[]): Signer[] {
  const left = signers.filter((signer) => !named.some((one) => sameSigner(one, signer)));
  const details = signers.map((signer) => `trusted: ${describeSigner(signer)}`);
  if (signers.length - left.length < named.length) {
    throw new SkillociError("invalid-input", `That is not a signer of ${name}`, {
      details,
      hint: "Name it with the flags that added it.",
    });
  }
  if (left.length === 0) {
    throw new SkillociError("invalid-input", `That is the last signer of ${name}`, {
      details,
      advice: (command) => `Add its successor first, with ${command("trust", "add")}.`,
    });
  }
  return left;
}
