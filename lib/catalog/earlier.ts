import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import type { Target } from "../oci/target.ts";
import { listVersions, versionOfTag } from "../oci/versions.ts";
import { isSigned, type Signing } from "../trust/sign.ts";
import { catalogOf, isCatalog } from "./format.ts";
import type { Release } from "./release.ts";

/** A mistyped destination must not take the tag of a bundle or a policy. */
export async function requireCatalogOrNothing(target: Target, tag: string): Promise<void> {
  const present = await target.resolve(tag);
  if (!present || isCatalog(present)) return;
  throw new SkillociError("conflict", `${target.name}:${tag} holds something that is not a catalogue`, {
    hint: "The catalogue's own reference comes first, then the repositories to list. --force replaces what is there.",
  });
}

/** What the last catalogue listed. Anyone who can push could have written it, so it counts only if we signed it. */
export async function earlierReleases(
  target: Target,
  tag: string,
  signing: Signing,
  context: Context,
): Promise<Release[]> {
  try {
    const highest = versionOfTag(tag) && (await listVersions(target).catch(() => []))[0]?.tag;
    const manifest = await target.resolve(highest || tag);
    if (!manifest || !isCatalog(manifest) || !(await isSigned(target, manifest, signing, context))) return [];
    const { read } = catalogOf(target, manifest);
    return [...(await read("current")), ...(await read("other"))];
  } catch (error) {
    context.warn(`The earlier catalogue cannot be read, so every bundle is read again: ${messageOf(error)}`);
    return [];
  }
}
