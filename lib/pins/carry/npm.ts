import { readFileSync } from "node:fs";
import * as v from "valibot";
import { isGit, nameAt, npmName } from "../../bundle/pins/exact.ts";
import type { NpmPackage, NpmPin } from "../../bundle/pins.ts";
import { SkillociError } from "../../errors.ts";
import { parseJson } from "../../support/validate.ts";
import { formatHash, hashOfIntegrity, parseHash } from "../hashes.ts";
import { requireHashes } from "../npm.ts";
import { fitsPlatform, type Platform } from "../platform.ts";
import { packageMismatch } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { type Download, downloadEach } from "./downloads.ts";
import { type DownloadJob, measureFile } from "./gathering.ts";
import { gatherGit, gitPin } from "./git.ts";
import { type NpmSettings, readNpmSettings } from "./npm-settings.ts";

const ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";

const packumentSchema = v.object({
  versions: v.record(v.string(), v.object({ dist: v.optional(v.object({ tarball: v.optional(v.string()) })) })),
});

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

export async function gatherNpm(code: NpmPin, platform: Platform, job: DownloadJob): Promise<PackageFile[]> {
  requireHashes(code.packages, job);
  const needed = neededPackages(code, platform);
  for (const { entry } of needed) if (entry.resolved && isGit(entry.resolved)) await gatherGit(entry.resolved, job);
  const absent = needed.filter(({ pin }) => !job.fetched.has(pin));
  const tarballs = [...new Map(absent.map((one) => [one.pin, one])).values()];
  if (tarballs.length > 0) {
    const settings = await readNpmSettings(job);
    await downloadEach(tarballs, settings, job, (one, download) => fetchTarball(one, settings, download, job));
  }
  return needed.flatMap(({ pin }) => job.fetched.get(pin) ?? []);
}

async function fetchTarball(
  { folder, entry, pin }: NeededPackage,
  settings: NpmSettings,
  download: Download,
  job: DownloadJob,
): Promise<void> {
  const name = nameAt(folder, entry);
  const registry = settings.registryOf(name);
  const address = entry.resolved ?? (await listedTarball(name, entry.version ?? "", registry, download));
  // As in npm, a mirror that lists the public registry's addresses serves those files itself.
  const url = new URL(
    address.replace(/^https:\/\/registry\.npmjs\.org\//, () => registry.href),
    registry,
  );
  const file = await measureFile(await download(url, { via: registry }), [parseHash(pin).algorithm]);
  if (!file.hashes.includes(pin)) throw packageMismatch(job, [npmName(folder, entry)]);
  job.fetched.set(pin, { ...file, pin, name: `${name.replace(/^@/, "").replace("/", "-")}-${entry.version}.tgz` });
}

async function listedTarball(name: string, version: string, registry: URL, download: Download): Promise<string> {
  const url = new URL(encodeURIComponent(name).replace("%40", "@"), registry);
  const hint = "Check that the mirror in your own npm settings carries it.";
  const origin = { what: `The list of versions of ${name} at ${registry.host}`, code: "registry-error", hint } as const;
  const { versions } = parseJson(packumentSchema, readFileSync(await download(url, { accept: ABBREVIATED })), origin);
  const tarball = versions[version]?.dist?.tarball;
  if (!tarball) throw new SkillociError("registry-not-found", `${registry.host} has no ${name}@${version}`, { hint });
  return tarball;
}
