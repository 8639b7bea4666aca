import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import canonicalize from "canonicalize";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import { textOf } from "../support/files.ts";
import type { JsonObject } from "../support/json.ts";
import { validate } from "../support/validate.ts";
import { IDENTITY_PATTERN } from "./identity.ts";
import { describeKey, hintOf, PUBLIC_KEY_PATTERN, parsePublicKey } from "./public-key.ts";
import { readTrustFile } from "./trust-file.ts";

/** Someone who may sign a bundle, as the lockfile holds them. */
export type Signer = KeySigner | IdentitySigner;

export interface KeySigner {
  /** Base64 SPKI of an ECDSA P-256 key. */
  readonly publicKey: string;
}

export interface IdentitySigner {
  /** The certificate's subject, matched whole. `*` is a wildcard in the ref after `@`. */
  readonly identity: string;
  readonly issuer: string;
  /** The repository whose workflow run signed. A reusable workflow's identity is shared by all its callers. */
  readonly sourceRepository?: string;
  /** A private Sigstore's `trusted_root.json`. Default: the public Sigstore. */
  readonly trustedRoot?: JsonObject;
}

/** Whose signature to accept. Files are relative to `cwd`. */
export interface TrustOptions {
  /** A public key file. */
  readonly key?: string;
  /** A keyless identity; needs `issuer`. */
  readonly identity?: string;
  readonly issuer?: string;
  readonly sourceRepository?: string;
  /** A private Sigstore's trusted root file. */
  readonly trustedRoot?: string;
  readonly allowUnsigned?: boolean;
  /** Lock no signer, and trust those that the policy names. */
  readonly signersFromPolicy?: boolean;
  /** A policy file to obey, as well as the user's and the machine's. */
  readonly policy?: string;
}

const exact = v.pipe(v.string(), v.regex(/^[^*\s]+$/, "must be exact, with no `*` or space"));
export const jsonObjectSchema = v.record(v.string(), v.unknown()) as v.GenericSchema<JsonObject>;

const identitySignerSchema = v.strictObject({
  identity: v.pipe(v.string(), v.regex(IDENTITY_PATTERN, "may have `*` only in the ref after `@`, and no space")),
  issuer: exact,
  sourceRepository: v.optional(exact),
  trustedRoot: v.optional(jsonObjectSchema),
});

export const signerSchema = v.union(
  [
    v.strictObject({ publicKey: v.pipe(v.string(), v.regex(PUBLIC_KEY_PATTERN, "is not a P-256 key in base64")) }),
    identitySignerSchema,
  ],
  "a signer is `publicKey` alone, or `identity` and `issuer` with an optional `sourceRepository` and `trustedRoot`",
);

export function describeSigner(signer: Signer): string {
  if ("publicKey" in signer) return describeKey(hintOf(signer.publicKey));
  const { identity, issuer, sourceRepository, trustedRoot } = signer;
  const source = sourceRepository ? `, built from ${sourceRepository}` : "";
  const root = trustedRoot ? `, private trusted root ${sha256(canonicalize(trustedRoot) ?? "").slice(0, 16)}` : "";
  return `${identity} (issuer ${issuer}${source}${root})`;
}

export function sameSigner(a: Signer, b: Signer): boolean {
  const fieldsOf = (signer: Signer): unknown[] =>
    "publicKey" in signer
      ? [signer.publicKey]
      : [signer.identity, signer.issuer, signer.sourceRepository, signer.trustedRoot];
  return isDeepStrictEqual(fieldsOf(a), fieldsOf(b));
}

/** The identity that counts towards a threshold. Two refs of one workflow count once. */
export function partyOf(signer: Signer): string {
  if ("publicKey" in signer) return signer.publicKey;
  return `${signer.issuer} ${signer.identity.replace(/(:\/\/[^@]*)@.*/, "$1")}`;
}

export function countParties(signers: readonly Signer[]): number {
  const sourceOf = (signer: Signer): string => ("publicKey" in signer ? "" : (signer.sourceRepository ?? ""));
  return new Set(signers.map((signer) => `${partyOf(signer)} ${sourceOf(signer)}`)).size;
}

/** Empty when the options name nobody. */
export async function signersFromOptions(options: TrustOptions, context: Context): Promise<Signer[]> {
  const { key, identity, issuer, sourceRepository, trustedRoot } = options;
  const signers: Signer[] = key === undefined ? [] : [readKeySigner(key, context.cwd)];
  if ([identity, issuer, sourceRepository, trustedRoot].some((value) => value !== undefined)) {
    signers.push(await readIdentitySigner({ identity, issuer, sourceRepository, trustedRoot }, context.cwd));
  }
  if (options.allowUnsigned && signers.length > 0) {
    throw new SkillociError("invalid-input", "--allow-unsigned cannot be given with a signer", {
      hint: "Keep the signer to have the signature checked, or --allow-unsigned to check none.",
    });
  }
  if (options.signersFromPolicy && (options.allowUnsigned || signers.length > 0)) {
    throw new SkillociError(
      "invalid-input",
      "--signers-from-policy cannot be given with a signer or --allow-unsigned",
      {
        hint: "Keep one of them. With --signers-from-policy, the policy alone says who may sign.",
      },
    );
  }
  return signers;
}

export function readKeySigner(file: string, folder: string): KeySigner {
  if (/^[a-z][\w+.-]+:\/\//i.test(file)) {
    throw new SkillociError("invalid-input", "A KMS URI can sign, but trusting takes a public key file", {
      hint: "The publisher gets it with `cosign public-key --key URI > team.pub`.",
    });
  }
  const what = keyFileName(file);
  return { publicKey: parsePublicKey(textOf(readTrustFile(resolve(folder, file), what)), what) };
}

/** For messages. Never the key itself, if that was given in place of a path. */
export function keyFileName(file: string): string {
  return /-----|[\w+/]{200}/.test(file) ? "The value given as a key file" : file;
}

/** `trustedRoot` is a file's path, or its content. */
export async function readIdentitySigner(
  fields: Partial<Omit<IdentitySigner, "trustedRoot">> & { readonly trustedRoot?: string | JsonObject },
  folder: string,
): Promise<IdentitySigner> {
  const { identity, issuer, sourceRepository, trustedRoot } = fields;
  const signer = validate(
    identitySignerSchema,
    { identity, issuer, ...(sourceRepository !== undefined && { sourceRepository }) },
    { what: "The keyless signer", hint: "Give both identity and issuer. `skilloci inspect REF` shows who signed." },
  );
  if (trustedRoot === undefined) return signer;
  const { loadTrustedRoot } = await import("./trusted-root.ts");
  return { ...signer, trustedRoot: loadTrustedRoot(trustedRoot, folder) };
}
