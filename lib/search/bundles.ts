import { rankerOf } from "./ranker.ts";

export interface Described {
  readonly name: string;
  readonly description?: string;
}

export interface DescribedBundle<Part extends Described> extends Described {
  readonly keywords?: readonly string[];
  readonly parts: readonly Part[];
  readonly capabilities: readonly { readonly kind: string }[];
}

export interface BundleMatch<Bundle, Part> {
  readonly bundle: Bundle;
  /** That of its best match. */
  readonly score: number;
  /** Best first. Empty when only the bundle's own name, keywords or description match. */
  readonly parts: Part[];
}

/** So that a bundle is found by what it can run, whatever its texts say. */
const KIND_WORDS: ReadonlyMap<string, string> = new Map([
  ["hook", "hook hooks"],
  ["server", "MCP server servers"],
]);

/** Ranks bundles by their own descriptions and those of their parts, best first. */
export function bundleRankerOf<Part extends Described, Bundle extends DescribedBundle<Part>>(
  bundles: readonly (Bundle & DescribedBundle<Part>)[],
): (query: string, options?: { readonly typing?: boolean }) => BundleMatch<Bundle, Part>[] {
  const items = bundles.flatMap((bundle) => [undefined, ...bundle.parts].map((part) => ({ bundle, part })));
  const find = rankerOf(items, ({ bundle, part }) => {
    const { name, description = "" } = part ?? bundle;
    const kinds = part ? [] : bundle.capabilities.flatMap(({ kind }) => KIND_WORDS.get(kind) ?? []);
    const keywords = part ? [] : [...(bundle.keywords ?? []), ...new Set(kinds)];
    return { name, headings: keywords.join(" "), summary: description, text: "" };
  });
  return (query, options) => {
    const matches = new Map<Bundle, BundleMatch<Bundle, Part>>();
    for (const { item, score } of find(query, options)) {
      const match = matches.get(item.bundle) ?? { bundle: item.bundle, score, parts: [] };
      matches.set(item.bundle, match);
      if (item.part) match.parts.push(item.part);
    }
    return [...matches.values()];
  };
}
