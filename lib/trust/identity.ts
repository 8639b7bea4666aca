import { shellWord } from "../support/programs.ts";
import { matchesWildcard } from "../support/wildcard.ts";

/** Who a signing certificate was issued to. */
export interface Identity {
  readonly identity: string;
  readonly issuer: string;
  readonly sourceRepository?: string;
}

/** Any text without a `*`, or a URL with its wildcards all in the ref after `@`. */
export const IDENTITY_PATTERN = /^(?:[^*\s]+|[a-z]+:\/\/[^/@*\s]+\/[^@*\s]+@\S+)$/;

export function identityMatches(wanted: Identity, actual: Identity): boolean {
  return (
    wanted.issuer === actual.issuer &&
    matchesWildcard(wanted.identity, actual.identity) &&
    (wanted.sourceRepository === undefined || wanted.sourceRepository === actual.sourceRepository)
  );
}

/** The flags that accept this identity. A release workflow's next tag is accepted too. */
export function identityFlags({ identity, issuer, sourceRepository }: Identity): string {
  const anyTag = identity.replace(/@refs\/tags\/.+$/, "@refs/tags/*");
  const flags = [flag("identity", IDENTITY_PATTERN.test(anyTag) ? anyTag : identity), flag("issuer", issuer)];
  return [...flags, ...(sourceRepository ? [flag("source-repository", sourceRepository)] : [])].join(" ");
}

/** People paste these into a shell, and the value may come from anyone's certificate. */
export function flag(name: string, value: string): string {
  return `--${name} ${shellWord(value)}`;
}
