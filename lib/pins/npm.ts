import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { isGit, nameAt, namesGit, npmName, npmRange, npmRoot } from "../bundle/pins/exact.ts";
import type { CodeRequest } from "../bundle/pins/request.ts";
import { type NpmPackage, type NpmPin, npmPackageSchema } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import { formatJson } from "../support/json.ts";
import { parseJson, recordOf } from "../support/validate.ts";
import { listOf } from "../support/values.ts";
import { addOldEnough } from "./npm-age.ts";
import { currentPlatform, fitsPlatform } from "./platform.ts";
import { packageMismatch, runTool, type ToolJob } from "./tool.ts";

/** The user's registry, proxy and credentials apply. Their settings for the shape of a tree do not. */
const SETTINGS = [
  ...["--global=false", "--dry-run=false", "--package-lock=true", "--lockfile-version=3", "--bin-links=true"],
  ...["--install-strategy=hoisted", "--legacy-peer-deps=false", "--include=optional", "--include=peer"],
  ...["--omit-lockfile-registry-resolved", "--loglevel=warn", "--no-audit", "--no-fund", "--no-update-notifier"],
  // By default npm waits over a minute before it reports a registry that is down.
  ...["--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"],
];

/** Other fields are free text that a publisher can change, or would let a tarball's own lockfile overrule the pin. */
const KEPT_FIELDS = new Set([
  ...["name", "version", "resolved", "integrity", "bin", "os", "cpu", "libc", "engines", "hasInstallScript"],
  ...["dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta", "bundleDependencies"],
  ...["inBundle", "optional", "peer"],
]);

const lockSchema = v.object({ packages: recordOf(v.string(), npmPackageSchema) });
const rootSchema = v.object({ dependencies: v.optional(recordOf(v.string(), v.string()), {}) });

export async function resolveNpm(request: CodeRequest, job: ToolJob): Promise<Omit<NpmPin, "declaration">> {
  const read = <Schema extends v.GenericSchema>(schema: Schema, what: string): v.InferOutput<Schema> =>
    parseJson(schema, readFileSync(join(job.folder, what)), { what: `npm's ${what}`, code: "program-failed" });
  writeFileSync(join(job.folder, "package.json"), "{}");
  const roots: string[] = [];
  // One at a time, because only npm can tell the name behind a git URL.
  for (const { text } of request.specs) {
    await addOldEnough(text, job, (...args) =>
      npm(
        ["install", "--package-lock-only", "--save", "--save-prod", "--prefer-online", ...allowing([text]), ...args],
        { ...job, installScripts: false },
      ),
    );
    const name = Object.keys(read(rootSchema, "package.json").dependencies).find((added) => !roots.includes(added));
    if (!name) throw new SkillociError("invalid-input", `${job.subject} names ${text} twice`, { hint: "Remove one." });
    roots.push(name);
  }
  const entries = Object.entries(read(lockSchema, "package-lock.json").packages).filter(([folder]) => folder !== "");
  const packages = Object.fromEntries(entries.map(([folder, entry]) => [folder, essentialsOf(entry)]));
  for (const [folder, entry] of buildsAlike(packages))
    packages[folder] = { ...entry, ...(await libcOf(folder, entry, { ...job, installScripts: false })) };
  requireHashes(packages, job);
  const scripted = entries.filter(([, entry]) => entry.hasInstallScript).map((entry) => npmName(...entry));
  if (scripted.length > 0 && !job.installScripts) {
    const remedy = "If it needs them, declare `installScripts: true` on it.";
    job.context.warn(`${job.subject} gets no install scripts run for ${scripted.join(", ")}. ${remedy}`);
  }
  return { kind: "npm", roots, packages };
}

/** `local` gives a checked copy on disk for each package, by folder. Then no registry is asked. */
export async function installNpm(pinned: NpmPin, job: ToolJob, local?: ReadonlyMap<string, string>): Promise<void> {
  requireHashes(pinned.packages, job);
  const pin = local ? withSources(pinned, local) : pinned;
  const sources = Object.values(pin.packages).flatMap(({ resolved }) => resolved ?? []);
  if (sources.some(isGit)) await requireScriptControl(job);
  const ranges = (optional: boolean): Record<string, string> =>
    Object.fromEntries(
      pin.roots
        .filter((name) => "optional" in (npmRoot(pin, name) ?? {}) === optional)
        .map((name) => [name, local ? "*" : npmRange(pin, name)]),
    );
  const root = { dependencies: ranges(false), optionalDependencies: ranges(true) };
  const lock = { lockfileVersion: 3, requires: true, packages: { "": root, ...pin.packages } };
  // From version 12, npm runs only the scripts of the packages that package.json lists.
  const scripted = job.installScripts ? Object.entries(pin.packages) : [];
  const allowScripts = Object.fromEntries(scripted.map(([at, entry]) => [entry.resolved ?? nameAt(at, entry), true]));
  writeFileSync(join(job.folder, "package.json"), formatJson({ ...root, allowScripts }));
  writeFileSync(join(job.folder, "package-lock.json"), formatJson(lock));
  // Fetching needs the user's logins, which scripts must not see. Only a git source is built as it is fetched.
  const inOneStep = sources.some(isGit);
  const fetching = { ...job, installScripts: false };
  await npm(["ci", ...allowing(sources)], inOneStep ? job : fetching);
  if (job.installScripts && !inOneStep) await npm(["rebuild"], { ...job, isFetched: true });
  if (!local) await explainSkipped(pin, fetching);
}

