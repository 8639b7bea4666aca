import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isGitReference } from "../git/name.ts";
import { isRange, parseGitReference } from "../git/reference.ts";
import { listTags } from "../git/refs.ts";
import { prefixesIn, prefixFor, tagsAfter } from "../git/tags.ts";
import { withCache } from "../oci/cache.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { inRange, NO_REPOSITORY_HINT, sortTags } from "../oci/versions.ts";
import { type Session, withSession } from "../session.ts";

export interface VersionsOptions extends CommonOptions, RegistryOptions {
  /** With a range, such as `ghcr.io/org/skills:^1.2`, only the versions in it are listed. */
  readonly repository: string;
}

export interface VersionsResult {
  readonly repository: string;
  /** Highest first. Where a git repository tags each of its plugins, one plugin after the other. */
  readonly versions: readonly { readonly version: string; readonly tag: string }[];
  /** Tags that are not versions, such as `latest`. */
  readonly otherTags: readonly string[];
}

export function versions(options: VersionsOptions): Promise<VersionsResult> {
  return withSession(options, async (session) => {
    const {
      repository,
      range,
      tags,
      prefixes = [""],
    } = await (isGitReference(options.repository) ? inGit : inRegistry)(session, options);
    if (tags.length === 0)
      throw new SkillociError("registry-not-found", `${repository} has no tags`, { hint: NO_REPOSITORY_HINT });
    const series = await Promise.all(
      prefixes.map(async (prefix) => {
        const { versions } = await sortTags(tagsAfter(prefix, tags));
        const chosen = range ? await inRange(versions, range) : versions;
        return chosen.map(({ version, tag }) => ({ version, tag: prefix + tag }));
      }),
    );
    const listed = new Set(series.flat().map(({ tag }) => tag));
    const rest = range
      ? []
      : await sortTags(tags).then(({ versions, others }) => [...versions.map(({ tag }) => tag), ...others]);
    return { repository, versions: series.flat(), otherTags: rest.filter((tag) => !listed.has(tag)) };
  });
}

interface Tags {
  readonly repository: string;
  readonly range?: string;
  readonly tags: readonly string[];
  /** What comes before the version in the tags that count. */
  readonly prefixes?: readonly string[];
}

async function inRegistry({ context }: Session, options: VersionsOptions): Promise<Tags> {
  const { repository, range } = parseReference(options.repository);
  return {
    repository,
    range,
    tags: await usingTarget(repository, context, options, (target) => withCache(target, context).tags()),
  };
}

async function inGit({ context }: Session, options: VersionsOptions): Promise<Tags> {
  const reference = parseGitReference(options.repository);
  const { repository, ref = "" } = reference;
  const tags = await listTags(reference, context);
  const [own, all] = [prefixFor(tags, reference), prefixesIn(tags)];
  // A folder or a range lists what a pull of it chooses from.
  const prefixes = all.length === 0 || (all.includes(own) && (reference.path || isRange(ref))) ? [own] : all;
  if (tags.length > 0) return { repository, range: isRange(ref) ? ref : undefined, tags, prefixes };
  throw new SkillociError("registry-not-found", `${repository} has no tags`, {
    hint: "Pull it without a version, to follow its default branch.",
  });
}
