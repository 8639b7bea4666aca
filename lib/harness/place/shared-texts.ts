import { dirname, relative } from "node:path";
import { readIfPresent, realPathOf, textOf } from "../../support/files.ts";
import { channelOf, locateAll } from "../locations.ts";
import type { Component, RouterChannel } from "../profile.ts";
import type { AdapterOutcome } from "../report.ts";
import { presentAt } from "./config-choice.ts";
import type { Installation } from "./placement.ts";

const SHARED: readonly Component[] = ["router", "instructions", "rules"];

/** A harness that reads the block written for a neighbour would get that text twice, so it gets no copy of its own. */
export function withSharedTexts(outcome: AdapterOutcome, all: readonly AdapterOutcome[]): AdapterOutcome {
  const { site } = outcome;
  let { placed, notes, sharesRouter } = outcome;
  const blocks = all
    .flatMap((other) => (other === outcome ? [] : other.placed))
    .filter(({ component, entry }) => SHARED.includes(component) && entry?.format === "markdown");
  for (const block of blocks) {
    const { component, item, where } = block;
    const channel = channelOf(site.profile, component);
    const isOther = (one: { component: Component; item?: string }): boolean =>
      one.component !== component || one.item !== item;
    // A skipped rule stays skipped, whatever a neighbour does with it.
    if (!channel || (item !== undefined && placed.every(isOther))) continue;
    if (readsAnyway(where, channel, site)) {
      placed = [...placed.filter(isOther), { ...block, warning: undefined }];
      notes = notes.filter(isOther);
      if (component === "router") sharesRouter = true;
    } else if (!channel.prefers && locateAll(channel.mayRead ?? [], site).includes(where)) {
      notes = [...notes, { component, text: `the ${component} is also in ${where}, so the model may get it twice` }];
    }
  }
  return { ...outcome, placed, notes, sharesRouter };
}

function readsAnyway(
  file: string,
  { alsoReads = [], mayRead = [], prefers }: RouterChannel,
  site: Installation,
): boolean {
  if (locateAll(alsoReads, site).includes(file)) return true;
  if (!prefers || !locateAll(mayRead, site).includes(file)) return false;
  const own = prefers.flatMap((place) => presentAt(place, site) ?? []);
  return own.length === 0 || own.some((one) => realPathOf(one) === realPathOf(file) || imports(one, file));
}

/** With `@path`, on a line of its own. */
function imports(importer: string, file: string): boolean {
  const path = relative(dirname(importer), file).replaceAll("\\", "/");
  const lines = textOf(readIfPresent(importer) ?? Buffer.alloc(0)).split("\n");
  return lines.some((line) => [`@${path}`, `@./${path}`].includes(line.trim()));
}
