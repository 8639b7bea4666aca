import type { SurfaceLock } from "../pins.ts";
import { idOf, SURFACE_KINDS } from "./lock.ts";

const WORDS_OF_CONTEXT = 6;

/** One line for each item that came or went, and for each field that changed. Empty when the digests agree. */
export function diffSurfaces(before: SurfaceLock, after: SurfaceLock): string[] {
  return SURFACE_KINDS.flatMap((kind) => {
    const [old, now] = [before, after].map((lock) => new Map(lock[kind].entries.map((entry) => [idOf(entry), entry])));
    const ids = new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])]);
    return [...ids].sort().flatMap((id) => {
      const [was, is] = [old?.get(id), now?.get(id)];
      const item = kind === "instructions" ? kind : `${kind.slice(0, -1)} ${id}`;
      if (!was || !is) return [`${item}: ${is ? "added" : "removed"}`];
      if (was.digest === is.digest) return [];
      const fields = changedFields(was.surface, is.surface, []);
      return (fields.length > 0 ? fields : ["changed"]).map((change) => `${item}: ${change}`);
    });
  });
}

function changedFields(was: unknown, is: unknown, path: readonly string[]): string[] {
  if (typeof was === "object" && typeof is === "object" && was && is) {
    const [old, now] = [new Map(Object.entries(was)), new Map(Object.entries(is))];
    const keys = new Set([...old.keys(), ...now.keys()]);
    return [...keys].flatMap((key) => changedFields(old.get(key), now.get(key), [...path, key]));
  }
  if (was === is) return [];
  const field = path.join(".");
  if (was === undefined) return [`${field} added: ${JSON.stringify(is)}`];
  if (is === undefined) return [`${field} removed`];
  const shown = typeof was === "string" && typeof is === "string" ? excerpts(was, is) : [was, is];
  return [`${field} was ${JSON.stringify(shown[0])}, is now ${JSON.stringify(shown[1])}`];
}

/** Cuts what two long texts share at either end, so that one changed word stands out. */
function excerpts(was: string, is: string): string[] {
  const [a = [], b = []] = [was, is].map((text) => text.split(/(?<=\s)(?=\S)/));
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, cut] = [Math.max(head - WORDS_OF_CONTEXT, 0), Math.max(tail - WORDS_OF_CONTEXT, 0)];
  return [a, b].map(
    (words) => `${start ? "..." : ""}${words.slice(start, words.length - cut).join("")}${cut ? "..." : ""}`,
  );
}
