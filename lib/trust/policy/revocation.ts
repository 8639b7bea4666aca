import { type Advice, SkillociError } from "../../errors.ts";
import { describeSigner, type Signer } from "../signer.ts";
import type { Policy, PolicyFile, SignerList } from "./policy.ts";

/** What is known of one version of a bundle. */
export interface Revocable {
  readonly digest?: string;
  /** The sources that it was built from. */
  readonly origins?: Readonly<Record<string, { readonly digest?: string; readonly name?: string }>>;
  /** Who signed it. It is revoked when all of them are. */
  readonly signers?: readonly Signer[];
}

/** Tells a revocation from the policy's other refusals, for a range that passes over it. */
export class RevokedError extends SkillociError {
  constructor(message: string, options: ConstructorParameters<typeof SkillociError>[2]) {
    super("policy-denied", message, options);
  }
}

export const LEAVE_REVOKED: Advice = (command) =>
  `Run ${command("update")} for another version in its range, or pull one by name. \`skilloci enforce\` uninstalls this one.`;

/** Why that version is revoked, in words that follow its name. Undefined when it is not. */
export function revocationOf(
  policy: Policy | undefined = [],
  { digest, origins = {}, signers = [] }: Revocable,
): string | undefined {
  for (const { path, revokedDigests } of policy) {
    if (digest && revokedDigests.has(digest)) return `is revoked by ${path}`;
    const source = Object.values(origins).find((origin) => origin.digest && revokedDigests.has(origin.digest));
    if (source) return `is built from ${source.name ?? source.digest}, which is revoked by ${path}`;
  }
  const [signer] = signers;
  if (!signer || !signers.every((one) => revokerOf(policy, one))) return undefined;
  return `is signed with ${describeSigner(signer)}, which is revoked by ${revokerOf(policy, signer)?.path}`;
}

export function requireUnrevoked(policy: Policy | undefined, name: string, version: Revocable): void {
  const reason = revocationOf(policy, version);
  if (reason) throw new RevokedError(`${name} ${reason}`, { advice: LEAVE_REVOKED });
}

export function revokedSigners(policy: Policy | undefined = []): Signer[] {
  return policy.flatMap(({ revokedKeys }) => revokedKeys.map((publicKey) => ({ publicKey })));
}

export function revokesAnything(policy: Policy | undefined = []): boolean {
  return policy.some(({ revokedDigests, revokedKeys }) => revokedDigests.size + revokedKeys.length > 0);
}

/** The list without revoked keys. Throws if no signer is left. */
export function withoutRevokedKeys(policy: Policy | undefined = [], list: SignerList, repository: string): SignerList {
  const signers = list.signers.filter((signer) => !revokerOf(policy, signer));
  if (signers.length > 0 || list.signers.length === 0) return { ...list, signers };
  throw new RevokedError(`The signing key for ${repository} is revoked`, {
    details: list.signers.map((signer) => `${describeSigner(signer)} is revoked by ${revokerOf(policy, signer)?.path}`),
    advice: (command) =>
      list.policyFile
        ? `Ask whoever keeps ${list.policyFile} to name the new key there.`
        : `Get the publisher's new key, then run ${command("trust", "add --key NEW.pub")}.`,
  });
}

function revokerOf(policy: Policy, signer: Signer): PolicyFile | undefined {
  return policy.find(({ revokedKeys }) => "publicKey" in signer && revokedKeys.includes(signer.publicKey));
}
