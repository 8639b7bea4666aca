import type { Context } from "../context.ts";
import { identityMatches } from "../trust/identity.ts";
import { readKeySigner, type Signer, signersFromOptions, type TrustOptions } from "../trust/signer.ts";
import type { Release } from "./release.ts";

export interface CatalogTrustOptions extends TrustOptions {
  /** Public key files of those who sign the listed bundles, where that is not who signs the catalogue. */
  readonly bundleKeys?: readonly string[];
}

/** Someone whom the user named, with the words that name them to `pull`. */
export interface NamedSigner {
  readonly signer: Signer;
  readonly words: readonly string[];
}

export async function namedSigners(options: CatalogTrustOptions, context: Context): Promise<NamedSigner[]> {
  const { key, bundleKeys = [], identity, issuer, sourceRepository, trustedRoot } = options;
  const keys = [...(key === undefined ? [] : [key]), ...bundleKeys];
  const keyless = await signersFromOptions({ identity, issuer, sourceRepository, trustedRoot }, context);
  const words = flagWords({ identity, issuer, "source-repository": sourceRepository, "trusted-root": trustedRoot });
  return [
    ...keys.map((file) => ({ signer: readKeySigner(file, context.cwd), words: flagWords({ key: file }) })),
    ...keyless.map((signer) => ({ signer, words })),
  ];
}

export function isSignerOf({ signer: actual }: Release, named: Signer): boolean {
  if ("publicKey" in named) return "publicKey" in actual && actual.publicKey === named.publicKey;
  return "identity" in actual && identityMatches(named, actual);
}

/** The flags that have a value, as arguments. */
export function flagWords(flags: Readonly<Record<string, string | boolean | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value !== "string") return value ? [`--${name}`] : [];
    return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
  });
}
