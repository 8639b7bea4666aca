import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { isGit } from "../bundle/pins/exact.ts";
import { treeOf } from "../bundle/pins/match.ts";
import type { CodeRequest } from "../bundle/pins/request.ts";
import type { PythonPackage, PythonPin } from "../bundle/pins.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { resolveOldEnough } from "./python-age.ts";
import { pythonVersions } from "./python-versions.ts";
import { runTool, type ToolJob } from "./tool.ts";

const REQUIREMENT = /^([A-Za-z0-9][\w.-]*)(?:==(\S+)| @ (\S+))(?: ; (.*?))?((?:\s+--hash=\S+)*)\s*$/gm;
/** With these, uv would swap or leave out a pinned package. */
const NO_SUBSTITUTIONS = { UV_OVERRIDE: undefined, UV_EXCLUDE: undefined, UV_CONSTRAINT: undefined };

/** Checked copies on disk, in place of an index. */
export interface LocalPython {
  readonly wheels: string;
  /** As pinned, but what does not come from `wheels` by name has the URL of its copy. */
  readonly packages: readonly PythonPackage[];
}

/** Resolves for every platform. Unless the declaration chooses, that is for the first Python that will do, and later ones. */
export async function resolvePython(request: CodeRequest, job: ToolJob): Promise<Omit<PythonPin, "declaration">> {
  const environment = await createEnvironment(request.python, job);
  const version = /^version_info = (\d+\.\d+)/m.exec(readFileSync(join(environment, "pyvenv.cfg"), "utf8"))?.[1];
  try {
    return await resolveFor(request, `${version}`, ["--python", environment], job);
  } catch (error) {
    if (request.python || !isUnsolved(error)) throw error;
    // Like uvx, move on to a later Python when a package needs one.
    for (const later of (await pythonVersions(`>=${version}`, job)).filter((one) => one !== version)) {
      const pin = await resolveFor(request, later, [], job).catch((next: unknown) => {
        if (!isUnsolved(next)) throw next;
      });
      if (pin) return pin;
    }
    throw error;
  }
}

function isUnsolved(error: unknown): boolean {
  return hasCode(error, "program-failed");
}

async function resolveFor(
  request: CodeRequest,
  version: string,
  interpreter: readonly string[],
  job: ToolJob,
): Promise<Omit<PythonPin, "declaration">> {
  const compile = async (wanted: readonly string[], ...options: string[]): Promise<PythonPackage[]> => {
    writeFileSync(join(job.folder, "wanted.txt"), wanted.join("\n"));
    const target = [...interpreter, `--python-version=${version}`, "--universal", "--fork-strategy=fewest"];
    const output = ["--generate-hashes", "--no-header", "--no-annotate", "--no-sources"];
    const fresh = job.context.offline ? [] : ["--refresh"];
    const args = ["pip", "compile", "wanted.txt", ...target, ...output, ...fresh, ...options];
    return readRequirements(await resolveOldEnough(args, wanted, job));
  };
  const wheelsOnly = job.installScripts ? [] : ["--only-binary=:all:"];
  const wanted: string[] = [];
  for (const { text } of request.specs) {
    // Only uv can tell the name behind a URL.
    const options = ["--no-deps", ...(isGit(text) ? [] : wheelsOnly)];
    const [found] = /^[\w+]+:\/\//.test(text) ? await compile([text], ...options) : [];
    wanted.push(found ? `${found.name} @ ${text}` : asRequirement(text));
  }
  // A git source that the server names is built even without `installScripts`.
  const built = wanted.filter((line) => /@\s*git\+/.test(line)).map((line) => `--no-binary=${nameOf(line)}`);
  const packages = await compile(wanted, ...wheelsOnly, ...built);
  requireHashes(packages, job);
  return { kind: "python", roots: wanted.map(nameOf), python: request.python ?? `>=${version}`, packages };
}

