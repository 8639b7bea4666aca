import { namedHooks, partsOf } from "../bundle/parts.ts";
import { isGuard } from "../launch/hook/protocol.ts";
import { currentHarnesses } from "../project/harness-choice.ts";
import type { Project } from "../project/project.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { globalRecord } from "../store/hooks.ts";
import { renderAll } from "./desired.ts";
import { mandatoryBundles } from "./mandatory.ts";
import type { RenderedBundle } from "./render.ts";

/** Of these forbidden bundles, the mandatory ones with a guard. Removing one would let through what it stopped. */
export async function mandatoryGuarded(project: Project, names: readonly string[]): Promise<string[]> {
  const mandatory = await mandatoryBundles(project);
  const { session, workspace, state } = project;
  // While a policy cannot be read, each bundle that `enforce` may have installed counts as mandatory.
  const isUnsure = workspace.scope === "user" && (await session.loadedPolicy()).problems.length > 0;
  if (mandatory.size === 0 && !isUnsure) return [];
  const isMandatory = (name: string): boolean =>
    mandatory.has(name) || (isUnsure && state.lock.bundles.get(name)?.signersFromPolicy === true);
  return globalRecord(project.context)
    .flatMap(({ bundles }) => bundles)
    .filter(({ routes }) => routes.some(({ hooks }) => hooks.some(({ guards }) => guards)))
    .flatMap(({ name }) => (names.includes(name) && isMandatory(name) ? [name] : []));
}

/** A revoked bundle cut down to the entries of its guards. The launcher runs none of its code, and denies. */
export async function onlyGuards(project: Project, name: string): Promise<readonly RenderedBundle[]> {
  const { workspace, state } = project;
  const locked = state.lock.bundles.get(name);
  if (!locked || locked.digest !== state.ledger.local.bundles.get(name)?.digest) return [];
  return project.session.withoutRevocations(async (session) => {
    const verified = await verifyLocked(session, workspace, name, locked);
    const { index } = verified.artifact;
    const guards = namedHooks(index.components.hooks).flatMap((hook) => (isGuard(hook) ? [`hook:${hook.name}`] : []));
    const exclude = partsOf(index).flatMap(({ id }) => (guards.includes(id) ? [] : [id]));
    const entry = { name, locked: { ...locked, exclude }, verified };
    const { install } = await renderAll({ ...project, session }, [entry], await currentHarnesses(project));
    // Of all that is left, such as instructions and other files, only the hooks' entries and modules stay.
    return install.map((rendered) => {
      const places = rendered.reports.flatMap(({ components }) =>
        components.flatMap(({ component, where }) => (component === "hooks" && where ? [where] : [])),
      );
      const files = rendered.desired.files.filter(({ path }) => places.some((place) => path.startsWith(place)));
      const entries = rendered.desired.entries.filter((one) => JSON.stringify(one).includes(" run hook "));
      return { ...rendered, desired: { folders: [], files, entries } };
    });
  });
}
