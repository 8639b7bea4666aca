import { defined } from "../../support/values.ts";
import { isNoWider } from "./access.ts";
import { type Capabilities, type Capability, type Limit, titleOfPart } from "./model.ts";

export interface CapabilityChanges {
  readonly added: readonly Capability[];
  /** `was` is the earlier `detail`. */
  readonly changed: readonly (Capability & { readonly was: string })[];
  readonly removed: readonly Capability[];
  /** Access that is newly declared or has changed, and gives nothing new. Absent when there is none. */
  readonly narrowed?: readonly Capability[];
  readonly loosened: readonly Loosening[];
}

/** A limit that is gone or weaker. */
export interface Loosening {
  readonly name: string;
  readonly detail: string;
  readonly part: string;
  /** Set when it takes from a required guard. */
  readonly required?: true;
}

export function compareCapabilities(before: Capabilities, after: Capabilities): CapabilityChanges {
  const keyOf = ({ kind, name }: Capability): string => `${kind} ${name}`;
  const gone = new Map<string, Capability[]>();
  for (const old of lacking(after, before)) gone.set(keyOf(old), [...(gone.get(keyOf(old)) ?? []), old]);
  const differing = lacking(before, after).map((found) => ({ found, old: gone.get(keyOf(found))?.shift() }));
  const isNarrowed = ({ found: { access, part = "" }, old }: (typeof differing)[number]): boolean =>
    access !== undefined && before.parts.includes(part) && isNoWider(access, old?.access);
  const fresh = differing.filter((one) => !isNarrowed(one));
  const narrowed = differing.filter(isNarrowed).map(({ found }) => found);
  return {
    added: fresh.filter(({ old }) => !old).map(({ found }) => found),
    changed: fresh.flatMap(({ found, old }) => (old ? [{ ...found, was: old.detail }] : [])),
    removed: [...gone.values()].flat(),
    ...(narrowed.length > 0 && { narrowed }),
    loosened: loosenings(before, after),
  };
}

/** Whether anything can newly run or reach out, does so differently, or is held back less. */
export function needsYes({ added, changed, loosened }: CapabilityChanges): boolean {
  return added.length + changed.length + loosened.length > 0;
}

/** What `other` has that `one` has not, or has in another form. */
function lacking(one: Capabilities, other: Capabilities): Capability[] {
  const known = new Set(one.list.map(({ digest }) => digest));
  return other.list.filter(({ digest }) => !known.has(digest));
}

function loosenings(before: Capabilities, after: Capabilities): Loosening[] {
  const parts = new Set(after.parts);
  const successors = new Map(after.limits.map((limit) => [`${limit.part}\0${limit.id}`, limit]));
  const lossOf = (limit: Limit): string | undefined => {
    const { part, id, guard, required } = limit;
    if (parts.has(part)) return weakening(limit, successors.get(`${part}\0${id}`));
    const fate = after.excluded?.includes(part) ? "excluded" : "removed";
    return guard && `this ${required ? "required " : ""}guard is ${fate}`;
  };
  return before.limits.flatMap((limit) => {
    const [{ part, required }, detail] = [limit, lossOf(limit)];
    return detail ? [defined({ name: titleOfPart(part), detail, part, required })] : [];
  });
}

function weakening(old: Limit, next: Limit | undefined): string | undefined {
  if (!next) return old.dropped;
  const lost = [...outside(next.covers, old.covers), ...outside(old.allows, next.allows)];
  if (lost.length === 0) return undefined;
  return `${old.weakened} ${lost.includes("*") ? `anything but ${next.covers?.join(", ")}` : lost.join(", ")}`;
}

/** The items that a list does not take in. `Bash` takes in `Bash(git:*)`. */
function outside(list: readonly string[] = [], items: readonly string[] = []): string[] {
  return items.filter((item) => !["*", item, item.replace(/\(.*/s, "")].some((one) => list.includes(one)));
}
