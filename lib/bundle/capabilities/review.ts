import type { CapabilityChanges } from "./compare.ts";
import { type Capability, titleOfPart } from "./model.ts";

/** One line of a review. `label` is ours; `name` and `detail` come from the bundle. */
export interface ReviewRow {
  readonly label: string;
  readonly name: string;
  readonly detail: string;
}

/** These come by the hundred, so a part's are counted when it has more than a few. Nothing else is ever cut. */
const COUNTED: Partial<Record<Capability["kind"], string>> = {
  script: "scripts",
  data: "data files",
  package: "packages",
};
const MAX_NAMED_IN_PART = 3;

export function reviewRows(list: readonly Capability[]): ReviewRow[] {
  const groups = new Map<Capability | string, Capability[]>();
  for (const found of list) {
    const key = COUNTED[found.kind] ? `${found.kind} ${found.part ?? ""}` : found;
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      ?.push(found);
  }
  const rows = [...groups.values()].flatMap((group): (ReviewRow & Pick<Capability, "kind">)[] => {
    const [first] = group;
    if (!first || group.length <= MAX_NAMED_IN_PART) return group.map((found) => ({ ...found, label: found.kind }));
    const { kind, part } = first;
    const name = part ? titleOfPart(part) : "the rest of the bundle";
    return [{ kind, label: kind, name, detail: `${group.length} ${COUNTED[kind]}` }];
  });
  return rows
    .sort((a, b) => Number(a.kind in COUNTED) - Number(b.kind in COUNTED))
    .map(({ label, name, detail }) => ({ label, name, detail }));
}

/** With its earlier detail, where that differs. */
export function withChange({ was, ...found }: CapabilityChanges["changed"][number]): Capability {
  return was === found.detail ? found : { ...found, detail: `${was || "none"} -> ${found.detail || "none"}` };
}

export function isCounted({ label }: ReviewRow): boolean {
  return label in COUNTED;
}

export function lineOf({ label, name, detail }: ReviewRow): string {
  return `${label} ${name} ${detail}`.trimEnd();
}

/** All that needs a yes, a line each: what was loosened, then hooks, servers and granted tools, then scripts. */
export function changeLines(changes: CapabilityChanges): string[] {
  const changed = reviewRows(changes.changed.map(withChange)).map((row) => ({
    ...row,
    detail: `${row.detail} (changed)`.trimStart(),
  }));
  const rows = [...reviewRows(changes.added), ...changed].sort((a, b) => Number(isCounted(a)) - Number(isCounted(b)));
  return [...changes.loosened.map(({ name, detail }) => `loosened: ${name}: ${detail}`), ...rows.map(lineOf)];
}
