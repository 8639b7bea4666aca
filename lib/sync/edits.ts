import { join, posix } from "node:path";
import { type FileEdit, isText } from "../bundle/patches/edits.ts";
import { partAt, patchableParts } from "../bundle/patches/parts.ts";
import { findFile } from "../bundle/paths.ts";
import type { Claims } from "../install/claims.ts";
import type { Desired, FileContent } from "../install/desired.ts";
import { hashOf, isDebris, observe } from "../install/observe.ts";
import { currentHarnesses } from "../project/harness-choice.ts";
import { recordedEntry } from "../project/installed.ts";
import type { Project } from "../project/project.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { isExecutable, patchableText } from "../resolve/patches/create.ts";
import { lockedPatches, withPatches } from "../resolve/patches/locked.ts";
import { bytesAt } from "../resolve/patches/source.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { settle } from "../session.ts";
import { plainTextOf } from "../support/files.ts";
import { renderAll } from "./desired.ts";
import type { EditedPath } from "./spare-edits.ts";

/** An installed file that the user changed, added or deleted. */
export interface Edited extends EditedPath {
  readonly change: "modified" | "added" | "removed";
  readonly part?: string;
  /** Absent where no patch can hold it. */
  readonly edit?: FileEdit;
}

interface InstalledPlace {
  readonly path: string;
  readonly files: ReadonlyMap<string, FileContent>;
  /** Where a file of this place is in the inventory. */
  sourceOf(name: string): string | undefined;
}

/** Compares with what was installed, which a lockfile that git has moved no longer says. */
export async function findEdits(project: Project): Promise<Edited[]> {
  const entries = await installedEntries(project);
  if (entries.length === 0) return [];
  const { install } = await renderAll(project, entries, await currentHarnesses(project));
  const edited: Edited[] = [];
  for (const entry of entries) {
    const claims = project.state.ledger.owned.flatMap(([name, owned]) => (name === entry.name ? [owned] : []));
    for (const place of install.flatMap(({ name, desired }) => (name === entry.name ? placesOf(desired) : [])))
      edited.push(...(await editsAt(project, entry, place, claims)));
  }
  return edited;
}

function installedEntries({ session, context, workspace, state }: Project): Promise<ResolvedEntry[]> {
  return settle(
    [...state.lock.bundles].flatMap(([name, current]) => {
      const digest = (state.ledger.local.bundles.get(name) ?? state.ledger.vendor.bundles.get(name))?.digest;
      const locked = [recordedEntry(context, state, name), current].find((one) => one && one.digest === digest);
      if (!locked || state.project.bundles.get(name)?.linkedRoot) return [];
      return verifyLocked(session, workspace, name, { ...locked, patches: undefined }).then((verified) =>
        withPatches(session, { name, locked, verified }, lockedPatches(session, workspace, name, locked, true)),
      );
    }),
  );
}

function placesOf({ folders, files }: Desired): InstalledPlace[] {
  return [
    ...folders.map(({ path, files, source = ".", sourceFile }) => ({
      ...{ path, files },
      sourceOf: (name: string) =>
        sourceFile ? (name === "SKILL.md" ? sourceFile : undefined) : posix.join(source, name),
    })),
    ...files.map((file) => ({ path: file.path, files: new Map([["", file]]), sourceOf: () => file.sourceFile })),
  ];
}

async function editsAt(
  { session }: Project,
  { name: bundle, verified: { artifact } }: ResolvedEntry,
  { path: place, files, sourceOf }: InstalledPlace,
  claims: readonly Claims[],
): Promise<Edited[]> {
  const owned = claims.flatMap(({ folders, files }): Record<string, string>[] => {
    const [folder, file] = [folders.get(place), files.get(place)];
    return file ? [{ "": file }] : typeof folder === "object" ? [folder] : [];
  });
  const { kind, items } = observe(place);
  if (owned.length === 0 || kind !== (files.has("") ? "file" : "folder")) return [];
  const edited: Edited[] = [];
  for (const name of new Set([...files.keys(), ...items.keys()])) {
    const [wanted, seen] = [files.get(name), items.get(name)];
    const hash = seen && hashOf(seen);
    const hashes = owned.flatMap((claim) => (Object.hasOwn(claim, name) ? [claim[name]] : []));
    const isUntouched = seen ? hash && [wanted?.sha256, ...hashes].includes(hash) : hashes.length === 0;
    if (isUntouched || isDebris(name)) continue;

    const change = !seen ? "removed" : wanted ? "modified" : "added";
    const source = sourceOf(name);
    const at = source === undefined ? undefined : partAt(patchableParts(artifact.index), source);
    const found = { bundle, place, name, path: join(place, name), hash, change, part: at?.part.id } as const;
    // A deletion is of the source's file, however this copy was rewritten.
    const from = seen ? wanted?.from : source;
    const bytes = typeof from === "string" ? await bytesAt(session, artifact, from) : from;
    const before = bytes && isText(bytes) ? plainTextOf(bytes) : undefined;
    const after = seen && patchableText(seen, at?.name ?? (name || "file"), !wanted);
    if (before !== undefined && before === after) continue;
    const isFromSource = before !== undefined && source !== undefined && findFile(artifact.index.files, source);
    const fits = at && (!wanted || isFromSource) && (seen ? after !== undefined : at.name !== at.part.main);
    const executable = seen && !wanted && isExecutable(seen);
    edited.push(fits ? { ...found, edit: { name: at.name, before, after, executable } } : found);
  }
  return edited;
}
