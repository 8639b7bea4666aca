import { requireParts } from "../bundle/parts.ts";
import type { SourcePin } from "../bundle/pins.ts";
import { hasCode, SkillociError } from "../errors.ts";
import type { Checkout } from "../git/checkout.ts";
import type { Session } from "../session.ts";
import type { ComposedSource } from "../source/compose/flatten.ts";
import { readSource, type Source, type SourceOptions } from "../source/read.ts";
import { listOf } from "../support/values.ts";
import type { Snapshot } from "./git/snapshot.ts";

/** Given by `pin`, which resolves a source that has no pin. Without it, such a source is an error. */
export interface SourcePinning {
  /** The top source's pins that stand. */
  readonly kept: readonly SourcePin[];
  /** Receives each pin that belongs in the top source's pins file. */
  readonly used: SourcePin[];
  /**
   * Composes the bundle as the earlier pins gave it, for the diff: a source without one is left out, and so is a
   * chosen part that it lacked.
   */
  readonly isRetrospect?: boolean;
}

/** What is passed down while nested sources are composed. */
export interface ComposeContext {
  readonly session: Session;
  readonly pinning?: SourcePinning;
  /** The plugin root of the top source, whose pins also serve the nested sources that bring none. */
  readonly top: string;
  /** The sources that led here, outermost first. */
  readonly trail: readonly { readonly id: string; readonly name: string }[];
  /** By folder and plugin, so that a source which several others share is read and composed once. */
  readonly read: Map<string, Source>;
  readonly composed: Map<string, ComposedSource>;
}

/** A source, with the fetched commit that it lies in, if it does. */
export interface LocatedSource {
  readonly source: Source;
  readonly checkout?: Checkout;
}

const MAX_DEPTH = 16;
/** A shared source is copied into the bundle for each way that leads to it, so each way counts. */
const MAX_SOURCES = 1000;

/** A source folder with its `sources:` flattened into it. Every command that takes a source reads it through here. */
export async function readComposed(session: Session, folder: string, options: SourceOptions): Promise<ComposedSource> {
  return withSources(session, await readSource(folder, options, session.context), options.plugin);
}

export function withSources(
  session: Session,
  source: Source,
  plugin?: string,
  pinning?: SourcePinning,
): Promise<ComposedSource> {
  return compose({ source }, plugin, { ...startAt(source), session, pinning });
}

/** The same for a fetched commit, without the parts that cannot work. */
export async function readSnapshot(session: Session, snapshot: Snapshot): Promise<Source> {
  const source = await (await import("./git/source.ts")).readFetched(session, snapshot);
  const { checkout, locator } = snapshot;
  const { withoutFaults } = await import("../source/faulty.ts");
  return withoutFaults(await compose({ source, checkout }, locator.plugin, { session, ...startAt(source) }));
}

function startAt({ root }: Source): Omit<ComposeContext, "session"> {
  return { top: root, trail: [], read: new Map(), composed: new Map() };
}

async function compose(
  located: LocatedSource,
  plugin: string | undefined,
  outer: ComposeContext,
): Promise<ComposedSource> {
  const { source } = located;
  const entries = source.manifest.sources ?? [];
  if (entries.length === 0) return { ...source, inherited: new Set() };
  // A commit is checked out once, so its folder names it.
  const step = { id: `${source.root} ${plugin ?? ""}`, name: source.bundle.name };
  const known = outer.composed.get(step.id);
  if (known) return known;
  const walk = { ...outer, trail: [...outer.trail, step] };
  const isCycle = outer.trail.some(({ id }) => id === step.id);
  if (isCycle || walk.trail.length > MAX_DEPTH) {
    const problem = isCycle ? "form a cycle" : `nest more than ${MAX_DEPTH} deep`;
    throw new SkillociError(
      "invalid-input",
      `The sources ${problem}: ${walk.trail.map(({ name }) => name).join(" -> ")}`,
      {
        hint: "Take one of them out of the `sources:` of the one before it.",
      },
    );
  }
  const [{ openSource }, { flatten }, { lintSource }] = await Promise.all([
    import("./compose-entry.ts"),
    import("../source/compose/flatten.ts"),
    import("../source/lint.ts"),
  ]);
  const members = [];
  for (const entry of entries) {
    const opened = await openSource(entry, located, walk).catch((error: unknown) => {
      if (!walk.pinning?.isRetrospect || !hasCode(error, "unpinned")) throw error;
    });
    if (!opened) continue;
    const { origin, content } = opened;
    if ("source" in content) {
      const inner = await compose(content, entry.plugin, walk);
      const bundle = { ...inner.bundle, version: origin.version ?? inner.bundle.version };
      members.push({ entry, origin, bundle, findings: lintSource(inner).findings });
    } else members.push({ entry, origin, bundle: content, findings: [] });
  }
  for (const { entry, bundle, findings } of walk.pinning?.isRetrospect ? [] : members) {
    const named = [...listOf(entry.only), ...listOf(entry.exclude)];
    // A part that could not be read is not in the bundle, and can still be excluded.
    requireParts(
      bundle,
      named.filter((id) => !findings.some(({ part }) => part === id)),
    );
  }
  if (members.reduce((sum, { bundle }) => sum + 1 + Object.keys(bundle.origins ?? {}).length, 0) > MAX_SOURCES) {
    throw new SkillociError("limit-exceeded", `${step.name} is built from more than ${MAX_SOURCES} sources`, {
      hint: "A source counts each time that it is reached. Name a shared one once, in the outermost `sources:`.",
    });
  }
  const composed = flatten(source, members);
  walk.composed.set(step.id, composed);
  return composed;
}
