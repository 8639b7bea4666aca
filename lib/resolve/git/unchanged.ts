import { SkillociError } from "../../errors.ts";
import { isAncestor } from "../../git/fetch.ts";
import type { GitPlace } from "../../git/locator.ts";
import { parseRepository } from "../../git/reference.ts";
import { splitTag } from "../../git/tags.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { type Snapshot, snapshotAt } from "./snapshot.ts";

/** Whether a lockfile entry can stay, since the commits after it changed nothing that it takes. */
export async function isLockedAs(
  session: Session,
  { locator }: Snapshot,
  tag: string | undefined,
  locked: LockedBundle,
): Promise<boolean> {
  const { commit, marketplace } = locked;
  if (!commit || locked.repository !== locator.repository || locked.path !== locator.path) return false;
  if (commit === locator.commit && marketplace?.commit === locator.marketplace?.commit) return true;
  const version = splitTag(tag)?.version;
  if (version && version !== locked.version) return false;
  if (locked.digest !== locator.digest && !(await hadSameFiles(session, { ...locked, commit }, locator.digest)))
    return false;
  // Rewritten history can hold the same files, and colleagues need a commit that is still there.
  const isKept = async (earlier?: string, now?: GitPlace): Promise<boolean> =>
    earlier && now
      ? isAncestor(parseRepository(now.repository), earlier, now.commit, session.context)
      : !earlier && !now;
  return (await isKept(commit, locator)) && isKept(marketplace?.commit, locator.marketplace);
}

/** The digest that 0.2 locked covers the whole commit, so it does not tell. */
async function hadSameFiles(session: Session, locked: LockedBundle & GitPlace, digest: string): Promise<boolean> {
  if ((locked.path ?? locked.plugin) === undefined) return false;
  try {
    return (await snapshotAt(session, locked)).locator.digest === digest;
  } catch (error) {
    if (error instanceof SkillociError) return false;
    throw error;
  }
}
