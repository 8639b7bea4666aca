import { existsSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Hook } from "../../bundle/model.ts";
import { namedHooks } from "../../bundle/parts.ts";
import type { Claims } from "../../install/claims.ts";
import { launchIdOf } from "../../install/launcher-call.ts";
import type { Project } from "../../project/project.ts";
import type { ResolvedEntry } from "../../resolve/lock-entry.ts";
import { readStoredBundle } from "../../store/bundles.ts";
import { codeFolder, openRuntime } from "../../store/runtime.ts";
import { hexOf } from "../../support/digest.ts";

type Guard = Hook & { readonly name: string };

/** The required guards that are in force for a bundle, and that `next` would not keep. Without `next`, it goes. */
export function lostGuards(project: Project, name: string, next?: ResolvedEntry): string[] {
  const kept = next ? requiredOf(next.verified.artifact.index.components.hooks, next.locked.exclude) : [];
  const lost = guardsInForce(project, name).filter((guard) => !kept.some((hook) => covers(hook, guard)));
  return [...new Set(lost.map((guard) => `hook:${guard.name}`))];
}

/** The bundles that this project holds, by its receipts or by the store. */
export function installedNames({ state: { ledger, project } }: Project): string[] {
  return [...new Set([...ledger.owned.map(([name]) => name), ...project.bundles.keys()])];
}

/**
 * A branch can bring receipts too. This finds a bundle with guards that they have lost track of,
 * or whose entries and files they give to another bundle, which could then take them along.
 */
export function bundleWithDisputedGuards(project: Project): string | undefined {
  const { local, owned } = project.state.ledger;
  return installedNames(project).find((name) => {
    if (guardsInForce(project, name).length === 0) return false;
    const [own, ids] = [local.bundles.get(name), codeIdsOf(project, name)];
    const disputes = ({ entries, files }: Claims): boolean =>
      entries.some((entry) => "at" in entry && ids.includes(launchIdOf(entry.value) ?? "")) ||
      [...files.keys()].some((path) => own?.files.has(path));
    // One bundle may be installed under two names, which the store then knows of.
    const isTwin = (other: string): boolean =>
      project.state.project.bundles.has(other) && codeIdsOf(project, other).some((id) => ids.includes(id));
    const others = owned.filter(([other]) => other !== name);
    return others.length === owned.length || others.some(([other, claims]) => disputes(claims) && !isTwin(other));
  });
}

/** What `enforce` took out has no selection, and a new clone at an old path has no receipt. */
export function isInstalledHere({ state: { ledger, project } }: Project, name: string): boolean {
  const isRecorded = project.bundles.get(name)?.selection !== undefined;
  return ledger.local.bundles.has(name) || (isRecorded && ledger.local.harnesses.length > 0);
}

/** Read from the store, which no branch can write. */
function guardsInForce(project: Project, name: string): Guard[] {
  const usage = project.state.project.bundles.get(name);
  if (!isInstalledHere(project, name) || usage?.linkedRoot) return [];
  return codeIdsOf(project, name).flatMap((id) =>
    requiredOf(openRuntime(project.context, id).hooks, usage?.selection?.exclude),
  );
}

function codeIdsOf({ context, state }: Project, name: string): string[] {
  const uses = state.project.bundles.get(name)?.uses;
  const digest = state.ledger.local.bundles.get(name)?.digest;
  // The store has no record of a project that was moved.
  const ids = uses
    ? uses.filter((path) => path.startsWith("code/")).map((path) => basename(path))
    : ((digest && readStoredBundle(hexOf(digest), context)?.launchIds()) ?? []);
  return [...ids].filter((id) => existsSync(`${codeFolder(context, id)}/launch.json`));
}

function requiredOf(hooks: readonly Hook[], exclude: readonly string[] = []): Guard[] {
  return namedHooks(hooks).filter(({ name, required }) => required && !exclude.includes(`hook:${name}`));
}

/** Whether `hook` is the same guard, and sees every call that it saw. */
function covers(hook: Guard, guard: Guard): boolean {
  const seesTools = !hook.tools || Boolean(guard.tools?.every((tool) => hook.tools?.includes(tool)));
  const seesMatches = hook.matcher === undefined || hook.matcher === guard.matcher;
  return isDeepStrictEqual([hook.name, hook.on], [guard.name, guard.on]) && seesTools && seesMatches;
}
