import type { Hook } from "../bundle/model.ts";
import { namedHooks } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { lossOf } from "../harness/adapter/hook-plans.ts";
import { harnessAdvice, hookAdvice } from "../harness/advice.ts";
import type { Site } from "../harness/locations.ts";
import { isWritten } from "../harness/tiers.ts";
import type { Difference } from "../install/difference.ts";
import { isGuard } from "../launch/hook/protocol.ts";
import { launcherPath } from "../launch/location.ts";
import { describeStop } from "../managed/servers.ts";
import { hookRecordPath } from "../store/hooks.ts";
import { readProject } from "../store/projects.ts";
import { isInside, realPathOf } from "../support/files.ts";
import type { DesiredState } from "../sync/compare.ts";
import type { ManagedReport } from "../sync/managed.ts";
import type { RenderedBundle } from "../sync/render.ts";
import { describeWithheld } from "../sync/withheld.ts";
import type { CheckDraft } from "./checks.ts";
import { awaitsReview } from "./hook-review.ts";

interface GuardProblem extends Pick<CheckDraft, "status" | "fix"> {
  /** The end of a sentence about the hook. */
  readonly problem: string;
}

/** For each required hook and harness: whether it is in force for a session that starts in this folder. */
export async function checkGuards(
  { desired, drift }: { desired: DesiredState; drift: readonly Difference[] },
  managed: readonly ManagedReport[],
  context: Context,
): Promise<CheckDraft[]> {
  const { scope, root: project } = desired.workspace;
  const checks: CheckDraft[] = [];
  for (const rendered of desired.install) {
    for (const hook of namedHooks(rendered.bundle.components.hooks).filter(isGuard)) {
      for (const profile of desired.profiles) {
        const report = managed.find(({ harness }) => harness === profile.id);
        const isThis = ({ bundle, part }: { bundle: string; part: string }): boolean =>
          bundle === rendered.name && part === `hook:${hook.name}`;
        const stop = report?.stopped.find(isThis);
        const entry = report?.dispatched.some(isThis) ? report : undefined;
        const gaps = stop
          ? [failed(`${describeStop(stop)} stops it`, stop.fix)]
          : await gapsOf(hook, rendered, { profile, scope, project, context }, drift, entry);
        const what = `${profile.title}: the required hook ${hook.name} of ${rendered.name}`;
        for (const { problem, ...rest } of gaps.length > 0
          ? gaps
          : [{ status: "ok", problem: "is in force here" } as const]) {
          checks.push({ kind: "guard", message: `${what} ${problem}`, ...rest });
        }
      }
    }
  }
  return checks;
}

async function gapsOf(
  hook: Hook,
  rendered: RenderedBundle,
  site: Site,
  drift: readonly Difference[],
  managed: ManagedReport | undefined,
): Promise<GuardProblem[]> {
  const { profile, scope, context } = site;
  const components = rendered.reports.find(({ harness }) => harness === profile.id)?.components;
  const report = components?.find(({ component }) => component === "hooks");
  const withheld = rendered.withheld?.find((one) => one.profile === profile);
  if (withheld) return [failed(describeWithheld(rendered.name, withheld))];

  const globally = scope === "project" ? readProject(context, realPathOf(context.dirs.config)) : undefined;
  const isAlsoGlobal = globally?.bundles.has(rendered.name) && globally.harnesses.includes(profile.id);
  const absent = (why: string, fix?: string): GuardProblem =>
    isAlsoGlobal ? { status: "note", problem: `is left to the global install, since ${why}` } : failed(why, fix);
  if (!profile.hooks || !report?.where || !isWritten(report))
    return [absent(report?.note ?? "the harness has no hooks")];

  const { dispatchIn } = rendered.routes.find(({ harness }) => harness === profile.id) ?? {};
  const dispatch = dispatchIn ? [dispatchIn, hookRecordPath(context, site.project)] : [];
  const places = [report.where, rendered.code?.path ?? [], launcherPath(context), dispatch]
    .flat()
    .map((path) => realPathOf(path));
  if (drift.some(({ path }) => places.some((place) => isInside(place, realPathOf(path))))) {
    return [failed("its config file or its code is not as it was signed", (command) => `Run ${command("pull")}.`)];
  }
  const gaps = managed
    ? await managedEntryGaps(site, managed)
    : await settingGaps(site, dispatchIn ?? report.where, profile.hooks.events[hook.on] ?? "");
  const loss = lossOf(hook, profile.hooks);
  if (loss) gaps.push({ status: "warning", problem: loss });
  return gaps;
}

/** A managed entry needs no review, and the exported files keep the user from switching hooks off. */
async function managedEntryGaps(
  { profile, scope, project, context }: Site,
  { needsTrust }: ManagedReport,
): Promise<GuardProblem[]> {
  const folder = scope === "user" ? context.cwd : project;
  const advice = needsTrust ? await harnessAdvice(profile, "project", folder, context, ["hooks"]) : [];
  return advice.map(({ problem, fix }) => ({ ...failed(problem, fix), status: "warning" }));
}

/** A missing approval is only a warning, since a harness may keep it where we cannot see it. */
async function settingGaps(site: Site, file: string, event: string): Promise<GuardProblem[]> {
  const { profile } = site;
  const advice = await hookAdvice(site);
  const gaps = advice.map(
    ({ kind, problem, fix }): GuardProblem => ({
      ...failed(problem, fix),
      ...(kind === "approval" && { status: "warning" }),
    }),
  );
  if (gaps.length > 0 || !(await awaitsReview(site, file, event))) return gaps;
  const why = "an entry is new, changed or switched off since your last review";
  return [{ ...failed(why, `Start ${profile.title} and approve the hooks that need review.`), status: "warning" }];
}

function failed(why: string, fix?: GuardProblem["fix"]): GuardProblem {
  return { status: "failed", problem: `is not in force here: ${why}`, fix };
}
