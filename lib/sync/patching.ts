import { unknownParts } from "../bundle/parts.ts";
import { patchableParts } from "../bundle/patches/parts.ts";
import { SkillociError } from "../errors.ts";
import type { Project } from "../project/project.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { isPrivate, NOT_PATCHABLE, notText, withEdits } from "../resolve/patches/create.ts";
import { lockedPatches, withPatches } from "../resolve/patches/locked.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { verifyAll } from "./desired.ts";
import type { Edited } from "./edits.ts";

/** The entries that hold these parts, with the edits added to their patches. */
export async function patched(
  project: Project,
  parts: readonly string[],
  edits: readonly Edited[],
): Promise<ResolvedEntry[]> {
  const { session, context } = project;
  const bundles = await verifyAll(project, []);
  const offered = bundles.flatMap(({ verified }) => patchableParts(verified.artifact.index).map(({ id }) => id));
  const leftOut = edits.filter(({ edit }) => !edit);
  const unfit = leftOut.filter(({ change, name }) => change === "modified" || (change === "added" && !isPrivate(name)));
  if (unfit.length > 0) throw notText(unfit.map(({ path }) => path));
  for (const { path } of leftOut) context.warn(`${path} ${NOT_PATCHABLE}`);
  const changed = new Map<string, ResolvedEntry>();
  for (const part of parts) {
    if (/^(hook|server):/.test(part)) {
      throw new SkillociError("invalid-input", `Only a skill, a command or a subagent can be patched, not ${part}`, {
        advice: (command) => `Switch it off with ${command("disable", part)}, and write your own.`,
      });
    }
    if (!offered.includes(part)) throw unknownParts("This install", [part], offered);
    const editsOf = (name: string): Edited[] =>
      edits.filter((one) => one.bundle === name && one.part === part && one.edit);
    const owners = bundles.filter(({ name, locked }) => editsOf(name).length > 0 || locked.patches?.[part]);
    if (owners.length === 0) {
      throw new SkillociError("invalid-input", `${part} has no edit that a patch can keep`, {
        advice: (command) => `Edit an installed copy of it first. ${command("diff")} shows your edits.`,
      });
    }
    for (const entry of owners) {
      const own = editsOf(entry.name);
      const copies = [...new Set(own.map(({ place }) => place))].map((place) =>
        own.flatMap((one) => (one.place === place && one.edit) || []),
      );
      changed.set(entry.name, await withEdits(session, changed.get(entry.name) ?? entry, part, copies));
    }
  }
  return [...changed.values()];
}

/** The entries that patch these parts, without those patches. */
export function unpatched({ session, workspace, state }: Project, parts: readonly string[]): Promise<ResolvedEntry[]> {
  const all = [...state.lock.bundles.values()].flatMap(({ patches = {} }) => Object.keys(patches));
  const unknown = parts.filter((part) => !all.includes(part));
  if (unknown.length > 0) {
    throw new SkillociError("invalid-input", `There is no patch of ${unknown.join(", ")} here`, {
      advice: (command) =>
        all.length > 0
          ? `Name one of: ${all.join(", ")}.`
          : `To undo an edit that is not a patch, run ${command("pull", "--force")}.`,
    });
  }
  const owners = [...state.lock.bundles].filter(([, { patches }]) => parts.some((part) => patches?.[part]));
  return Promise.all(
    owners.map(async ([name, locked]) => {
      const patches = Object.fromEntries(
        Object.entries(locked.patches ?? {}).filter(([part]) => !parts.includes(part)),
      );
      const verified = await verifyLocked(session, workspace, name, { ...locked, patches: undefined });
      return withPatches(session, { name, locked, verified }, lockedPatches(session, workspace, name, { patches }));
    }),
  );
}