function withSources(pin: NpmPin, sources: ReadonlyMap<string, string>): NpmPin {
  // npm would fetch a dependency again if its parent names it by another address. The lockfile alone fixes the tree.
  const loosened = (entry: NpmPackage): [string, unknown][] =>
    Object.entries(entry).map(([field, value]) => {
      if (!/^(d|optionalD|peerD)ependencies$/.test(field)) return [field, value];
      return [field, Object.fromEntries(Object.keys(value).map((name) => [name, "*"]))];
    });
  const packages = Object.entries(pin.packages).map(([folder, entry]) => [
    folder,
    { ...Object.fromEntries(loosened(entry)), resolved: sources.get(folder) ?? entry.resolved },
  ]);
  return { ...pin, packages: Object.fromEntries(packages) };
}

/** Linux builds for one processor that nothing tells apart. Older versions of npm leave `libc` out of a lockfile. */
function buildsAlike(packages: NpmPin["packages"]): [string, NpmPackage][] {
  const entries = Object.entries(packages);
  if (entries.some(([, entry]) => "libc" in entry)) return [];
  const builds = entries.filter(([, { os, resolved }]) => listOf(os).join() === "linux" && !resolved);
  const buildOf = ({ cpu, version }: NpmPackage): string => `${cpu} ${version}`;
  return builds.filter(([, one]) => builds.some(([, other]) => other !== one && buildOf(other) === buildOf(one)));
}

async function libcOf(folder: string, entry: NpmPackage, job: ToolJob): Promise<{ libc?: string[] }> {
  const libc = (await npm(["view", "--json", "--", npmName(folder, entry), "libc"], job)).match(/!?\b(glibc|musl)\b/g);
  return libc ? { libc } : {};
}

/** From version 12, npm fetches from git or a URL only when told to, and can be set to refuse files. */
function allowing(sources: readonly string[]): string[] {
  return [
    ...(sources.some(namesGit) ? ["--allow-git=all"] : []),
    ...(sources.some((source) => /(^|@)https?:/.test(source)) ? ["--allow-remote=all"] : []),
    ...(sources.some((source) => source.startsWith("file:")) ? ["--allow-file=all"] : []),
  ];
}

export async function npm(args: readonly string[], job: ToolJob): Promise<string> {
  const scripts = `--ignore-scripts=${!job.installScripts}`;
  return (await runTool("npm", [...SETTINGS, scripts, "--prefix", job.folder, ...args], job)).stdout;
}

function essentialsOf(entry: NpmPackage): NpmPackage {
  // A git source is packed on each machine, so only its commit can be compared.
  const kept = (field: string): boolean => KEPT_FIELDS.has(field) && !(field === "integrity" && isGit(entry.resolved));
  return Object.fromEntries(Object.entries(entry).filter(([field]) => kept(field)));
}

export function requireHashes(packages: NpmPin["packages"], { subject }: ToolJob): void {
  const fixed = ({ inBundle, resolved, integrity }: NpmPackage): boolean => {
    if (isGit(resolved)) return /#[a-f0-9]{40}/.test(resolved ?? "");
    return inBundle === true || (/^sha(1|256|384|512)-\S/.test(integrity ?? "") && /^(https?:|$)/.test(resolved ?? ""));
  };
  const loose = Object.entries(packages).filter(([, entry]) => !fixed(entry));
  if (loose.length === 0) return;
  throw new SkillociError("unpinned", `${subject} has packages that no hash or commit fixes`, {
    details: loose.map((entry) => npmName(...entry)),
    hint: "Run `skilloci pin --update` against a registry that publishes hashes, with no dependency on a local folder.",
  });
}

/** Before version 11, npm runs a git dependency's `prepare` script in spite of --ignore-scripts. */
async function requireScriptControl(job: ToolJob): Promise<void> {
  if (job.installScripts || Number.parseInt(await npm(["--version"], job), 10) >= 11) return;
  throw new SkillociError("program-failed", `This npm would run the scripts of a git source of ${job.subject}`, {
    hint: "Upgrade to npm 11 or later, or have the publisher declare `installScripts: true` on the server.",
  });
}

/** npm drops an optional package on any failure, a wrong hash included, and still succeeds. */
async function explainSkipped(pin: NpmPin, job: ToolJob): Promise<void> {
  const platform = currentPlatform(job.context);
  for (const [folder, entry] of Object.entries(pin.packages)) {
    if (existsSync(join(job.folder, folder)) || !entry.integrity?.startsWith("sha512-")) continue;
    if (!fitsPlatform(entry, platform)) continue;
    const name = npmName(folder, entry);
    const report = await npm(["pack", "--dry-run", "--json", ...allowing([name]), name], job);
    if (!report.includes(entry.integrity)) throw packageMismatch(job, [name]);
  }
}
