import { SkillociError } from "../../errors.ts";
import { isGit } from "../../git/name.ts";
import type { AttestationKind } from "../attestations.ts";
import { describeSigner, partyOf, type Signer } from "../signer.ts";
import { isUnderPrefix, normalRepository } from "./prefix.ts";
import { requireUnrevoked, withoutRevokedKeys } from "./revocation.ts";
import type { DeniedKind } from "./schema.ts";

export { revocationOf } from "./revocation.ts";

/** Every policy that is in force, included ones too. All of them have to agree, so none can loosen another. */
export type Policy = readonly PolicyFile[];

export interface PolicyFile {
  /** The file, or the reference and serial of an included policy. */
  readonly path: string;
  /** Absent in a policy that only revokes, or includes others. */
  readonly rules?: readonly Rule[];
  /** Each with its reason, if one is given. */
  readonly revokedDigests: ReadonlyMap<string, string | undefined>;
  readonly revokedKeys: ReadonlyMap<string, string | undefined>;
  readonly revokedPackages: readonly RevokedPackage[];
  readonly includes: readonly Include[];
  readonly install?: readonly MandatoryBundle[];
  /** As written, such as `7d`. It counts from `policy push`. */
  readonly expires?: string;
}

/** One entry of `install`. A layout's path is absolute. */
export interface MandatoryBundle {
  readonly reference: string;
  readonly repository: string;
  /** Its range, tag or digest. */
  readonly wanted?: string;
}

export interface RevokedPackage {
  readonly kind: "npm" | "python";
  readonly purl: string;
  readonly versions?: string;
  readonly reason?: string;
  covers(name: string, version: string | undefined): boolean;
}

export interface Rule {
  readonly prefix: string;
  readonly signers: readonly Signer[] | "any";
  readonly allowUnsigned?: boolean;
  readonly threshold?: number;
  readonly deny?: readonly DeniedKind[];
  readonly require?: readonly (AttestationKind | "access" | "sandbox")[];
}

export interface Include {
  readonly from: string;
  readonly publishedAs?: string;
  readonly signers: readonly Signer[];
  readonly threshold?: number;
  /** As written, such as `24h`. */
  readonly maxAge?: string;
}

/** What the lockfile or the flags ask for. */
export interface TrustRequest {
  /** As locked, never a mirror's name. */
  readonly repository: string;
  readonly digest: string;
  readonly signers?: readonly Signer[];
  readonly unsigned?: boolean;
  readonly signersFromPolicy?: boolean;
}

export interface Acceptance {
  readonly repository: string;
  readonly unsigned: boolean;
  /** A signature has to be by someone on each list. With no list, nobody is trusted. */
  readonly lists: readonly SignerList[];
  /** The rule of each policy, for what only the bundle itself can settle. */
  readonly rules?: readonly AppliedRule[];
}

export interface SignerList {
  readonly signers: readonly Signer[];
  /** How many different signers of the list have to have signed. Default: one. */
  readonly threshold?: number;
  /** Absent for the list from the lockfile or the flags. */
  readonly policyFile?: string;
}

export type AppliedRule = Rule & { readonly policyFile: string };

/** Decides what it can without a signature, and says what the signature has to satisfy. */
export function applyPolicy(
  policy: Policy | undefined,
  request: Omit<TrustRequest, "digest"> & { readonly digest?: string },
): Acceptance {
  const { repository, digest, signers = [] } = request;
  requireUnrevoked(policy, `${repository}@${digest}`, { digest });
  // A named signer is always checked, even in a lockfile that also says `unsigned`.
  const unsigned = request.unsigned === true && signers.length === 0;
  const rules = (policy ?? []).flatMap((file) => requireRule(file, repository));
  const lists: SignerList[] = signers.length > 0 ? [{ signers }] : [];
  for (const rule of rules) {
    const { threshold, policyFile } = rule;
    if (unsigned && !rule.allowUnsigned) throw denied(rule, `${repository} may not be installed unsigned`);
    if (unsigned || rule.signers === "any") continue;
    lists.push({ signers: requireOverlap(rule, rule.signers, request), threshold, policyFile });
  }
  if (request.signersFromPolicy && !lists.some(({ policyFile }) => policyFile)) throw noSignersNamed(repository);
  return { repository, unsigned, rules, lists: lists.map((list) => withoutRevokedKeys(policy, list, repository)) };
}

/** Whether verifying this entry demands a signer whom a policy lists. */
export function policyNamesSigners(
  policy: Policy | undefined,
  { repository, unsigned }: Pick<TrustRequest, "repository" | "unsigned">,
): boolean {
  return !unsigned && (policy ?? []).some((file) => Array.isArray(ruleFor(file, repository)?.signers));
}

/** Those whom the policies list for a repository. */
export function signersNamedFor(policy: Policy, repository: string): Signer[] {
  return policy.flatMap((file) => {
    const signers = ruleFor(file, repository)?.signers ?? [];
    return signers === "any" ? [] : signers;
  });
}

/** Without a repository: whether any rule does. */
export function requiresSandbox(policy: Policy, repository?: string): boolean {
  const rules = policy.flatMap((file) => (repository === undefined ? file.rules : ruleFor(file, repository)) ?? []);
  return rules.some((rule) => rule.require?.includes("sandbox"));
}

export function denied(
  { policyFile }: Pick<AppliedRule, "policyFile">,
  message: string,
  details: readonly string[] = [],
  hint = "If the lockfile changed, find out who changed it. If this should be allowed, ask whoever keeps the policy.",
): SkillociError {
  return new SkillociError("policy-denied", message, { details: [`policy: ${policyFile}`, ...details], hint });
}

/** The longest prefix decides alone. */
function ruleFor({ rules = [] }: PolicyFile, repository: string): Rule | undefined {
  const normal = normalRepository(repository);
  return rules
    .filter(({ prefix }) => isUnderPrefix(normal, prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length)[0];
}

function requireRule(file: PolicyFile, repository: string): AppliedRule[] {
  if (!file.rules) return [];
  const source = { policyFile: file.path };
  const rule = ruleFor(file, repository);
  if (!rule) throw denied(source, `No rule allows ${repository}`);
  if (rule.signers.length === 0 && !rule.allowUnsigned) throw denied(source, `Nobody may publish ${repository}`);
  if (rule.deny?.includes("git") && isGit(repository)) {
    const hint = "Install a signed bundle of it instead, or ask whoever keeps the policy.";
    throw denied(source, `${repository} is a git source, and the policy denies those`, [], hint);
  }
  return [{ ...rule, ...source }];
}

/** Identities are compared up to their refs here. Only the certificate can settle those. */
function requireOverlap(
  rule: AppliedRule,
  allowed: readonly Signer[],
  { repository, signers = [] }: Pick<TrustRequest, "repository" | "signers">,
): readonly Signer[] {
  const parties = allowed.map(partyOf);
  if (signers.length === 0 || signers.some((signer) => parties.includes(partyOf(signer)))) return allowed;
  throw denied(rule, `That signer may not publish ${repository}`, [
    ...signers.map((signer) => `asked for: ${describeSigner(signer)}`),
    ...allowed.map((signer) => `allowed: ${describeSigner(signer)}`),
  ]);
}

function noSignersNamed(repository: string): SkillociError {
  return new SkillociError("policy-denied", `The signers of ${repository} are left to the policy, which names none`, {
    hint: "Ask whoever keeps your policy for a rule that lists its signers. docs/guides/policy.md shows where the file goes.",
  });
}
