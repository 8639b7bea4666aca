import * as v from "valibot";
import { nameSchema, originFields } from "../bundle/config-schema.ts";
import type { Origin } from "../bundle/model.ts";
import { parseReference, TAG_PATTERN } from "../oci/reference.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { compareText } from "../support/json.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import type { Identity } from "../trust/identity.ts";
import type { KeySigner } from "../trust/signer.ts";

/** What a catalogue says of one version of a bundle. */
export interface Release {
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
  /** Whose signature the catalogue's publisher verified. It tells a reader whom to expect, never whom to trust. */
  readonly signer: KeySigner | Identity;
  /** A hash of the signers and rules that it was verified against. */
  readonly verifiedAgainst: string;
  readonly name: string;
  readonly version?: string;
  readonly description?: string;
  readonly license?: string;
  readonly keywords?: readonly string[];
  readonly origins: readonly Origin[];
  readonly deprecated?: Deprecation;
  readonly parts: readonly CatalogPart[];
  readonly capabilities: readonly CatalogCapability[];
}

/** Those of one repository, first choice first. */
export type Releases = readonly [Release, ...Release[]];

export interface CatalogPart {
  /** `skill`, `command`, `agent`, `hook` or `server`. */
  readonly kind: string;
  readonly name: string;
  readonly description?: string;
}

/** Something that the bundle can run or reach, as `inspect` names it. */
export interface CatalogCapability {
  readonly kind: string;
  readonly name: string;
  readonly detail: string;
}

const text = v.optional(v.string());

/** Unknown fields are ignored, and kinds are any text, so that a later skilloci can add to both. */
export const releaseSchema: v.GenericSchema<unknown, Release> = v.object({
  repository: v.pipe(v.string(), v.check(isRepository, "must be a repository, with no tag")),
  tag: v.pipe(v.string(), v.regex(TAG_PATTERN, "must be a tag")),
  digest: v.pipe(v.string(), v.regex(DIGEST_PATTERN, "must be a SHA-256 digest")),
  signer: v.union([
    v.object({ publicKey: v.string() }),
    v.object({ identity: v.string(), issuer: v.string(), sourceRepository: text }),
  ]),
  verifiedAgainst: v.string(),
  name: nameSchema,
  version: text,
  description: text,
  license: text,
  keywords: v.optional(v.array(v.string())),
  origins: v.array(v.object({ name: v.string(), ...originFields })),
  deprecated: v.optional(v.object({ message: v.string(), use: text })),
  parts: v.array(v.object({ kind: v.string(), name: v.string(), description: text })),
  capabilities: v.array(v.object({ kind: v.string(), name: v.string(), detail: v.string() })),
});

/** Sorted by repository. Within one, the order stays. */
export function byRepository(releases: readonly Release[]): Releases[] {
  const groups = new Map<string, Releases>();
  for (const release of releases) {
    const earlier = groups.get(release.repository);
    groups.set(release.repository, earlier ? [...earlier, release] : [release]);
  }
  return [...groups.values()].sort(([a], [b]) => compareText(a.repository, b.repository));
}

function isRepository(name: string): boolean {
  try {
    return parseReference(name).repository === name;
  } catch {
    return false;
  }
}
