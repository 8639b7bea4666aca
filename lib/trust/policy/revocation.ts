import { type Advice, SkillociError } from "../../errors.ts";
import { describeSigner, type Signer } from "../signer.ts";
import type { Policy, PolicyFile, SignerList } from "./policy.ts";

interface RevocableSource {
  readonly name?: string;
  readonly digest?: string;
  readonly signedWith?: readonly string[];
}

/** As much of a bundle's pin as a revocation looks at. npm's packages go by folder. */
type PinnedCode =
  | {
      readonly kind: "npm";
      readonly packages: Readonly<Record<string, { readonly name?: string; readonly version?: string }>>;
    }
  | { readonly kind: "python"; readonly packages: readonly { readonly name: string; readonly version?: string }[] }
  | { readonly kind: "image" };

/** What is known of one version of a bundle. */
export interface Revocable {
  readonly digest?: string;
  /** The sources that it was built from. */
  readonly origins?: Readonly<Record<string, RevocableSource>>;
  /** The packages of its servers. */
  readonly pins?: {
    readonly servers: readonly { readonly name: string; readonly code?: PinnedCode }[];
    readonly dependencies?: readonly { readonly code: PinnedCode }[];
  };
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
  { digest, origins = {}, signers = [], pins }: Revocable,
): string | undefined {
  const ofDigest = digest && digestRevocation(policy, digest);
  if (ofDigest) return ofDigest;
  for (const { name, digest: source, signedWith = [] } of Object.values(origins)) {
    const ofSource =
      (source && digestRevocation(policy, source)) ||
      signersRevocation(
        policy,
        signedWith.map((publicKey) => ({ publicKey })),
      );
    if (ofSource) return `is built from ${name ?? source}, which ${ofSource}`;
  }
  return (pins && packageRevocation(policy, pins)) ?? signersRevocation(policy, signers);
}

export function requireUnrevoked(policy: Policy | undefined, name: string, version: Revocable): void {
  const reason = revocationOf(policy, version);
  if (reason) throw new RevokedError(`${name} ${reason}`, { advice: LEAVE_REVOKED });
}

export function revokedSigners(policy: Policy | undefined = []): Signer[] {
  return policy.flatMap(({ revokedKeys }) => Array.from(revokedKeys.keys(), (publicKey) => ({ publicKey })));
}

export function revokesAnything(policy: Policy | undefined = []): boolean {
  return policy.some((file) => file.revokedDigests.size + file.revokedKeys.size + file.revokedPackages.length > 0);
}

/** The list without revoked keys. Throws if no signer is left. */
export function withoutRevokedKeys(policy: Policy | undefined = [], list: SignerList, repository: string): SignerList {
  const signers = list.signers.filter((signer) => !keyRevocation(policy, signer));
  if (signers.length > 0 || list.signers.length === 0) return { ...list, signers };
  throw new RevokedError(`The signing key for ${repository} is revoked`, {
    details: list.signers.map((signer) => `${describeSigner(signer)} ${keyRevocation(policy, signer)}`),
    advice: (command) =>
      list.policyFile
        ? `Ask whoever keeps ${list.policyFile} to name the new key there.`
        : `Get the publisher's new key, then run ${command("trust", "add --key NEW.pub")}.`,
  });
}

function digestRevocation(policy: Policy, digest: string): string | undefined {
  const file = policy.find(({ revokedDigests }) => revokedDigests.has(digest));
  return file && revokedBy(file, file.revokedDigests.get(digest));
}

function keyRevocation(policy: Policy, signer: Signer): string | undefined {
  if (!("publicKey" in signer)) return undefined;
  const file = policy.find(({ revokedKeys }) => revokedKeys.has(signer.publicKey));
  return file && revokedBy(file, file.revokedKeys.get(signer.publicKey));
}

function signersRevocation(policy: Policy, signers: readonly Signer[]): string | undefined {
  const [signer] = signers;
  if (!signer || !signers.every((one) => keyRevocation(policy, one))) return undefined;
  return `is signed with ${describeSigner(signer)}, which ${keyRevocation(policy, signer)}`;
}

function packageRevocation(
  policy: Policy,
  { servers, dependencies = [] }: NonNullable<Revocable["pins"]>,
): string | undefined {
  const users = [
    ...servers.map(({ name, code }) => ({ user: `the server ${name}`, code })),
    ...dependencies.map(({ code }) => ({ user: "its own scripts", code })),
  ];
  for (const file of policy.filter(({ revokedPackages }) => revokedPackages.length > 0)) {
    for (const { user, code } of users) {
      for (const { name, version } of packagesIn(code)) {
        const entry = file.revokedPackages.find(({ kind, covers }) => kind === code?.kind && covers(name, version));
        const label = version ? `${name}@${version}` : name;
        if (entry) return `pins ${label} (for ${user}), which ${revokedBy(file, entry.reason)}`;
      }
    }
  }
  return undefined;
}

function packagesIn(code: PinnedCode | undefined): readonly { name: string; version?: string }[] {
  if (code?.kind !== "npm") return code?.kind === "python" ? code.packages : [];
  return Object.entries(code.packages).map(([folder, entry]) => ({
    name: entry.name ?? folder.split("node_modules/").at(-1) ?? folder,
    version: entry.version,
  }));
}

/** The reason goes inside a sentence, on one line. */
function revokedBy({ path }: PolicyFile, reason = ""): string {
  const line = reason.replace(/\s+/g, " ").trim().replace(/\.$/, "");
  return `is revoked by ${path}${line && `: ${line}`}`;
}
