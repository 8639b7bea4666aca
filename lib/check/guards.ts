import { relative } from "node:path";
import { namedHooks } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { harnessAdvice } from "../harness/advice.ts";
import { lossOf, obstacleTo } from "../harness/dialects/hook-plans.ts";
import { isRootOnly } from "../harness/hook-reach.ts";
import type { Profile } from "../harness/profile.ts";
import { isWritten } from "../harness/tiers.ts";
import { realPathOf } from "../install/boundary.ts";
import { isGuard } from "../launch/hook-protocol.ts";
import { readProject } from "../store/projects.ts";
import type { DesiredState } from "../sync/compare.ts";
import type { RenderedBundle } from "../sync/render.ts";
import type { Check } from "./checks.ts";
import { awaitsReview } from "./hook-review.ts";

interface Gap extends Pick<Check, "status" | "fix"> {
  /** The end of a sentence about the hook. */
  readonly problem: string;
}

/** For each required hook and harness: whether it is in force for a session that starts in this folder. */
export async function checkGuards(desired: DesiredState, context: Context): Promise<Check[]> {
  const checks: Check[] = [];
  for (const rendered of desired.install) {
    const guards = namedHooks(rendered.bundle.components.hooks).filter(isGuard);
    for (const profile of guards.length > 0 ? desired.profiles : []) {
      for (const hook of guards) {
        const [obstacle, loss] = profile.hooks ? [obstacleTo(hook, profile.hooks), lossOf(hook, profile.hooks)] : [];
        const gaps: Gap[] = obstacle
          ? [{ status: "failed", problem: `is not in force: ${obstacle}` }]
          : await gapsOfHarness(desired, rendered, profile, hook.on, context);
        if (loss && !obstacle) gaps.push({ status: "warning", problem: loss });
        if (gaps.length === 0) gaps.push({ status: "ok", problem: "is in force here" });
        const what = `${profile.title}: the required hook ${hook.name} of ${rendered.name}`;
        checks.push(
          ...gaps.map(({ problem, ...rest }): Check => ({ kind: "guard", message: `${what} ${problem}`, ...rest })),
        );
      }
    }
  }
  return checks;
}

async function gapsOfHarness(
  { workspace: { scope, root } }: DesiredState,
  { name, reports }: RenderedBundle,
  profile: Profile,
  on: string,
  context: Context,
): Promise<Gap[]> {
  const components = reports.find(({ harness }) => harness === profile.id)?.components;
  const report = components?.find(({ component }) => component === "hooks");
  const globally = scope === "project" ? readProject(context, realPathOf(context.dirs.config)) : undefined;
  const isAlsoGlobal = globally?.bundles.has(name) && globally.harnesses.includes(profile.id);
  const absent = (why: string, fix?: string): Gap =>
    isAlsoGlobal
      ? { status: "note", problem: `is left to the global install, since ${why}` }
      : { status: "failed", problem: `is not in force here: ${why}`, fix };
  if (!report?.where || !isWritten(report)) return [absent(report?.note ?? "the harness has no hooks")];

  const advice = await harnessAdvice(profile, scope, root, context, ["hooks"]);
  const gaps = advice.map(({ kind, problem, fix }): Gap => {
    // A harness may keep an approval where we cannot see it.
    return { status: kind === "setting" ? "failed" : "warning", problem: `is not in force: ${problem}`, fix };
  });
  const site = { profile, scope, project: root, context };
  if (gaps.length === 0 && (await awaitsReview(site, report.where, profile.hooks?.events[on] ?? ""))) {
    const problem = "is not in force: an entry is new, changed or switched off since your last review";
    gaps.push({ status: "warning", problem, fix: `Start ${profile.title} and approve the hooks that need review.` });
  }
  if (!isRootOnly(site, report.where)) return gaps;
  const fix = `Start ${profile.title} in ${root}, or also pull the bundle with --global.`;
  if (relative(realPathOf(root), realPathOf(context.cwd)) !== "") {
    return [...gaps, absent("the harness does not read a project's hooks from a subfolder", fix)];
  }
  return isAlsoGlobal
    ? gaps
    : [
        ...gaps,
        { status: "note", problem: "holds only in a session that starts in this folder, not in a subfolder", fix },
      ];
}
