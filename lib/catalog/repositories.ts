import { resolve } from "node:path";
import compareBuild from "semver/functions/compare-build.js";
import prerelease from "semver/functions/prerelease.js";
import { hasCode, SkillociError } from "../errors.ts";
import { listRepositories, type RegistryOptions } from "../oci/open.ts";
import { localPathOf, parseHost, parseReference, type Reference } from "../oci/reference.ts";
import { inRange, listVersions, NO_REPOSITORY_HINT, versionOfTag } from "../oci/versions.ts";
import type { Session } from "../session.ts";
import { compareText } from "../support/json.ts";

/** A repository, with the tag or range that narrows it, or a prefix of repositories. */
export type RepositoryRequest = Reference | { readonly prefix: string };

const MAX_VERSIONS = 20;

/** A host alone is a prefix, and so is what ends in `/` or `/*`. */
export function parseRequest(text: string, cwd: string): RepositoryRequest {
  if (!localPathOf(text) && (/\/\*?$/.test(text) || !text.includes("/"))) {
    const prefix = text.replace(/\/\*?$/, "");
    return { prefix: prefix.includes("/") ? parseReference(prefix).repository : parseHost(prefix) };
  }
  const reference = parseReference(text);
  if (reference.digest) {
    throw new SkillociError("invalid-input", "A catalogue lists versions, not digests", {
      hint: `Give ${reference.repository} alone, or with a tag or range.`,
    });
  }
  const layout = localPathOf(reference.repository);
  // A layout's path has to mean the same in every reader's folder.
  return layout ? { ...reference, repository: `${layout.scheme}:${resolve(cwd, layout.path)}` } : reference;
}

export async function repositoriesUnder(prefix: string, session: Session, options: RegistryOptions): Promise<string[]> {
  const repositories = await listRepositories(prefix, session.context, options);
  if (!repositories) {
    throw new SkillociError("registry-error", `${parseHost(prefix)} does not list its repositories`, {
      hint: "Name each repository instead of a prefix, or use a login that may list them.",
    });
  }
  if (repositories.length > 0) return repositories;
  throw new SkillociError("registry-not-found", `There is no repository under ${prefix}/`, {
    hint: NO_REPOSITORY_HINT,
  });
}

/** None if there is no such repository. */
export async function tagsOf({ repository, tag, range }: Reference, session: Session): Promise<string[]> {
  if (tag) return [tag];
  const all = await listVersions(await session.target(repository)).catch((error: unknown) => {
    if (hasCode(error, "registry-not-found")) return [];
    throw error;
  });
  const versions = range ? await inRange(all, range) : all;
  return inOfferOrder(versions)
    .slice(0, MAX_VERSIONS)
    .map((version) => version.tag);
}

/** As `pull` would choose: stable versions, highest first. Prereleases follow, then other tags, then what is deprecated. */
export function inOfferOrder<Item extends { readonly tag: string; readonly deprecated?: object }>(
  items: readonly Item[],
): Item[] {
  const standing = (version: string | undefined): number => (version ? (prerelease(version) ? 1 : 0) : 2);
  return items.toSorted((a, b) => {
    const [first, second] = [versionOfTag(a.tag), versionOfTag(b.tag)];
    const byVersion = first && second ? compareBuild(second, first) : 0;
    const byNotice = Number(Boolean(a.deprecated)) - Number(Boolean(b.deprecated));
    return byNotice || standing(first) - standing(second) || byVersion || compareText(a.tag, b.tag);
  });
}
