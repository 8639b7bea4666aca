import * as v from "valibot";

const path = v.array(v.string());

export const traceSchema = v.object({
  /** We made the file. */
  file: v.optional(v.literal(true)),
  /** Tables and lists that we made. */
  created: v.optional(v.array(path)),
  /** Tables and lists where we made room: a line break inside `{}`, or a TOML header. */
  opened: v.optional(v.array(path)),
  /** Fields that we added for an entry's `needs`, with a short hash of each entry that relies on them. */
  needs: v.optional(v.array(v.object({ at: path, by: v.array(v.string()) }))),
});

/**
 * What we added to a file besides our entries, so that removing them gives back the original bytes.
 * It may come from a cloned repository, so it only ever permits removing something that is empty,
 * or a field that equals what the removed entry needed.
 */
export type Trace = v.InferOutput<typeof traceSchema>;

/** For files in which two receipts keep entries. */
export function mergeTraces(first: ReadonlyMap<string, Trace>, second: ReadonlyMap<string, Trace>): Map<string, Trace> {
  const union = <Item>(a: Item[] = [], b: Item[] = []): Item[] => [
    ...new Map([...a, ...b].map((item) => [JSON.stringify(item), item])).values(),
  ];
  const merged = new Map(first);
  for (const [file, trace] of second) {
    const other = first.get(file) ?? {};
    const [created, opened] = [union(other.created, trace.created), union(other.opened, trace.opened)];
    merged.set(file, {
      ...other,
      ...trace,
      ...(created.length > 0 && { created }),
      ...(opened.length > 0 && { opened }),
    });
  }
  return merged;
}
