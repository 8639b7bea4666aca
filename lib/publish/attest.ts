import type { BundleIndex } from "../bundle/model.ts";
import type { Context } from "../context.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { sbomOfBundle } from "../sbom/document.ts";
import type { Source } from "../source/read.ts";
import { attachStatement } from "../trust/attach.ts";
import {
  type Attestation,
  type AttestationKind,
  attestationFor,
  findAttestations,
  PREDICATE_TYPES,
  readAttestation,
} from "../trust/attestations.ts";
import type { Signing } from "../trust/sign.ts";
import { readGitState } from "./git-state.ts";
import { buildIn, provenanceOf } from "./provenance.ts";

export interface PublishedAttestation {
  readonly kind: AttestationKind;
  /** Of the manifest that holds it. */
  readonly digest: string;
  /** False when this signer's was there already. */
  readonly created: boolean;
}

/** Attaches the SBOM and the provenance, unless this signer has done so before. */
type Attest = (target: Target, manifest: FetchedManifest, signing: Signing) => Promise<PublishedAttestation[]>;

/** Looks at git before anything is written, since a destination inside the source would make the tree dirty. */
export async function prepareAttestations(
  source: Source,
  plugin: string | undefined,
  context: Context,
): Promise<Attest> {
  const state = readGitState(source, context);
  if (!state) context.warn("git finds no repository at the source, so the provenance names no commit");
  else if (!state.clean)
    context.warn("The working tree has changes that are not committed, and the provenance says so");
  const facts = { index: source.bundle, provenance: provenanceOf(source.bundle, state, plugin, context.env) };
  return (target, manifest, signing) => attest(target, manifest, facts, signing, context);
}

async function attest(
  target: Target,
  manifest: FetchedManifest,
  { index, provenance }: { readonly index: BundleIndex; readonly provenance: object },
  signing: Signing,
  context: Context,
): Promise<PublishedAttestation[]> {
  const { digest } = manifest.descriptor;
  const attestations: Attestation[] = [
    { kind: "sbom", predicate: sbomOfBundle({ index, digest }) },
    { kind: "provenance", predicate: provenance },
  ];
  const published: PublishedAttestation[] = [];
  for (const ours of attestations) {
    const { kind } = ours;
    const statement = {
      predicateType: PREDICATE_TYPES[kind],
      bytes: attestationFor(digest, index.name, ours),
      earlier: findAttestations(target, digest, kind),
      isEquivalent: (bytes: Buffer) => makesNeedless(readAttestation(digest, bytes), ours),
    };
    published.push({ kind, ...(await attachStatement(target, manifest, statement, signing, context)) });
  }
  return published;
}

/** Earlier provenance for this digest is kept, unless the new one is the first that names a clean commit. */
function makesNeedless(earlier: Attestation | undefined, ours: Attestation): boolean {
  if (earlier?.kind !== ours.kind) return false;
  return !buildIn(ours.predicate).clean || buildIn(earlier.predicate).clean === true;
}
