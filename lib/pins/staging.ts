import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { serversFolder, treeOf } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { inspectTree, recordTree } from "../store/inventory.ts";
import { copyExactly } from "../support/copy.ts";
import { move, removeTree } from "../support/files.ts";
import { type AttachmentLookup, asOutage } from "./carry/lookup.ts";
import { type AttachedFiles, unpackNpm, unpackPython } from "./carry/unpack.ts";
import type { ServerInstall } from "./install.ts";
import { installNpm } from "./npm.ts";
import { installPython } from "./python.ts";
import { inScratchFolder } from "./scratch.ts";

const STAGING = ".staging-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/** Prefers the attached packages. Where those are out of reach, the user's own npm or uv settings may still serve. */
export async function installAfresh(
  installation: ServerInstall,
  found: AttachmentLookup,
  context: Context,
): Promise<void> {
  context.step(`Installing ${installation.subject}`);
  const { files } = found;
  const problem = files ? await stage(installation, files, context).catch(asOutage) : found.problem;
  if (files && !problem) return;
  const outage = await stage(installation, undefined, context).catch(asOutage);
  if (!problem && outage) throw outage;
  if (problem && outage) {
    const details = [...problem.details, `Without them, ${outage.message}:`, ...outage.details];
    throw new SkillociError(problem.code, problem.message, { details, hint: problem.hint, advice: problem.advice });
  }
  if (problem) context.warn(`${problem.message}. Those of ${installation.subject} were downloaded instead.`);
}

/** Builds beside the final folder and renames, so that no kill or second pull leaves half an install in use. */
async function stage(
  installation: ServerInstall,
  files: AttachedFiles | undefined,
  context: Context,
): Promise<undefined> {
  const { subject, owner, pin, installScripts, folder } = installation;
  const staged = newStagingFolder(context);
  try {
    const job = { subject, owner, folder: staged, installScripts, context };
    await inScratchFolder(async (scratch) => {
      const unpacking = { ...job, folder: scratch };
      if (pin.kind === "python") return installPython(pin, job, files && (await unpackPython(pin, files, unpacking)));
      mkdirSync(treeOf(staged));
      await installNpm(pin, { ...job, folder: treeOf(staged) }, files && (await unpackNpm(pin, files, unpacking)));
    });
    recordTree(staged);
    if (existsSync(folder) && !retire(installation, staged, context)) return;
    move(staged, folder);
  } catch (error) {
    // Another pull got there first.
    const lostRace = hasCode(error, "ENOTEMPTY", "EEXIST", "EPERM", "ENOENT");
    if (!lostRace || inspectTree(folder, "quick").damage.length > 0) throw error;
  } finally {
    removeTree(staged);
  }
}

function newStagingFolder(context: Context): string {
  const parent = serversFolder(context);
  mkdirSync(parent, { recursive: true });
  for (const name of readdirSync(parent).filter((child) => child.startsWith(STAGING))) {
    const changedAt = statSync(join(parent, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) removeTree(join(parent, name));
  }
  return mkdtempSync(join(parent, STAGING));
}

/** Clears away a damaged install, keeping the server's data and whatever someone changed. False if it is sound. */
function retire({ subject, folder }: ServerInstall, staged: string, context: Context): boolean {
  const { damage, data } = inspectTree(folder, "full");
  if (damage.length === 0) return false;
  const copy = (path: string, to: string): void => copyExactly(join(treeOf(folder), path), join(to, path));
  for (const path of data) if (!existsSync(join(treeOf(staged), path))) copy(path, treeOf(staged));
  const edited = damage.filter(({ problem }) => problem === "modified" || problem === "added");
  const backup = join(context.dirs.backups, "servers", `${basename(folder)}-${randomUUID().slice(0, 8)}`);
  if (edited.length > 0) mkdirSync(context.dirs.backups, { recursive: true, mode: 0o700 });
  for (const { path } of edited) copy(path, backup);
  if (edited.length > 0) context.warn(`The code of ${subject} had been changed. The changes are in ${backup}`);
  const retired = join(serversFolder(context), `${STAGING}${randomUUID()}`);
  move(folder, retired);
  removeTree(retired);
  return true;
}
