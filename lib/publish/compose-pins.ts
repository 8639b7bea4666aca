import { isDeepStrictEqual } from "node:util";
import { listCapabilities } from "../bundle/capabilities/list.ts";
import { scanBundle } from "../bundle/capabilities/scan.ts";
import { type BundleDiff, type DiffSide, diffBundles } from "../bundle/diff.ts";
import type { Bundle } from "../bundle/model.ts";
import type { SourcePin } from "../bundle/pins.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { withSources } from "../resolve/compose.ts";
import { findPin, readSourcePins } from "../resolve/source-pins.ts";
import type { Session } from "../session.ts";
import type { ComposedSource } from "../source/compose/flatten.ts";
import { readSource, type Source } from "../source/read.ts";
import { hexOf } from "../support/digest.ts";
import { compareText } from "../support/json.ts";

interface SourcePinRequest {
  readonly plugin?: string;
  readonly update?: boolean;
  readonly check?: boolean;
}

export interface PinnedSources {
  /** Composed with the new pins. */
  readonly source: ComposedSource;
  readonly pins: readonly SourcePin[];
  readonly changes: readonly string[];
  /** The bundle as the earlier pins gave it, if any has changed. */
  readonly before?: Bundle;
}

/** Resolves each source that has no pin or, with `update`, every one. It writes nothing. */
export async function pinSources(
  session: Session,
  folder: string,
  { plugin, update, check }: SourcePinRequest,
): Promise<PinnedSources> {
  const { own, earlier } = await readOwn(session, folder, { plugin, update });
  const used: SourcePin[] = [];
  const source = await withSources(session, own, plugin, { kept: update ? [] : earlier, used });
  const pins = used.sort((a, b) => compareText(nameOf(a), nameOf(b)));
  const moves = pins.map((pin) => ({ pin, was: findPin(earlier, pin)?.resolved }));
  const changes = [
    ...moves.flatMap(({ pin, was }) => {
      if (!was) return [`${nameOf(pin)}: ${check ? "not pinned" : `added at ${describePin(pin.resolved)}`}`];
      return isDeepStrictEqual(was, pin.resolved)
        ? []
        : [`${nameOf(pin)}: ${describePin(was)} -> ${describePin(pin.resolved)}`];
    }),
    ...earlier.filter((pin) => !findPin(pins, pin)).map((pin) => `${nameOf(pin)}: no longer a source`),
  ];
  const isMoved = !check && moves.some(({ pin, was }) => !isDeepStrictEqual(was, pin.resolved));
  return { source, pins, changes, before: isMoved ? await earlierBundle(session, own, plugin, earlier) : undefined };
}

export function reviewOfPins({ before }: PinnedSources, after: Bundle): BundleDiff | undefined {
  const side = (bundle: Bundle): DiffSide => ({
    bundle,
    capabilities: listCapabilities(bundle, scanBundle(bundle)),
    signers: [],
  });
  return before && diffBundles(side(before), side(after));
}

export function describePin({ version, commit, digest }: SourcePin["resolved"]): string {
  const id = commit?.slice(0, 12) ?? `sha256:${hexOf(digest).slice(0, 12)}`;
  return version ? `${version} (${id})` : id;
}

/** With `update`, a damaged pins file is replaced. Any other fault shows again on the second reading. */
async function readOwn(
  { context }: Session,
  folder: string,
  { plugin, update }: SourcePinRequest,
): Promise<{ own: Source; earlier: readonly SourcePin[] }> {
  try {
    const own = await readSource(folder, { plugin }, context);
    return { own, earlier: readSourcePins(own.root) };
  } catch (error) {
    if (!update || !hasCode(error, "invalid-input")) throw error;
    return { own: await readSource(folder, { plugin, ignore: "pins" }, context), earlier: [] };
  }
}

async function earlierBundle(
  session: Session,
  own: Source,
  plugin: string | undefined,
  kept: readonly SourcePin[],
): Promise<Bundle> {
  try {
    return (await withSources(session, own, plugin, { kept, used: [], isRetrospect: true })).bundle;
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    session.context.warn(
      `The earlier sources cannot be read, so all that the new ones hold counts as new: ${error.message}`,
    );
    return own.bundle;
  }
}

function nameOf({ from, plugin }: SourcePin): string {
  return plugin ? `${from} ${plugin}` : from;
}
