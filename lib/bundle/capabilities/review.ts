import type { CapabilityChanges } from "./compare.ts";
import { type Capability, titleOfPart } from "./model.ts";

/** One line of a review. `label` is ours; `name` and `detail` come from the bundle. */
export interface ReviewRow {
  readonly label: string;
  readonly name: string;
  readonly detail: string;
}

/** These come by the hundred, so they are counted by part. Nothing else is ever cut. */
const COUNTED: Partial<Record<Capability["kind"], string>> = {
  script: "script",
  data: "data file",
  package: "package",
};
const FIRST: readonly Capability["kind"][] = ["signer", "hook", "server", "access", "allowed-tool"];
const MAX_NAMED_IN_PART = 3;
const MAX_SKILL_ROWS = 20;

/** Hooks, servers and granted tools first, then files and packages. */
export function reviewRows(list: readonly Capability[]): ReviewRow[] {
  return [
    ...list.filter(({ kind }) => FIRST.includes(kind)).map(rowOf),
    ...list.filter(({ kind }) => !FIRST.includes(kind) && !COUNTED[kind]).map(rowOf),
    ...Object.entries(COUNTED).flatMap(([kind, noun]) =>
      countedRows(
        kind,
        noun,
        list.filter((found) => found.kind === kind),
      ),
    ),
  ];
}

function countedRows(label: string, noun: string, list: readonly Capability[]): ReviewRow[] {
  const byPart = new Map<string, Capability[]>();
  for (const found of list) {
    const group = byPart.get(found.part ?? "") ?? [];
    group.push(found);
    byPart.set(found.part ?? "", group);
  }
  const counted = (name: string, { length }: readonly Capability[]): ReviewRow => ({
    label,
    name,
    detail: `${length} ${noun}${length === 1 ? "" : "s"}`,
  });
  const rowsOf = ([part, group]: [string, Capability[]]): ReviewRow[] => {
    // A hook's data decides what it lets through.
    const isNamed = group.length <= MAX_NAMED_IN_PART || (label === "data" && part.startsWith("hook:"));
    return isNamed ? group.map(rowOf) : [counted(part ? titleOfPart(part) : "the rest of the bundle", group)];
  };
  const skills = [...byPart].filter(([part]) => part.startsWith("skill:"));
  const others = [...byPart].filter(([part]) => !part.startsWith("skill:")).flatMap(rowsOf);
  const named = skills.flatMap(rowsOf);
  if (named.length <= MAX_SKILL_ROWS) return [...others, ...named];
  const [shown, rest] = [skills.slice(0, MAX_SKILL_ROWS), skills.slice(MAX_SKILL_ROWS)];
  return [
    ...others,
    ...shown.map(([part, group]) => counted(titleOfPart(part), group)),
    ...(rest.length > 0
      ? [
          counted(
            `${rest.length} other skill${rest.length === 1 ? "" : "s"}`,
            rest.flatMap(([, group]) => group),
          ),
        ]
      : []),
  ];
}

function rowOf({ kind, name, detail }: Capability): ReviewRow {
  return { label: kind, name, detail };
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
