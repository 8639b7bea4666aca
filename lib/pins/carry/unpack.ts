import { createHash, randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { npmName } from "../../bundle/pins/exact.ts";
import type { NpmPin, PythonPackage, PythonPin } from "../../bundle/pins.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { mapInParallel } from "../../support/parallel.ts";
import { parseGitSource } from "../git-source.ts";
import { parseHash } from "../hashes.ts";
import { currentPlatform } from "../platform.ts";
import type { LocalPython } from "../python.ts";
import { packageMismatch, type ToolJob } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";
import { gitPin, restoreGit } from "./git.ts";
import { neededPackages } from "./npm.ts";

const DOWNLOADS_AT_ONCE = 6;
const DISTRIBUTION_NAME = /^\w[\w.+!-]*$/;

/** The attached files for this platform, by pin. */
export type AttachedFiles = ReadonlyMap<string, PackageFile>;

/** Gives the checked copy on disk of each package, by its folder in the tree, as an npm lockfile names a source. */
export async function unpackNpm(code: NpmPin, files: AttachedFiles, job: ToolJob): Promise<Map<string, string>> {
  const sources = await mapInParallel(
    neededPackages(code, currentPlatform(job.context)),
    DOWNLOADS_AT_ONCE,
    async ({ folder, entry, pin }): Promise<[string, string]> => {
      const file = requireFile(files, pin, npmName(folder, entry), job);
      if (entry.resolved && gitPin(entry.resolved)) return [folder, await unpackGit(file, entry.resolved, "#", job)];
      return [folder, `file:${await save(file, join(job.folder, `${randomUUID()}.tgz`), job)}`];
    },
  );
  return new Map(sources);
}

/** A package that has no attached file is for another platform, or else uv will name it. */
export async function unpackPython(code: PythonPin, files: AttachedFiles, job: ToolJob): Promise<LocalPython> {
  const wheels = join(job.folder, "wheels");
  mkdirSync(wheels);
  const packages = await mapInParallel(code.packages, DOWNLOADS_AT_ONCE, async (entry): Promise<PythonPackage> => {
    const commit = gitPin(entry.url);
    if (entry.url && commit)
      return { ...entry, url: await unpackGit(requireFile(files, commit, entry.name, job), entry.url, "@", job) };
    const paths: string[] = [];
    for (const file of entry.hashes.flatMap((hash) => files.get(hash) ?? [])) {
      if (!DISTRIBUTION_NAME.test(file.name)) throw packageMismatch(job, [entry.name]);
      paths.push(await save(file, join(wheels, file.name), job));
    }
    const [first] = paths;
    if (!first && entry.url) throw notAttached(entry.name, job);
    const isDirect = first && (entry.url || !paths.some((path) => path.endsWith(".whl")));
    const subdirectory = /#subdirectory=[^&]*/.exec(entry.url ?? "")?.[0] ?? "";
    return isDirect ? { ...entry, url: pathToFileURL(first).href + subdirectory } : entry;
  });
  return { wheels, packages };
}

export function requireFile(files: AttachedFiles, pin: string, name: string, job: ToolJob): PackageFile {
  const file = files.get(pin);
  if (!file) throw notAttached(name, job);
  return file;
}

/** Ends with an error unless the bytes are the pinned ones. A commit is git's to check. */
export async function* checked(file: PackageFile, job: ToolJob): AsyncGenerator<Buffer> {
  const { algorithm, hex } = parseHash(file.pin);
  const hash = algorithm === "git" ? undefined : createHash(algorithm);
  try {
    for await (const chunk of file.read()) {
      hash?.update(chunk);
      yield chunk;
    }
  } catch (error) {
    throw hasCode(error, "digest-mismatch") ? packageMismatch(job, [file.name]) : error;
  }
  if (hash && hash.digest("hex") !== hex) throw packageMismatch(job, [file.name]);
}

async function save(file: PackageFile, path: string, job: ToolJob): Promise<string> {
  await writeFile(path, checked(file, job));
  return path;
}

async function unpackGit(file: PackageFile, source: string, separator: "#" | "@", job: ToolJob): Promise<string> {
  const { commit, rest } = parseGitSource(source);
  const bundle = await save(file, join(job.folder, `${randomUUID()}.bundle`), job);
  return `${await restoreGit(bundle, commit, job)}${separator}${commit}${rest}`;
}

function notAttached(name: string, { subject }: ToolJob): SkillociError {
  return new SkillociError("registry-not-found", `The attached packages lack ${name}, which ${subject} needs`, {
    hint: "Where the packages can be fetched, run `skilloci copy --with-packages` again from the publisher's repository.",
  });
}
