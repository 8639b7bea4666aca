import { basename, dirname } from "node:path";
import { SkillociError } from "../errors.ts";
import { gitOutput } from "../git/worktree.ts";
import type { DesiredEntry } from "../install/desired.ts";
import type { Difference } from "../install/difference.ts";
import { type LockedBundle, parseLockfile } from "../project/lockfile.ts";
import type { Project } from "../project/project.ts";
import { verifyLocked } from "../resolve/verified.ts";
import type { DesiredState } from "./compare.ts";
import { renderLocked } from "./render.ts";

/**
 * A fresh clone has no receipt for the entries that a colleague committed. One that is in the way is ours all the same
 * if the version that was locked then writes exactly that.
 */
export async function committedEntries(
  project: Project,
  desired: DesiredState,
  inTheWay: readonly Difference[],
): Promise<[bundle: string, entries: DesiredEntry[]][]> {
  const { session, workspace } = project;
  const found: [string, DesiredEntry[]][] = [];
  for (const { name, digest } of desired.install) {
    const files = new Set(inTheWay.flatMap(({ bundle, path }) => (bundle === name ? [path] : [])));
    for (const file of files) {
      try {
        const locked = lockedWith(file, name, project);
        if (!locked || locked.digest === digest) continue;
        const entry = { name, locked, verified: await verifyLocked(session, workspace, name, locked) };
        const { entries } = (await renderLocked(session, desired, entry, undefined, {})).desired;
        found.push([name, entries.filter((one) => one.file === file)]);
      } catch (error) {
        // A version that is gone or revoked proves nothing, so the conflict stands.
        if (!(error instanceof SkillociError)) throw error;
      }
    }
  }
  return found;
}

/** The bundle as it was locked in the last commit that changed the file. */
function lockedWith(file: string, name: string, { workspace, context }: Project): LockedBundle | undefined {
  const git = (...args: string[]): string | undefined => gitOutput(dirname(workspace.lockfile), args, context);
  const commit = git("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", file)?.trim();
  const text = commit && git("cat-file", "blob", `${commit}:./${basename(workspace.lockfile)}`);
  return text ? parseLockfile(Buffer.from(text), workspace.lockfile).bundles.get(name) : undefined;
}
