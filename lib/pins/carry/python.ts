import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "smol-toml";
import * as v from "valibot";
import { isGit } from "../../bundle/pins/exact.ts";
import type { PythonPackage, PythonPin } from "../../bundle/pins.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { validate } from "../../support/validate.ts";
import { parseHash } from "../hashes.ts";
import { type Platform, platformName } from "../platform.ts";
import { lineOf, requireHashes, withoutSubstitutions } from "../python.ts";
import { pythonVersions } from "../python-versions.ts";
import { packageMismatch, runTool } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { type Download, downloadEach } from "./downloads.ts";
import { type DownloadJob, measureFile } from "./gathering.ts";
import { gatherGit } from "./git.ts";
import { indexAccess } from "./index-login.ts";

const PROCESSORS: Readonly<Record<string, string>> = { x64: "x86_64", arm64: "aarch64", ia32: "i686" };

// https://packaging.python.org/en/latest/specifications/pylock-toml/
const fileSchema = v.object({
  url: v.optional(v.string()),
  path: v.optional(v.string()),
  hashes: v.optional(v.record(v.string(), v.string()), {}),
});
const lockSchema = v.object({
  packages: v.optional(
    v.array(v.object({ name: v.string(), wheels: v.optional(v.array(fileSchema)), sdist: v.optional(fileSchema) })),
    [],
  ),
});

interface Distribution {
  readonly url: URL;
  /** It has to match one of these. */
  readonly hashes: readonly string[];
}

/** For every Python that the pin allows, since nobody here knows which one the other side has. */
export async function gatherPython(code: PythonPin, platform: Platform, given: DownloadJob): Promise<PackageFile[]> {
  const job = withoutSubstitutions(given);
  requireHashes(code.packages, job);
  writeFileSync(join(job.folder, "uv.toml"), "");
  const files: PackageFile[] = [];
  const wanted = await locateAll(code, platform, job);
  for (const { url, hashes } of code.packages) {
    if (url && isGit(url)) files.push(await gatherGit(url, job));
    else if (url) wanted.push({ url: new URL(url), hashes });
  }
  const distinct = [...new Map(wanted.map((one) => [one.url.href, one])).values()];
  files.push(
    ...(await downloadEach(distinct, indexAccess(job), job, (one, download) => fetchFile(one, download, job))),
  );
  for (const { name } of files.filter(({ name }) => !/\.(whl|bundle)$/.test(name)))
    job.leaveOut(`what the build of ${name} requires`);
  return files;
}

async function locateAll(code: PythonPin, platform: Platform, job: DownloadJob): Promise<Distribution[]> {
  const listed = code.packages.filter(({ url }) => !url);
  if (listed.length === 0) return [];
  const versions = await pythonVersions(code.python, job);
  // Any will do, as nothing is built. Naming one spares uv a search for each version.
  const interpreter = (await runTool("uv", ["python", "find", "--no-project"], job)).stdout.trim();
  const found: Distribution[] = [];
  const failures = new Map<string, SkillociError>();
  for (const version of versions) {
    try {
      const target = [
        `--python=${interpreter}`,
        `--python-platform=${uvPlatform(platform)}`,
        `--python-version=${version}`,
      ];
      found.push(...(await locate(listed, target, job)));
    } catch (error) {
      if (!(error instanceof SkillociError) || !hasCode(error, "program-failed")) throw error;
      failures.set(version, error);
    }
  }
  if (failures.size === versions.length) {
    const message = `uv found no packages of ${job.subject} for Python ${code.python} on ${platformName(platform)}`;
    throw new SkillociError("program-failed", message, {
      details: [...failures.values()][0]?.details,
      hint: "Correct what uv reports. If a package has no wheel for that platform, leave it out of --platform.",
    });
  }
  if (failures.size > 0)
    job.leaveOut(
      `wheels for Python ${[...failures.keys()].join(", ")} on ${platformName(platform)}, as some do not exist`,
    );
  return found;
}

/** uv has no command that saves a wheel, but it says where the user's index keeps those that fit. */
async function locate(
  packages: readonly PythonPackage[],
  target: readonly string[],
  job: DownloadJob,
): Promise<Distribution[]> {
  writeFileSync(join(job.folder, "pinned.txt"), packages.map(lineOf).join("\n"));
  const fixed = [
    "--no-deps",
    "--no-sources",
    "--format=pylock.toml",
    ...(job.installScripts ? [] : ["--only-binary=:all:"]),
  ];
  // A wheel for an older system fits a newer one, so asking for the newest lists them all.
  const context = { ...job.context, env: { ...job.context.env, MACOSX_DEPLOYMENT_TARGET: "40.0" } };
  const { stdout } = await runTool("uv", ["pip", "compile", "pinned.txt", ...target, ...fixed], { ...job, context });
  const lock = validate(lockSchema, parse(stdout), { what: "uv's list of wheels", code: "program-failed" });
  return lock.packages.flatMap(({ name, wheels = [], sdist }) => {
    const hashes = packages.filter((entry) => entry.name === name).flatMap((entry) => entry.hashes);
    // The index may have gained a wheel since the pin was made.
    const isPinned = (file: v.InferOutput<typeof fileSchema>): boolean =>
      !file.hashes.sha256 || hashes.includes(`sha256:${file.hashes.sha256}`);
    const chosen = wheels.some(isPinned) ? wheels.filter(isPinned) : sdist && isPinned(sdist) ? [sdist] : [];
    if (chosen.length === 0) throw packageMismatch(job, [name]);
    return chosen.map(({ url, path = "", hashes: { sha256 } }) => ({
      url: url ? new URL(url) : pathToFileURL(resolve(job.folder, path)),
      hashes: sha256 ? [`sha256:${sha256}`] : hashes,
    }));
  });
}

async function fetchFile({ url, hashes }: Distribution, download: Download, job: DownloadJob): Promise<PackageFile> {
  const known = hashes.length === 1 ? job.fetched.get(hashes[0] ?? "") : undefined;
  if (known) return known;
  const name = decodeURIComponent(url.pathname.slice(url.pathname.lastIndexOf("/") + 1));
  const algorithms = hashes.map((hash) => parseHash(hash).algorithm);
  const measured = await measureFile(url.protocol === "file:" ? fileURLToPath(url) : await download(url), algorithms);
  const pin = measured.hashes.find((hash) => hashes.includes(hash));
  if (!pin) throw packageMismatch(job, [name]);
  job.fetched.set(pin, { ...measured, pin, name });
  return { ...measured, pin, name };
}

function uvPlatform({ os, cpu, libc }: Platform): string {
  const processor = PROCESSORS[cpu] ?? cpu;
  if (os !== "linux") return `${processor}-${os === "darwin" ? "apple-darwin" : "pc-windows-msvc"}`;
  return `${processor}-${libc === "musl" ? "unknown-linux-musl" : "manylinux_2_40"}`;
}
