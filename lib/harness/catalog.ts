import { join, resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { listIfPresent, readIfPresent } from "../support/files.ts";
import type { Profile } from "./profile.ts";
import { BUILT_IN_PROFILES } from "./profiles/index.ts";

export { BUILT_IN_PROFILES };

const YAML_FILE = /\.ya?ml$/i;

/** Each name is a built-in id, the path of a YAML profile, or the id of one in the user's config folder. */
export async function loadProfiles(names: readonly string[], context: Context): Promise<Profile[]> {
  const profiles = new Map<string, Profile>();
  for (const name of names) {
    const profile = YAML_FILE.test(name) ? await readProfile(resolve(context.cwd, name)) : await byId(name, context);
    // A profile that was named by its path wins over a stored one with the same id.
    if (YAML_FILE.test(name) || !profiles.has(profile.id)) profiles.set(profile.id, profile);
  }
  return [...profiles.values()];
}

/** The built-in profiles, then the user's own. */
export async function knownProfiles(context: Context): Promise<Profile[]> {
  const folder = profileFolder(context);
  const names = listIfPresent(folder).filter((name) => YAML_FILE.test(name) && !name.startsWith("."));
  const kept = await Promise.all(names.sort().map((name) => readProfile(join(folder, name))));
  const twice = kept.find(({ id }, index) => kept.findIndex((other) => other.id === id) !== index);
  if (twice) {
    throw new SkillociError("invalid-input", `Two profiles in ${folder} have the id "${twice.id}"`, {
      hint: "Remove one, or give it another id.",
    });
  }
  return [...BUILT_IN_PROFILES, ...kept];
}

function profileFolder(context: Context): string {
  return join(context.dirs.config, "harnesses");
}

async function byId(id: string, context: Context): Promise<Profile> {
  const builtIn = BUILT_IN_PROFILES.find((profile) => profile.id === id);
  if (builtIn) return builtIn;
  const known = await knownProfiles(context);
  const kept = known.find((profile) => profile.id === id);
  if (kept) return kept;
  const meant = known.find(({ id: other, title }) => [other, title].some((name) => plain(name) === plain(id)));
  const ids = known.map((profile) => profile.id).join(", ");
  throw new SkillociError("invalid-input", `There is no harness "${id}"`, {
    hint: meant
      ? `Use "${meant.id}".`
      : `Use one of ${ids}; or name a YAML profile, or keep one in ${profileFolder(context)}.`,
  });
}

function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

async function readProfile(file: string): Promise<Profile> {
  const bytes = readIfPresent(file);
  if (!bytes) {
    throw new SkillociError("invalid-input", `There is no profile at ${file}`, {
      hint: "Check the path. `skilloci harnesses` lists the built-in ids.",
    });
  }
  const { parseProfile } = await import("./profile-schema.ts");
  const profile = parseProfile(bytes, file);
  if (BUILT_IN_PROFILES.some(({ id }) => id === profile.id)) {
    throw new SkillociError("invalid-input", `${file}: "${profile.id}" is a built-in harness`, {
      hint: "Give the profile another id.",
    });
  }
  return profile;
}
