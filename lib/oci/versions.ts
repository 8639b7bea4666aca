import { type Advice, SkillociError } from "../errors.ts";
import { compareText } from "../support/json.ts";
import type { Reference } from "./reference.ts";
import type { Resolved, Target } from "./target.ts";

interface TaggedVersion {
  readonly version: string;
  readonly tag: string;
}

/** Says whether a range should pass over this version: `unless-alone` if it will still do where no other does. */
export type Skip = (candidate: Required<Resolved>) => Promise<boolean | "unless-alone">;

const NUMBER = "(0|[1-9]\\d{0,14})";
const PART = `(${NUMBER}|\\d*[a-zA-Z-][\\da-zA-Z-]*)`;
// Written out, so that a pull from the lockfile need not load the semver package.
const SEMVER = new RegExp(`^${NUMBER}(\\.${NUMBER}){2}(-${PART}(\\.${PART})*)?(\\+[\\da-zA-Z-]+(\\.[\\da-zA-Z-]+)*)?$`);
const MAX_TAGS_SHOWN = 8;
export const NO_REPOSITORY_HINT = "Check the repository's name. If it is private, run `skilloci login` first.";

/** `v1.2.3_build` gives `1.2.3+build`. */
export function versionOfTag(tag: string): string | undefined {
  const version = tag.replace(/^v/, "").replace("_", "+");
  return SEMVER.test(version) ? version : undefined;
}

export function tagOfVersion(version: string): string {
  return version.replace("+", "_");
}

/** Highest first, and each version once. */
export async function listVersions(target: Target): Promise<TaggedVersion[]> {
  return (await sortTags(await target.tags())).versions;
}

/** Tells versions from other tags, and hides the tags that hold signatures. */
export async function sortTags(tags: readonly string[]): Promise<{ versions: TaggedVersion[]; others: string[] }> {
  const { default: compareBuild } = await import("semver/functions/compare-build.js");
  const versions = new Map<string, TaggedVersion>();
  const others: string[] = [];
  for (const tag of tags.toSorted(compareText)) {
    const version = versionOfTag(tag);
    if (version && !versions.has(version)) versions.set(version, { version, tag });
    else if (!/^sha256-[a-f0-9]{64}/.test(tag)) others.push(tag);
  }
  return { versions: [...versions.values()].sort((a, b) => compareBuild(b.version, a.version)), others };
}

/** By digest, tag or range; with none of them, the highest stable version, else a layout's only bundle. */
export async function resolveReference(target: Target, reference: Reference, skip?: Skip): Promise<Resolved> {
  const { digest, range } = reference;
  const highest = reference.tag || digest ? undefined : await highestVersion(target, range ?? "*", skip);
  const tag = reference.tag ?? highest?.tag;
  const wanted = digest ?? tag;
  const manifest = highest?.manifest ?? (wanted === undefined ? undefined : await target.resolve(wanted));
  if (manifest) return { manifest, ...(tag && { tag }) };
  const [only, ...rest] = (wanted || range ? undefined : await target.roots?.()) ?? [];
  if (only && rest.length === 0) return only;
  const what = digest ?? (tag ? `tag ${tag}` : range ? `version in ${range}` : "stable version");
  throw new SkillociError(
    "registry-not-found",
    `${target.name} has no ${what}`,
    digest ? { advice: DELETED } : { hint: await tagsHint(target) },
  );
}

/** Where every version is skipped it gives the highest, so that the caller can say what is wrong with that one. */
async function highestVersion(
  target: Target,
  range: string,
  skip: Skip | undefined,
): Promise<Partial<Resolved> | undefined> {
  const versions = await inRange(await listVersions(target), range);
  if (!skip) return versions[0];
  let lastResort: Resolved | undefined;
  for (const { tag } of versions) {
    const manifest = await target.resolve(tag);
    if (!manifest) continue;
    const verdict = await skip({ manifest, tag });
    if (!verdict) return { manifest, tag };
    if (verdict === "unless-alone") lastResort ??= { manifest, tag };
  }
  return lastResort ?? versions[0];
}

export async function inRange(versions: readonly TaggedVersion[], text: string): Promise<TaggedVersion[]> {
  const [{ default: validRange }, { default: satisfies }] = await Promise.all([
    import("semver/ranges/valid.js"),
    import("semver/functions/satisfies.js"),
  ]);
  if (validRange(text) === null) {
    throw new SkillociError("invalid-input", `"${text}" is not a version range`, {
      hint: 'Write it as ^1.2, ~1.2.3 or ">=1.0.0 <3".',
    });
  }
  return versions.filter(({ version }) => satisfies(version, text));
}

const DELETED: Advice = (command) =>
  `It was deleted, or never copied there. Push or copy it again, or move on with ${command("update")}.`;

async function tagsHint(target: Target): Promise<string> {
  const { versions, others } = await sortTags(await target.tags().catch(() => []));
  const tags = [...versions.map(({ tag }) => tag), ...others];
  if (tags.length === 0) return NO_REPOSITORY_HINT;
  const more = tags.length > MAX_TAGS_SHOWN ? `; \`skilloci versions ${target.name}\` lists them all` : "";
  return `Name one of its tags: ${tags.slice(0, MAX_TAGS_SHOWN).join(", ")}${more}.`;
}

/** A published version never changes unless forced. Other tags, such as `latest`, move freely. */
export async function checkTagIsFree(target: Target, tag: string, digest: string): Promise<void> {
  const held = versionOfTag(tag) && (await target.resolve(tag))?.descriptor.digest;
  if (held && held !== digest) throw versionTaken(target, tag, held);
}

export function versionTaken(target: Target, tag: string, digest: string): SkillociError {
  return new SkillociError("version-taken", `${target.name}:${tag} already holds other content, ${digest}`, {
    hint: "Use a new version. To replace this one, pass --force; lockfiles that name it keep the old digest.",
  });
}
