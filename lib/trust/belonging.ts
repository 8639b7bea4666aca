import { isGit } from "../git/name.ts";
import { localPathOf } from "../oci/reference.ts";
import { homeInStatement } from "./statement.ts";
import type { SignatureVerdict } from "./verify.ts";

// Anyone who can push can copy a signer's bundle, signature and all, into another of that signer's repositories.

export interface Misplacement {
  readonly repository: string;
  /** What the signed data says in its place. */
  readonly claim: string;
  /** False when the signature does not say where the bundle belongs, so that only the names differ. */
  readonly isCertain: boolean;
}

/**
 * The last part of a repository's name, which mirrors and promotion keep.
 * A layout or an archive has none: whoever carries it chooses its name.
 */
export function homeOf(repository: string): string | undefined {
  return localPathOf(repository) || isGit(repository) ? undefined : repository.split("/").at(-1);
}

/** A signed bundle belongs in a repository of its own name, or of the name that it was signed in. */
export function misplacementOf(repository: string, name: string, verdict: SignatureVerdict): Misplacement | undefined {
  const here = homeOf(repository);
  if (!verdict.signed || here === undefined || here === name.toLowerCase()) return undefined;
  const homes = verdict.approvals.flatMap(
    ({ signature: { bundle } }) => homeInStatement(Buffer.from(bundle.dsseEnvelope?.payload ?? "", "base64")) ?? [],
  );
  if (homes.includes(here)) return undefined;
  const [home] = homes;
  const claim = `is called ${name}${home ? ` and was signed in a repository called ${home}` : ""}`;
  return { repository, claim, isCertain: home !== undefined };
}
