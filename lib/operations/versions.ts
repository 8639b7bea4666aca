import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { withCache } from "../oci/cache.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { inRange, NO_REPOSITORY_HINT, sortTags } from "../oci/versions.ts";
import { withSession } from "../session.ts";

export interface VersionsOptions extends CommonOptions, RegistryOptions {
  /** With a range, such as `ghcr.io/org/skills:^1.2`, only the versions in it are listed. */
  readonly repository: string;
}

export interface VersionsResult {
  readonly repository: string;
  /** Highest first. */
  readonly versions: readonly { readonly version: string; readonly tag: string }[];
  /** Tags that are not versions, such as `latest`. */
  readonly otherTags: readonly string[];
}

export function versions(options: VersionsOptions): Promise<VersionsResult> {
  return withSession(options, async ({ context }) => {
    const { repository, range } = parseReference(options.repository);
    const tags = await usingTarget(repository, context, options, (target) => withCache(target, context).tags());
    if (tags.length === 0)
      throw new SkillociError("registry-not-found", `${repository} has no tags`, { hint: NO_REPOSITORY_HINT });
    const { versions, others } = await sortTags(tags);
    return range
      ? { repository, versions: await inRange(versions, range), otherTags: [] }
      : { repository, versions, otherTags: others };
  });
}
