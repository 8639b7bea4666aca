import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { LIMITS } from "../../bundle/limits.ts";
import { unknownParts } from "../../bundle/parts.ts";
import { carryEdits, type FileEdit, formatEdits, isText } from "../../bundle/patches/edits.ts";
import { type PatchablePart, patchableParts } from "../../bundle/patches/parts.ts";
import { findFile, pathProblem } from "../../bundle/paths.ts";
import { SkillociError } from "../../errors.ts";
import { hashOf, isDebris, type ObservedFile, observe } from "../../install/observe.ts";
import type { Session } from "../../session.ts";
import { plainTextOf, realPathOf } from "../../support/files.ts";
import type { ResolvedEntry } from "../lock-entry.ts";
import { editsOfPatch } from "./artifact.ts";
import { withPatches } from "./locked.ts";
import { bytesAt, textsIn } from "./source.ts";

/** A patch is committed, and files like these hold secrets or what a run left behind. */
const PRIVATE =
  /(^|\/)(\.|(node_modules|venv|site-packages)\/)|\.(env|key|pem|log)$|(^|\/)(credentials|secrets?|tokens?)\.\w+$/i;

export function isPrivate(name: string): boolean {
  return PRIVATE.test(name);
}

/** The text of a file on disk, if a patch can hold it. */
export function patchableText({ path, stats }: ObservedFile, name: string, isNew: boolean): string | undefined {
  if (!stats.isFile() || stats.size > LIMITS.patchBytes || pathProblem(name) || (isNew && isPrivate(name)))
    return undefined;
  const bytes = readFileSync(path);
  return isText(bytes) ? plainTextOf(bytes) : undefined;
}

/**
 * The entry with these edits added to a part's patch. Each list is from one copy of the part, which may differ from
 * the source where it was rewritten for a harness.
 */
export async function withEdits(
  session: Session,
  entry: ResolvedEntry,
  id: string,
  copies: readonly (readonly FileEdit[])[],
): Promise<ResolvedEntry> {
  const { artifact } = entry.verified.unpatched ?? entry.verified;
  const patches = new Map(entry.verified.patches);
  const earlier = patches.get(id);
  const original = textsIn(session, artifact, partNamed(entry, id).folder);
  const before = earlier === undefined ? [] : (await editsOfPatch(session, artifact, id, earlier)).edits;
  const all = new Map(before.map((edit) => [edit.name, edit]));
  for (const copy of copies) {
    const current = async (name: string) => (all.has(name) ? all.get(name)?.after : original(name));
    const { edits, clashes } = await carryEdits(copy, current, "the bundle", true);
    if (clashes.length > 0) {
      throw new SkillociError("conflict", `Your edit of ${id} cannot become a patch, so nothing was changed`, {
        details: clashes,
        hint: "Those lines differ in another edited copy, in the locked version, or because skilloci rewrote them for the harness. Undo your change to them in one copy, then run the command again.",
      });
    }
    for (const edit of edits) all.set(edit.name, { ...all.get(edit.name), ...edit, before: await original(edit.name) });
  }
  const text = formatEdits([...all.values()]);
  if (text === (earlier ?? "")) return entry;
  if (text) patches.set(id, text);
  else patches.delete(id);
  return withPatches(session, entry, patches);
}

/** The entry with a patch that makes a part like a copy of its source: a skill's folder, or another part's file. */
export async function patchFromFolder(
  session: Session,
  entry: ResolvedEntry,
  id: string,
  copy: string,
): Promise<ResolvedEntry> {
  const { artifact } = entry.verified;
  const { folder, main } = partNamed(entry, id);
  const found = new Map([...observe(realPathOf(copy)).items].map(([name, file]) => [name || main, file]));
  const [edits, unfit]: [FileEdit[], string[]] = [[], []];
  // Other installers leave some files out, so a missing one is no edit.
  for (const [name, file] of found) {
    const path = posix.join(folder, name);
    if (isDebris(name) || hashOf(file) === findFile(artifact.index.files, path)?.sha256) continue;
    const bytes = await bytesAt(session, artifact, path);
    const after = !bytes || isText(bytes) ? patchableText(file, name, !bytes) : undefined;
    if (after !== undefined)
      edits.push({ name, before: bytes && plainTextOf(bytes), after, executable: !bytes && isExecutable(file) });
    else if (file.stats.isFile() && (bytes || !isPrivate(name))) unfit.push(file.path);
    else session.context.warn(`${file.path} ${NOT_PATCHABLE}`);
  }
  if (unfit.length > 0) throw notText(unfit);
  return withEdits(session, entry, id, [edits]);
}

export const NOT_PATCHABLE = "is not in the patch: it is not a text file, or may hold secrets or a run's output";

/** Without these files the patch would be half of the user's work, and they would never reach another copy. */
export function notText(paths: readonly string[]): SkillociError {
  return new SkillociError("conflict", `No patch can hold ${paths.join(", ")}, so nothing was changed`, {
    hint: "A patch holds up to 1 MiB of text. Move such files away and run the command again, or publish a bundle that has them.",
  });
}

export function isExecutable({ stats }: ObservedFile): boolean {
  return Boolean(stats.mode & 0o100);
}

function partNamed({ name, verified }: ResolvedEntry, id: string): PatchablePart {
  const parts = patchableParts(verified.artifact.index);
  const part = parts.find((one) => one.id === id);
  if (part) return part;
  throw unknownParts(
    name,
    [id],
    parts.map((one) => one.id),
  );
}
