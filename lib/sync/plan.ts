import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { type Difference, describeDifference, isConflict, isEditedFile, OFFER_PATCH } from "../install/difference.ts";
import type { Plan } from "../install/plan.ts";
import { portablePath } from "../install/receipt.ts";
import type { Project } from "../project/project.ts";
import { boundaryFor, compare, type DesiredState } from "./compare.ts";
import { type DispatchChange, syncDispatch } from "./dispatch.ts";
import type { IgnorePlan } from "./git-ignore.ts";
import { requireMandatoryKept } from "./mandatory.ts";
import { describeReadOnly } from "./placeable.ts";
import { sparingTracked } from "./tracked.ts";

export interface Planned {
  readonly desired: DesiredState;
  readonly plan: Plan;
  readonly ignores: IgnorePlan;
  /** What changes in the user's own config. */
  readonly dispatch: readonly DispatchChange[];
  /** What would go, if git did not track it. */
  readonly spared: readonly string[];
  readonly force: boolean;
  /** One sentence for each bundle or place that was left as it is. */
  readonly skipped: readonly string[];
  readonly context: Context;
}

export interface PlanOptions {
  readonly force?: boolean;
  /** The policy takes the bundles out, so what git tracks goes too, and so may a mandatory bundle. */
  readonly isEviction?: boolean;
  /** Bundles that the command is not about. One with a conflict is left as it is, and stops no other. */
  readonly isBystander?: (name: string) => boolean;
}

/** Compares, and refuses to overwrite or delete what is the user's. */
export async function planChanges(project: Project, desired: DesiredState, options: PlanOptions): Promise<Planned> {
  const { context, state } = project;
  const { force = false, isBystander = () => false } = options;
  const describe = (one: Difference): string =>
    describeDifference(one, (path) => portablePath(desired.workspace.root, path));
  if (!options.isEviction) await requireMandatoryKept(project, desired);
  const { plan: whole, readOnly } = await compare(desired, force, context);
  const { plan, spared } = options.isEviction ? { plan: whole, spared: [] } : sparingTracked(whole, desired, context);
  const conflicts = force ? [] : plan.differences.filter(isConflict);

  const inTheWay = conflicts.filter(({ problem, entry }) => problem === "in-the-way" && entry !== undefined);
  if (inTheWay.length > 0 && state.tree && !desired.committed) {
    const committed = await (await import("./committed-entries.ts")).committedEntries(project, desired, inTheWay);
    return planChanges(project, { ...desired, committed }, options);
  }
  if (conflicts.length > 0) {
    const blocked = new Map(conflicts.toReversed().map((conflict) => [conflict.bundle, conflict]));
    const planned = [...desired.remove, ...desired.install.map(({ name }) => name)];
    if (![...blocked.keys()].every((name) => planned.includes(name) && isBystander(name))) {
      throw new SkillociError(
        "conflict",
        "Going on would overwrite or delete something of yours, so nothing was changed",
        {
          details: conflicts.map(describe),
          advice: (command) =>
            `Move it away, or add --force to back it up and go on.${conflicts.some(isEditedFile) ? ` ${OFFER_PATCH(command)}` : ""}`,
        },
      );
    }
    const install = desired.install.filter(({ name }) => !blocked.has(name));
    const rest = await planChanges(
      project,
      { ...desired, install, remove: desired.remove.filter((name) => !blocked.has(name)) },
      options,
    );
    const skipped = [...blocked].map(
      ([name, conflict]) =>
        `${name} was left as it is, because ${describe(conflict)}; \`skilloci pull --force\` backs that up and goes on${isEditedFile(conflict) ? ", and `skilloci patch PART` keeps it" : ""}`,
    );
    return { ...rest, skipped: [...skipped, ...rest.skipped] };
  }

  const ignores = state.tree
    ? (await import("./git-ignore.ts")).planIgnores(desired, state.tree, plan.edits, boundaryFor(desired), context)
    : { edits: [], visible: [] };
  const { changes: dispatch } = await syncDispatch(desired, { force, dryRun: true }, context);
  return { desired, plan, ignores, dispatch, spared, force, skipped: readOnly.map(describeReadOnly), context };
}

/** Selects every bundle that the command does not name. */
export function besides(named: readonly { readonly name: string }[]): (name: string) => boolean {
  return (name) => named.length > 0 && !named.some((one) => one.name === name);
}
