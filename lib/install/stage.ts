import { chmodSync, chownSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { type Content, extract, modeOf } from "../bundle/content.ts";
import { copyExactly } from "../support/copy.ts";
import type { ManagedPath, Replacement } from "./plan-place.ts";

export type Staged<Step> = Step & { readonly staged: string };

/** Builds each new folder, link and file aside, in one pass over each bundle's content. */
export async function stagePlaces(
  places: readonly Staged<ManagedPath>[],
  contents: ReadonlyMap<string, Content>,
): Promise<void> {
  for (const [bundle, content] of contents) {
    const destinations = new Map<string, string[]>();
    for (const { wanted, staged } of places.filter((place) => place.bundle === bundle)) {
      if (typeof wanted === "string") symlinkSync(wanted, staged, "junction");
      for (const [name, file] of typeof wanted === "object" ? wanted : []) {
        const path = name ? staged + sep + name : staged;
        if (typeof file.from === "string") destinations.set(file.from, [...(destinations.get(file.from) ?? []), path]);
        else {
          mkdirSync(dirname(path), { recursive: true });
          writeFileSync(path, file.from, { mode: modeOf(file), flag: "wx" });
        }
      }
    }
    if (destinations.size > 0) await extract(content, ({ path }) => destinations.get(path) ?? []);
  }
}

/** A folder of the user's own is copied whole, which keeps its modes and its empty folders. */
export function carryUserFiles({ path, staged, carried, wanted, owned }: Staged<Replacement>): void {
  if (carried.length === 0) return;
  const ours = [
    ...(typeof wanted === "object" ? wanted.keys() : []),
    ...owned.flatMap((claim) => (typeof claim === "object" ? Object.keys(claim) : [])),
  ];
  const topOf = (name: string): string => {
    const folders = [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
    return folders.find((folder) => !ours.some((file) => file.startsWith(`${folder}/`))) ?? name;
  };
  for (const name of new Set(carried.map(topOf))) copyExactly(join(path, name), join(staged, name));
}

/** The new text of a config file, with the mode and owner of the present one. `isPrivate` is for a new one. */
export function stageConfig(path: string, staged: string, bytes: Buffer, isPrivate: boolean): void {
  const present = statSync(path, { throwIfNoEntry: false });
  const newMode = bytes.subarray(0, 2).toString() === "#!" ? 0o777 : isPrivate ? 0o600 : 0o666;
  // Flushed, because a power cut must not leave the user's own settings empty.
  writeFileSync(staged, bytes, { mode: present ? 0o600 : newMode, flush: true });
  if (!present) return;
  if (process.getuid?.() === 0) chownSync(staged, present.uid, present.gid);
  chmodSync(staged, present.mode & 0o777);
}