export async function installPython(pin: PythonPin, given: ToolJob, local?: LocalPython): Promise<void> {
  const job = withoutSubstitutions(given);
  requireHashes(pin.packages, job);
  const environment = await createEnvironment(pin.python, job);
  // Unlike `install`, `sync` ignores the overrides and exclusions in the user's uv.toml.
  const sync = async (packages: readonly PythonPackage[], ...options: string[]): Promise<void> => {
    if (packages.length === 0) return;
    writeFileSync(join(job.folder, "pinned.txt"), packages.map(lineOf).join("\n"));
    // Copies, so that an edit cannot reach uv's cache; compiled now, so that the bytecode is checked with the rest.
    const fixed = [
      "--link-mode=copy",
      "--compile-bytecode",
      "--no-sources",
      ...(local ? [`--find-links=${pathToFileURL(local.wheels)}`] : []),
    ];
    await runTool("uv", ["pip", "sync", "pinned.txt", "--python", environment, ...fixed, ...options], job);
  };
  const { packages } = local ?? pin;
  const undeclared = packages.find(({ name, url }) => isGit(url) && !job.installScripts && !pin.roots.includes(name));
  if (undeclared) {
    throw new SkillociError("program-failed", `${job.subject} would have to build ${undeclared.name} from git`, {
      hint: "The publisher can allow that with `installScripts: true` on the server.",
    });
  }
  const wheelsOnly = job.installScripts ? [] : ["--only-binary=:all:"];
  if (local) {
    // A build may need the index for its own requirements, so builds come first. The rest never does.
    const built = packages.filter(({ url }) => isGit(url) || (job.installScripts && url && !url.endsWith(".whl")));
    await sync(built);
    const noBuilds = job.installScripts ? [] : packages.filter(({ url }) => !isGit(url)).map(({ name }) => name);
    const limits =
      built.length > 0 ? noBuilds.map((name) => `--only-binary=${name}`) : ["--require-hashes", ...wheelsOnly];
    return sync(packages, "--no-index", ...limits);
  }
  const hashed = packages.filter(({ url }) => !isGit(url));
  await sync(hashed, "--require-hashes", ...wheelsOnly);
  // uv cannot require hashes beside a git source, so those come in a second pass.
  if (hashed.length < packages.length) await sync(packages);
}

export function withoutSubstitutions<Given extends ToolJob>(job: Given): Given {
  return { ...job, context: { ...job.context, env: { ...job.context.env, ...NO_SUBSTITUTIONS } } };
}

async function createEnvironment(python: string | undefined, job: ToolJob): Promise<string> {
  // uv looks upwards for a project's settings and stops at the first file. The user's own still apply.
  writeFileSync(join(job.folder, "uv.toml"), "");
  const environment = treeOf(job.folder);
  await runTool("uv", ["venv", environment, "--relocatable", "--no-project", `--python=${python ?? ">=3.8"}`], job);
  return environment;
}

/** uvx also takes `name@1.2` and `name@latest`. */
function asRequirement(spec: string): string {
  return spec.replace(/^([\w.-]+(?:\[[^\]]*\])?)@(?:latest|(v?\d[\w.!+-]*))$/, (_, name: string, version?: string) =>
    version ? `${name}==${version}` : name,
  );
}

function readRequirements(text: string): PythonPackage[] {
  const lines = text.replace(/ *\\\r?\n/g, "").matchAll(REQUIREMENT);
  return [...lines].map(([, name = "", version, url, marker, hashes = ""]) => ({
    name,
    ...(url ? { url } : { version }),
    ...(marker && { marker }),
    hashes: (hashes.match(/(?<=--hash=)\S+/g) ?? []).filter((hash) => /^sha(256|384|512):/.test(hash)).sort(),
  }));
}

export function lineOf({ name, version, url, marker, hashes }: PythonPackage): string {
  const source = url ? `${name} @ ${url}` : `${name}==${version}`;
  return [source, ...(marker ? [";", marker] : []), ...hashes.map((hash) => `--hash=${hash}`)].join(" ");
}

/** In the normal form that uv prints. */
function nameOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement)?.[0] ?? "").toLowerCase().replace(/[-_.]+/g, "-");
}

export function requireHashes(packages: readonly PythonPackage[], { subject }: ToolJob): void {
  const fixed = ({ url = "", hashes }: PythonPackage): boolean =>
    isGit(url) ? /@[a-f0-9]{40}(#|$)/.test(url) : hashes.length > 0 && !url.startsWith("file:");
  const loose = packages.filter((entry) => !fixed(entry));
  if (loose.length === 0) return;
  throw new SkillociError("unpinned", `${subject} has packages that no hash or commit fixes`, {
    details: loose.map(({ name }) => name),
    hint: "Run `skilloci pin --update` against an index that publishes SHA-256 hashes.",
  });
}
