// Which files of a commit are taken. Digests in lockfiles cover these files, so the rules can never change.

import { posix } from "node:path";
import { isWithin } from "../support/files.ts";
import { LINK, type ListedObject, SUBMODULE } from "./objects.ts";

/** Files and folders of a commit. `.` is all of it. */
export type PathScope = readonly string[];

export const WHOLE: PathScope = ["."];

/** Licences and notices hold for all that lies below them, and so does the record of what `generate` wrote. */
const INHERITED = /^((un)?licen[cs]e|copying|notice|third[_-]party|skilloci\.generated\.json)/i;

export function isInScope(scope: PathScope, { path, mode }: ListedObject): boolean {
  if (scope.some((place) => isWithin(place, path))) return true;
  if ((mode === LINK || mode === SUBMODULE) && scope.some((place) => isWithin(path, place))) return true;
  return INHERITED.test(posix.basename(path)) && scope.some((place) => isWithin(posix.dirname(path), place));
}

/** What else a file needs: a link its target, and a manifest whose `sources:` may lie above it, everything. */
export function reachOf({ path, mode }: ListedObject, bytes: Buffer): PathScope {
  if (mode !== LINK)
    return /(^|\/)skilloci\.ya?ml$/.test(path) && bytes.includes("sources") && bytes.includes("..") ? WHOLE : [];
  const target = posix.join(posix.dirname(path), bytes.toString()).replace(/(.)\/$/, "$1");
  return isWithin(target, path) ? [] : [target];
}
