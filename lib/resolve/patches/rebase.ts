import { carryEdits, formatEdits } from "../../bundle/patches/edits.ts";
import { patchableParts } from "../../bundle/patches/parts.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import type { ResolvedEntry } from "../lock-entry.ts";
import { resolverFor } from "../resolver.ts";
import { isUnreachable } from "../unreachable.ts";
import { editsOfPatch } from "./artifact.ts";
import { lockedPatches, withPatches } from "./locked.ts";
import { textsIn } from "./source.ts";

/** The entry that replaces `earlier`, with that one's patches merged into it. */
export async function rebasePatches(
  session: Session,
  workspace: Workspace,
  earlier: LockedBundle,
  entry: ResolvedEntry,
): Promise<ResolvedEntry> {
  const { name } = entry;
  const { artifact } = entry.verified;
  const resolver = await resolverFor(session, workspace, earlier.repository);
  const rebased = new Map<string, string>();
  for (const [id, patch] of lockedPatches(session, workspace, name, earlier)) {
    const part = patchableParts(artifact.index).find((one) => one.id === id);
    if (!part) throw clash(name, id, [`${id} is gone upstream`]);
    const { edits } = await resolver
      .readLocked(earlier)
      .then((before) => editsOfPatch(session, before, id, patch))
      .catch((error: unknown) => {
        // Where the earlier version is gone, the patch's own context lines have to do.
        if (!isUnreachable(error) && !hasCode(error, "program-failed")) throw error;
        return editsOfPatch(session, artifact, id, patch);
      });
    const carried = await carryEdits(edits, textsIn(session, artifact, part.folder), "upstream");
    if (carried.clashes.length > 0) throw clash(name, id, carried.clashes);
    const text = formatEdits(carried.edits);
    if (text) rebased.set(id, text);
    else session.context.warn(`${name} now has your change to ${id} itself, so its patch is dropped`);
  }
  return withPatches(session, entry, rebased);
}

function clash(name: string, id: string, details: readonly string[]): SkillociError {
  return new SkillociError(
    "conflict",
    `The new version of ${name} clashes with the patch of ${id}, so nothing was changed`,
    {
      details,
      advice: (command) =>
        `In the installed file, make those lines as upstream has them, and run ${command("patch", id)}; or drop the whole patch with ${command("patch", `--remove ${id}`)}. Then run this command again.`,
    },
  );
}
