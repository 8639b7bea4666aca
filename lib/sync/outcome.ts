import type { Plan } from "../install/plan.ts";
import type { Planned } from "./plan.ts";

export interface Change {
  readonly path: string;
  readonly action: "add" | "update" | "remove";
}

export function changesOf({ replacements, edits }: Pick<Plan, "replacements" | "edits">): Change[] {
  const actionOf = (stood: boolean, stays: boolean): Change["action"] =>
    stays ? (stood ? "update" : "add") : "remove";
  return [
    ...replacements.map(({ path, fingerprint, wanted }) => ({
      path,
      action: actionOf(fingerprint !== "absent", wanted !== undefined),
    })),
    ...edits.map(({ path, before, after }) => ({ path, action: actionOf(before !== undefined, after !== undefined) })),
  ];
}

/** What a plan does, or leaves, that the user might not expect. */
export function warningsOf({
  desired: { workspace, state, install },
  plan,
  force,
  skipped,
  spared,
}: Planned): string[] {
  const kept = force ? [] : plan.differences.filter(({ problem }) => problem === "added").map(({ path }) => path);
  const sameVersions =
    install.length > 0 &&
    install.every(({ name, digest }) => digest && state.ledger.local.bundles.get(name)?.digest === digest);
  const changes = workspace.scope === "user" && sameVersions ? changesOf(plan) : [];
  const left = changes.some(({ action }) => action === "add")
    ? changes.filter(({ action }) => action === "remove").map(({ path }) => path)
    : [];
  const about = ([first, ...rest]: readonly string[], text: string): string[] =>
    first ? [`${first}${rest.length > 0 ? ` (and ${rest.length} more)` : ""} ${text}`] : [];
  return [
    ...skipped,
    ...about(
      kept,
      install.length > 0 ? "is yours and was kept, so `verify` will fail until it is moved" : "is yours and was kept",
    ),
    ...about(
      plan.adopted,
      "was there already and is now part of the install, so `remove` deletes it unless git tracks it",
    ),
    ...about(spared, "stays, because git tracks it"),
    ...about(left, "moves to another folder. To keep it there too, pull again with that harness home set"),
  ];
}
