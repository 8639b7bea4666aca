import { partsOf } from "../bundle/parts.ts";
import type { LockedArtifact } from "../resolve/open.ts";
import { bundleRankerOf } from "../search/bundles.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import { describeSigner } from "../trust/signer.ts";
import { isOffered, offeredByRepository } from "./offer.ts";
import type { OpenedCatalog } from "./open.ts";
import { type PullLine, pullLine } from "./pull-line.ts";
import type { CatalogCapability, CatalogPart, Release } from "./release.ts";

/** A bundle of a catalogue that matches a query. */
export interface AvailableHit {
  readonly name: string;
  readonly version: string | null;
  readonly description: string | null;
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
  /** Who the catalogue says signed it. */
  readonly signer: string;
  readonly deprecated?: Deprecation;
  /** Those that match, best first. */
  readonly parts: readonly CatalogPart[];
  readonly capabilities: readonly CatalogCapability[];
  readonly pull: PullLine;
  /** Higher is better. Comparable only within one search. */
  readonly score: number;
}

interface Query {
  readonly query: string;
  readonly limit: number;
  /** Flags that say where to install. */
  readonly words: readonly string[];
}

/** Best first. A locked bundle is a hit only for parts that the project does not have. */
export async function searchCatalog(
  catalog: OpenedCatalog,
  { query, limit, words }: Query,
  locked: readonly LockedArtifact[],
): Promise<AvailableHit[]> {
  const reader = { ...catalog.reader, words: [...catalog.reader.words, ...words] };
  const matches = bundleRankerOf<CatalogPart, Release>(await firstChoices(catalog))(query).flatMap((match) => {
    const here = locked.filter(({ locked: { repository } }) => repository === match.bundle.repository);
    const had = new Set(here.flatMap(({ index }) => partsOf(index).map(({ id }) => id)));
    const parts = match.parts.filter(({ kind, name }) => !had.has(`${kind}:${name}`));
    return here.length > 0 && parts.length === 0 ? [] : [{ ...match, parts }];
  });
  return matches.slice(0, limit).map(({ bundle, parts, score }) => {
    const { name, version = null, description = null, repository, tag, digest, signer, capabilities } = bundle;
    return {
      ...{ name, version, description, repository, tag, digest, signer: describeSigner(signer) },
      ...{ deprecated: bundle.deprecated, parts, capabilities, pull: pullLine(bundle, reader), score },
    };
  });
}

/** Other versions are fetched only if the policy refuses a current one. */
async function firstChoices({ read, reader: { policy } }: OpenedCatalog): Promise<Release[]> {
  const current = await read("current");
  if (current.every((release) => isOffered(policy, release))) return current;
  const all = [...current, ...(await read("other"))];
  return offeredByRepository(policy, all).map(([first]) => first);
}
