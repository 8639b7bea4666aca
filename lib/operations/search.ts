import type { AvailableHit } from "../catalog/available.ts";
import { type CatalogTrustOptions, flagWords } from "../catalog/signers.ts";
import type { CommonOptions } from "../context.ts";
import { asSkillociError, SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { loadSettings } from "../oci/settings.ts";
import { findWorkspace, readState, type ScopeOptions } from "../project/workspace.ts";
import { lockedBundles } from "../resolve/open.ts";
import { rank, type SearchHit } from "../search/rank.ts";
import { wordsOf } from "../search/words.ts";
import { withSession } from "../session.ts";

/** The signers are those of the catalogue. Locked bundles are checked against the lockfile's. */
export interface SearchOptions extends CommonOptions, ScopeOptions, RegistryOptions, CatalogTrustOptions {
  readonly query: string;
  /** For each of the two lists. Default: 10. */
  readonly limit?: number;
  /** Search this catalogue alone. Default: the locked skills, and the catalogue that the settings name, if any. */
  readonly catalog?: string;
}

export interface SearchResult {
  /** In the locked skills, best first. */
  readonly hits: readonly SearchHit[];
  /** In the catalogue, best first. Absent when none was searched. */
  readonly available?: readonly AvailableHit[];
  readonly catalog?: { readonly reference: string; readonly digest: string };
}

const NETWORK_EXIT_CODE = 6;

/** Searches the chunks that `buildIndex` gives, a catalogue, or both. */
export function search({ query, limit = 10, ...options }: SearchOptions): Promise<SearchResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    checkQuery(query, limit);
    const reference = options.catalog ?? (await loadSettings(context)).catalog?.from;
    if (reference === undefined) refuseSigners(options);
    const hasLocked = (): boolean => readState(findWorkspace(options, context), context).lock.bundles.size > 0;
    const searchesLocked = reference === undefined || (options.catalog === undefined && hasLocked());
    const locked = searchesLocked ? await lockedBundles(session, options) : [];
    const searched = locked.map(({ name, index, artifact: { digest, parseId = digest, content, index: whole } }) => {
      return { name, digest, index, whole, content, id: parseId };
    });
    const hits = await rank(searched, query, limit, context);
    if (reference === undefined) return { hits };

    const [{ openCatalog }, { searchCatalog }] = await Promise.all([
      import("../catalog/open.ts"),
      import("../catalog/available.ts"),
    ]);
    try {
      const catalog = await openCatalog(session, reference, options);
      const words = flagWords({ global: options.global, project: options.project });
      const available = await searchCatalog(catalog, { query, limit, words }, locked);
      return { hits, available, catalog: { reference, digest: catalog.digest } };
    } catch (cause) {
      // What is installed can still be searched without a network. A catalogue that fails its check is always an error.
      const error = asSkillociError(cause);
      if (!searchesLocked || error.exitCode !== NETWORK_EXIT_CODE) throw error;
      context.warn(`The catalogue ${reference} was not searched: ${error.message}`);
      return { hits };
    }
  });
}

function checkQuery(query: string, limit: number): void {
  if (wordsOf(query).length === 0) {
    throw new SkillociError("invalid-input", "The query has no words", {
      hint: "Say what you are looking for, as in `skilloci search release notes`.",
    });
  }
  if (!Number.isInteger(limit) || limit < 1) {
    throw new SkillociError("invalid-input", "The limit must be a whole number above 0", { hint: "Try --limit 5." });
  }
}

function refuseSigners({ key, identity, bundleKeys }: CatalogTrustOptions): void {
  if ((key ?? identity ?? bundleKeys) === undefined) return;
  throw new SkillociError("invalid-input", "A signer was named, but no catalogue", {
    hint: "Add --catalog REF. Locked bundles are checked against the lockfile's signers.",
  });
}
