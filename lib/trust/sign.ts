import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { type Attached, attachStatement, findStatement, type Statement } from "./attach.ts";
import { homeOf } from "./belonging.ts";
import { loadKeySigning } from "./sign-with-key.ts";
import type { Signer } from "./signer.ts";
import { digestsInStatement, PREDICATE_TYPE, statementFor } from "./statement.ts";

/** How to sign. Files are relative to `cwd`. */
export interface SigningOptions {
  /** A private key file, or a KMS URI that cosign takes. Default: `SKILLOCI_KEY`, else the user's default key. */
  readonly key?: string;
  /** Sign with the CI's OIDC identity. On the public Sigstore, that identity enters a public log. */
  readonly keyless?: boolean;
  readonly unsigned?: boolean;
  /** A private Sigstore's services; they need `trustedRoot`. */
  readonly fulcioUrl?: string;
  readonly rekorUrl?: string;
  readonly timestampUrl?: string;
  /** A Sigstore signing config file, in place of the three URLs. */
  readonly signingConfig?: string;
  /** A private Sigstore's trusted root file. */
  readonly trustedRoot?: string;
  /** The key's password. A function is asked only when neither password variable is set. */
  readonly password?: string | (() => Promise<string>);
}

/** A keyless signer is known from its certificate, so read the two texts after `ensureSigned`. */
export interface Signing {
  readonly description: string;
  /** What a consumer gives to `pull`. */
  readonly trustFlags: string;
  prepare(statement: Buffer): Promise<PreparedSignature>;
}

interface PreparedSignature {
  readonly signer: Signer;
  /** Logs the signature, if it is to be logged, and gives its Sigstore bundle as JSON. */
  finish(): Promise<object>;
}

/** Any scheme, since a plugin brings its own. One letter is a drive on Windows. */
const KMS_URI = /^[a-z][\w+.-]+:\/\/.*$/i;

/** Finds what can be wrong with the key or the token before anything is pushed. */
export async function loadSigning(options: SigningOptions, context: Context): Promise<Signing | undefined> {
  if (!options.unsigned) return requireSigning(options, context);
  refuseContradictions(options);
  return undefined;
}

export async function requireSigning(options: SigningOptions, context: Context): Promise<Signing> {
  refuseContradictions(options);
  if (options.keyless) return (await import("./sign-keyless.ts")).loadKeylessSigning(options, context);
  const uri = KMS_URI.exec(options.key ?? context.env.SKILLOCI_KEY?.trim() ?? "")?.[0];
  if (uri) return (await import("./sign-with-kms.ts")).loadKmsSigning(uri, context);
  return loadKeySigning(options, context);
}

function refuseContradictions(options: SigningOptions): void {
  const { key, keyless, unsigned, fulcioUrl, rekorUrl, timestampUrl, signingConfig, trustedRoot } = options;
  if ([key !== undefined, keyless, unsigned].filter(Boolean).length > 1) {
    throw new SkillociError("invalid-input", "Only one of --key, --keyless and --unsigned can be given", {
      hint: "Choose one. `skilloci sign REF` can add a second signature later.",
    });
  }
  if (!keyless && (fulcioUrl ?? rekorUrl ?? timestampUrl ?? signingConfig ?? trustedRoot) !== undefined) {
    throw new SkillociError(
      "invalid-input",
      "Sigstore's service URLs, --signing-config and --trusted-root are for keyless signing",
      {
        hint: "Add --keyless, or leave them out.",
      },
    );
  }
}

/** Adds nothing when this signer has already signed, so that pushing again changes nothing. */
export function ensureSigned(
  target: Target,
  manifest: FetchedManifest,
  signing: Signing,
  context: Context,
): Promise<Attached> {
  return attachStatement(target, manifest, approvalOf(manifest, homeOf(target.name)), signing, context);
}

/** Attaches and logs nothing, although a keyless signer has to get a certificate to learn who it is. */
export async function isSigned(
  target: Target,
  manifest: FetchedManifest,
  signing: Signing,
  context?: Context,
): Promise<boolean> {
  const { bytes, isEquivalent } = approvalOf(manifest);
  const { signer } = await signing.prepare(bytes);
  return (
    (await findStatement(target, manifest.descriptor.digest, signer, isEquivalent, undefined, context)) !== undefined
  );
}

function approvalOf({ descriptor: { digest } }: FetchedManifest, home?: string): Required<Omit<Statement, "earlier">> {
  return {
    predicateType: PREDICATE_TYPE,
    bytes: statementFor(digest, home),
    isEquivalent: (other) => digestsInStatement(other)?.includes(digest) ?? false,
  };
}
