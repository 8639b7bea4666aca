import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { sha256 } from "../support/digest.ts";
import type { GitRemote } from "./reference.ts";

/** Holds one shallow repository for each fetched commit. They appear by rename and only gain packs, so need no lock. */
export function gitCacheFolder(context: Context): string {
  return join(context.dirs.cache, "git-v1");
}

export function cachePath({ repository }: GitRemote, key: string, context: Context): string {
  return join(gitCacheFolder(context), sha256(`${repository} ${key}`).slice(0, 40));
}

export function notCached(what: string): SkillociError {
  return new SkillociError("offline", `${what} is not in the cache`, { hint: "Run the command without --offline." });
}
