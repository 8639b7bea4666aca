import { mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isGit, nameAt, namesGit, npmName } from "../../bundle/pins/exact.ts";
import type { NpmPackage, NpmPin } from "../../bundle/pins.ts";
import { SkillociError } from "../../errors.ts";
import { formatHash, hashOfIntegrity, parseHash } from "../hashes.ts";
import { allowing, npm, requireHashes } from "../npm.ts";
import { fitsPlatform, type Platform } from "../platform.ts";
import { packageMismatch } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { type Gathering, measureFile } from "./gathering.ts";
import { gatherGit, gitPin } from "./git.ts";

/** npm fetches all that it is given at once, and Windows limits the length of a command. */
const PACKAGES_AT_ONCE = 32;
const REGISTRY_SPEC = /^(@[\w.~-]+\/)?[\w~-][\w.~-]*@v?\d[\w.+-]*$/;

export interface NeededPackage {
  readonly folder: string;
  readonly entry: NpmPackage;
  readonly pin: string;
}

/** What npm would download on that platform. */
export function neededPackages({ packages }: NpmPin, platform: Platform): NeededPackage[] {
  return Object.entries(packages).flatMap(([folder, entry]) => {
    if (entry.inBundle || !fitsPlatform(entry, platform)) return [];
    const hash = hashOfIntegrity(entry.integrity);
    return [{ folder, entry, pin: gitPin(entry.resolved) ?? (hash ? formatHash(hash) : "") }];
  });
}

export async function gatherNpm(code: NpmPin, platform: Platform, job: Gathering): Promise<PackageFile[]> {
  requireHashes(code.packages, job);
  const needed = neededPackages(code, platform);
  for (const { entry } of needed) if (entry.resolved && isGit(entry.resolved)) await gatherGit(entry.resolved, job);
  const absent = needed.filter(({ pin }) => !job.fetched.has(pin));
  const tarballs = [...new Map(absent.map((one) => [one.pin, one])).values()];
  for (let start = 0; start < tarballs.length; start += PACKAGES_AT_ONCE) {
    await fetchTarballs(tarballs.slice(start, start + PACKAGES_AT_ONCE), job);
  }
  return needed.flatMap(({ pin }) => job.fetched.get(pin) ?? []);
}

/** The user's npm streams them into an empty cache, where each is then found by its pinned hash. */
async function fetchTarballs(wanted: readonly NeededPackage[], job: Gathering): Promise<void> {
  const cache = mkdtempSync(join(job.folder, "npm-"));
  const specs = wanted.map((one) => specOf(one, job));
  await npm(["cache", "add", "--cache", cache, ...allowing(specs), "--", ...specs], job);
  const algorithms = wanted.map(({ pin }) => parseHash(pin).algorithm);
  for (const item of readdirSync(cache, { recursive: true, withFileTypes: true })) {
    if (!item.isFile()) continue;
    const file = await measureFile(join(item.parentPath, item.name), algorithms);
    for (const { folder, entry, pin } of wanted.filter(({ pin }) => file.hashes.includes(pin))) {
      const name = `${nameAt(folder, entry).replace(/^@/, "").replace("/", "-")}-${entry.version}.tgz`;
      job.fetched.set(pin, { ...file, pin, name });
    }
  }
  const swapped = wanted.filter(({ pin }) => !job.fetched.has(pin)).map(({ folder, entry }) => npmName(folder, entry));
  if (swapped.length > 0) throw packageMismatch(job, swapped);
}

/** Whoever copies a bundle may not trust it, and npm would build a spec that names a folder or a repository. */
function specOf({ folder, entry }: NeededPackage, { subject }: Gathering): string {
  const spec = entry.resolved ?? npmName(folder, entry);
  if (entry.resolved ? !namesGit(spec.replace(/#.*/, "")) : REGISTRY_SPEC.test(spec)) return spec;
  throw new SkillociError("bad-artifact", `The pins of ${subject} name no tarball for ${folder}`, {
    hint: "Ask the publisher to run `skilloci pin --update`.",
  });
}
