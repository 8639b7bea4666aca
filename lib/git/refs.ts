import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { inRange, sortTags } from "../oci/versions.ts";
import { readIfPresent, textOf, writeReplaceable } from "../support/files.ts";
import { cachePath, notCached } from "./cache.ts";
import { COMMIT_PATTERN } from "./locator.ts";
import { remoteFailure } from "./program.ts";
import { type GitReference, type GitRemote, isRange } from "./reference.ts";
import { askRemote, noRepository } from "./remote.ts";
import { prefixFor, tagsAfter } from "./tags.ts";

const DEFAULT_BRANCH = "HEAD";

/** A commit that a reference leads to. */
export interface Revision {
  /** Abbreviated only if it was typed so. */
  readonly commit: string;
  /** The remote's full name for it. */
  readonly name?: string;
  readonly tag?: string;
}

export interface Revisions extends Pick<GitReference, "path"> {
  readonly ref: string;
  /** For a range, each version in it, highest first. Otherwise one. */
  readonly revisions: readonly [Revision, ...Revision[]];
}

/** Commits, by the full name of each ref. */
type Refs = ReadonlyMap<string, string>;

const TAGS = "refs/tags/";
const MAX_REFS_SHOWN = 8;

export async function resolveRef(reference: GitReference, context: Context, plugin?: string): Promise<Revisions> {
  const typed = reference.ref ?? DEFAULT_BRANCH;
  if (COMMIT_PATTERN.test(typed.toLowerCase()))
    return { ref: typed.toLowerCase(), path: reference.path, revisions: [{ commit: typed.toLowerCase() }] };
  const isFullName = typed === DEFAULT_BRANCH || (typed.startsWith("refs/") && !reference.ambiguous);
  const refs = await listRefs(reference, isFullName ? typed : undefined, context);
  const revisionOf = (ref: string): Revision | undefined => {
    const name = [ref, TAGS + ref, `refs/heads/${ref}`].find((one) => refs.has(one)) ?? "";
    const commit = refs.get(name);
    return commit ? { commit, name, tag: name.startsWith(TAGS) ? name.slice(TAGS.length) : undefined } : undefined;
  };

  if (isRange(typed)) {
    const prefix = reference.tagPrefix ?? prefixFor(tagsOf(refs), reference, plugin);
    const versions = await inRange((await sortTags(tagsAfter(prefix, tagsOf(refs)))).versions, typed);
    const [highest, ...lower] = versions.flatMap(({ tag }) => revisionOf(TAGS + prefix + tag) ?? []);
    if (!highest) throw await unknownRef(reference, `version tag in ${typed}`, refs);
    return { ref: typed, path: reference.path, revisions: [highest, ...lower] };
  }
  const segments = reference.path?.split("/") ?? [];
  for (let taken = reference.ambiguous ? segments.length : 0; taken >= 0; taken--) {
    const ref = [typed, ...segments.slice(0, taken)].join("/");
    const revision = revisionOf(ref);
    if (revision) return { ref, path: segments.slice(taken).join("/") || undefined, revisions: [revision] };
  }
  if (/^[a-f0-9]{7,39}$/.test(typed)) return { ref: typed, path: reference.path, revisions: [{ commit: typed }] };
  throw await unknownRef(reference, typed === DEFAULT_BRANCH ? "default branch" : `branch or tag ${typed}`, refs);
}

export async function listTags(remote: GitRemote, context: Context): Promise<string[]> {
  return tagsOf(await listRefs(remote, undefined, context));
}

/** One ref by its full name, or else every branch and tag. The last answer serves offline. */
async function listRefs(remote: GitRemote, name: string | undefined, context: Context): Promise<Refs> {
  const kept = cachePath(remote, `refs ${name ?? ""}`, context);
  let answer = context.offline ? readIfPresent(kept) : undefined;
  if (context.offline && !answer) throw notCached(remote.repository);
  if (!answer) {
    const [options, patterns] = name ? [[], [name, `${name}^{}`]] : [["--heads", "--tags"], []];
    const outcome = await askRemote(remote, noRepository(context), ["ls-remote", ...options], patterns, context);
    if (!outcome.ok) throw remoteFailure(remote, outcome);
    answer = outcome.stdout;
    writeReplaceable(kept, answer);
  }
  if (/^[a-f0-9]{64}\t/.test(textOf(answer))) {
    throw new SkillociError("unsupported-format", `${remote.repository} has SHA-256 commit ids, which are not read`, {
      hint: "Clone it, and run `skilloci link` on the clone.",
    });
  }
  // An annotated tag is followed by a line for its commit, which takes its place.
  const lines = textOf(answer).matchAll(/^([a-f0-9]{40})\t([^\s^:*]+)(?:\^\{\})?$/gm);
  return new Map(Array.from(lines, ([, commit = "", ref = ""]) => [ref, commit]));
}

function tagsOf(refs: Refs): string[] {
  return [...refs.keys()].flatMap((name) => (name.startsWith(TAGS) ? [name.slice(TAGS.length)] : []));
}

async function unknownRef({ repository }: GitRemote, what: string, refs: Refs): Promise<SkillociError> {
  const { versions, others } = await sortTags([...refs.keys()].map((name) => name.replace(/^refs\/\w+\//, "")));
  const names = [versions.map(({ tag }) => tag), others].flatMap((some) => some.slice(0, MAX_REFS_SHOWN));
  return new SkillociError("registry-not-found", `${repository} has no ${what}`, {
    hint:
      names.length > 0
        ? `After #, name one such as: ${names.join(", ")}.`
        : "After #, name a branch, a tag or a commit.",
  });
}
