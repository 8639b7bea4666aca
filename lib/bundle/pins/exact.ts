import type { CodePin, NpmPackage, NpmPin, PythonPackage } from "../pins.ts";
import type { CodeRequest } from "./request.ts";

/** The command line with each package or image replaced by exactly what was pinned. */
export function exactArgs(args: readonly string[], request: CodeRequest, pin: CodePin): string[] {
  const exact = exactSpecs(request, pin);
  return args.map((arg, index) => {
    const position = request.specs.findIndex((spec) => spec.index === index);
    return position < 0 ? arg : `${request.specs[position]?.prefix}${exact[position]}`;
  });
}

export function exactSpecs(request: CodeRequest, pin: CodePin): string[] {
  return request.specs.map(({ text }, position) => {
    if (pin.kind === "image") return `${text.replace(/@.*/, "")}@${pin.digest}`;
    const name = pin.roots[position] ?? "";
    if (pin.kind === "npm") return npmRoot(pin, name)?.resolved ?? `${name}@${npmRange(pin, name)}`;
    const extras = /^[\w.-]+\s*(\[[^\]]*\])/.exec(text)?.[1] ?? "";
    const root = pin.packages.findLast((candidate) => candidate.name === name);
    return root?.url ? `${name}${extras}@${root.url}` : `${name}${extras}==${root?.version}`;
  });
}

/** Every package of the tree once, as `name@version` or `name@url`; or the image's digest. */
export function packagesOf(pin: CodePin): string[] {
  if (pin.kind === "image") return [pin.digest];
  const names =
    pin.kind === "npm"
      ? Object.entries(pin.packages).map(([folder, entry]) => npmName(folder, entry))
      : pin.packages.map(pythonName);
  return [...new Set(names)].sort();
}

export function npmName(folder: string, entry: NpmPackage): string {
  return `${nameAt(folder, entry)}@${entry.resolved ?? entry.version}`;
}

export function nameAt(folder: string, { name }: NpmPackage): string {
  return name ?? folder.replace(/^.*node_modules\//, "");
}

function pythonName({ name, url, version }: PythonPackage): string {
  return `${name}@${url ?? version}`;
}

export function npmRoot(pin: NpmPin, name: string): NpmPackage | undefined {
  return pin.packages[`node_modules/${name}`];
}

/** What a package.json says to get exactly this root. */
export function npmRange(pin: NpmPin, name: string): string {
  const { name: alias, resolved, version = "" } = npmRoot(pin, name) ?? {};
  return resolved ?? (alias && alias !== name ? `npm:${alias}@${version}` : version);
}

export function isGit(source: string | undefined): boolean {
  return /^git[+:]/.test(source ?? "");
}

/** For a package as people write it, which has more forms than a resolved source: `org/repo`, `name @ git+...`. */
export function namesGit(spec: string): boolean {
  return /(^|@ ?)(git[+:@]|(github|gitlab|bitbucket):)|^[\w-][\w.-]*\/[\w.-]+(#|$)|^https:.*(\.git(#|$)|\/\/github\.com\/[^/]+\/[^/]+$)/.test(
    spec,
  );
}
