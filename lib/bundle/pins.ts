import * as v from "valibot";
import { type GitFields, gitFieldSchemas, isFolderPath } from "../git/locator.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";

/** The content of skilloci.pins.json, and the `pins` of a signed config. */
export interface Pins {
  readonly pinsVersion: 1;
  /** Sorted by name. */
  readonly servers: readonly ServerPin[];
  /** Read from the source's own npm lockfiles, so the pins file does not hold them. */
  readonly dependencies?: readonly DependencyPin[];
}

/** The npm packages that a bundle's own scripts load. */
export interface DependencyPin {
  /** The folder of the inventory that holds their package.json. */
  readonly folder: string;
  readonly code: NpmPin;
  /** For workspaces: a path below `folder` leads to a workspace there, or to one of the `packages`. */
  readonly links?: Readonly<Record<string, string>>;
}

/** What `pull` pinned for a git source, by server. Null leaves out a server that could not be pinned. */
export type LockedPins = Readonly<Record<string, CodePin | null>>;

export interface ServerPin {
  readonly name: string;
  readonly code?: CodePin;
  readonly surface?: SurfacePin;
}

export type CodePin = NpmPin | PythonPin | ImagePin;

interface ResolvedPackage {
  /** The digest of what was asked for, so that a changed declaration shows without the pin holding an address. */
  readonly declaration: string;
}

export interface NpmPin extends ResolvedPackage {
  readonly kind: "npm";
  /** The name of each declared package, in the order of the command line. */
  readonly roots: readonly string[];
  /** The `packages` of an npm lockfile, by folder. */
  readonly packages: Readonly<Record<string, NpmPackage>>;
}

/** Also holds the other fields that npm needs to rebuild the tree, as npm wrote them. */
export interface NpmPackage {
  /** Only where it differs from the folder's. */
  readonly name?: string;
  readonly version?: string;
  /** Only for a git commit or a tarball's URL. */
  readonly resolved?: string;
  readonly integrity?: string;
  /** Comes inside the tarball of a package above it. */
  readonly inBundle?: boolean;
  readonly bin?: Readonly<Record<string, string>>;
  readonly os?: string | readonly string[];
  readonly cpu?: string | readonly string[];
}

export interface PythonPin extends ResolvedPackage {
  readonly kind: "python";
  /** The name of each declared package: the tool's own, then each `--with`. */
  readonly roots: readonly string[];
  /** The interpreters that the packages were resolved for, as uv's `--python` takes them. */
  readonly python: string;
  readonly packages: readonly PythonPackage[];
}

/** Has a `version` or a `url`, and hashes unless the URL names a git commit. */
export interface PythonPackage {
  readonly name: string;
  readonly version?: string;
  readonly url?: string;
  readonly marker?: string;
  readonly hashes: readonly string[];
}

export interface ImagePin extends ResolvedPackage {
  readonly kind: "image";
  readonly digest: string;
}

export interface SurfacePin extends ResolvedPackage {
  readonly lock: SurfaceLock;
  /** The capabilities that the client offered when it asked. Absent if it offered none. */
  readonly offered?: readonly string[];
}

export type SurfaceKind = "tools" | "resources" | "prompts" | "instructions";

/** A SurfacePin lock. */
export interface SurfaceLock extends Readonly<Record<SurfaceKind, SurfaceSection>> {
  readonly version: 3;
  readonly algorithm: "sha256";
  readonly canonicalization: "surfacepin-jcs-v2";
  readonly root: string;
}

export interface SurfaceSection {
  readonly root: string;
  readonly entries: readonly SurfaceEntry[];
}

/** A resource has a `uri`, all else a `name`. */
export interface SurfaceEntry {
  readonly name?: string;
  readonly uri?: string;
  readonly digest: string;
  readonly surface: Readonly<Record<string, unknown>>;
}

/** Fixes one entry of `sources:`. The pins file has these beside the servers' pins; a signed config has `origins`. */
export interface SourcePin {
  readonly from: string;
  readonly plugin?: string;
  readonly resolved: GitFields & { readonly repository: string; readonly version?: string; readonly digest: string };
}

export const NO_PINS: Pins = { pinsVersion: 1, servers: [] };

const matching = (pattern: RegExp, message: string) => v.pipe(v.string(), v.regex(pattern, message));
const digest = matching(DIGEST_PATTERN, "expected sha256: and 64 hex digits");
const hex = matching(/^[a-f0-9]{64}$/, "expected 64 hex digits");
const platforms = v.optional(v.union([v.string(), v.array(v.string())]));

export const npmPackageSchema = v.looseObject({
  name: v.optional(v.string()),
  version: v.optional(v.string()),
  resolved: v.optional(v.string()),
  integrity: v.optional(v.string()),
  inBundle: v.optional(v.boolean()),
  bin: v.optional(v.record(v.string(), v.string())),
  os: platforms,
  cpu: platforms,
});

const npmFolder = matching(
  /^node_modules\/(@[\w.~-]+\/)?[\w~-][\w.~-]*(\/node_modules\/(@[\w.~-]+\/)?[\w~-][\w.~-]*)*$/,
  "expected a folder under node_modules",
);

// Each becomes a line of a requirements file, so none may hold a line break or an option.
const pythonPackage = v.looseObject({
  name: matching(/^[A-Za-z0-9][\w.-]*$/, "expected a package name"),
  version: v.optional(matching(/^[\w.!+-]+$/, "expected an exact version")),
  url: v.optional(matching(/^(git\+[a-z]+|https?):\/\/[!-~]+$/, "expected a git or HTTP URL")),
  marker: v.optional(matching(/^(?!.*--)[\w .'"()<>=!~*,+-]+$/, "expected an environment marker")),
  hashes: v.array(matching(/^sha(256|384|512):[a-f0-9]+$/, "expected a SHA-2 hash")),
});

// Unknown fields are kept, because a pin's content names its folder in the store, whichever version reads it.
const npmCode = v.looseObject({
  kind: v.literal("npm"),
  declaration: digest,
  roots: v.array(v.string()),
  packages: v.record(npmFolder, npmPackageSchema),
});
const code = v.variant("kind", [
  npmCode,
  v.looseObject({
    kind: v.literal("python"),
    declaration: digest,
    roots: v.array(v.string()),
    python: matching(/^[\w<>=~][\w.,<>=!~@*+-]*$/, "expected a Python version"),
    packages: v.array(pythonPackage),
  }),
  v.looseObject({ kind: v.literal("image"), declaration: digest, digest }),
]);

const section = v.object({
  root: hex,
  entries: v.array(
    v.object({ name: v.optional(v.string()), uri: v.optional(v.string()), digest: hex, surface: v.looseObject({}) }),
  ),
});

const lock = v.object({
  version: v.literal(3),
  algorithm: v.literal("sha256"),
  canonicalization: v.literal("surfacepin-jcs-v2"),
  root: hex,
  tools: section,
  resources: section,
  prompts: section,
  instructions: section,
});

const serverPins = v.object({
  pinsVersion: v.literal(1, "this skilloci reads version 1; upgrade it to read a later one"),
  servers: v.array(
    v.object({
      name: v.string(),
      code: v.optional(code),
      surface: v.optional(v.object({ declaration: digest, lock, offered: v.optional(v.array(v.string())) })),
    }),
  ),
});

// Links are made below these, so none may lie behind another link.
const isOwnFolder = (folder: string): boolean =>
  folder === "." || (isFolderPath(folder) && !/(^|\/)node_modules[. ]*(\/|$)/i.test(folder));
const ownFolder = v.pipe(v.string(), v.check(isOwnFolder, "expected a folder of the bundle"));
const linkPath = v.pipe(
  v.string(),
  v.check((path) => {
    const [, folder = ".", name] = /^(?:(.+)\/)?node_modules\/((?:@[\w.~-]+\/)?[\w~-][\w.~-]*)$/.exec(path) ?? [];
    return name !== undefined && isOwnFolder(folder);
  }, "expected a package's folder"),
);

export const dependencyPinSchema = v.object({
  folder: ownFolder,
  code: npmCode,
  links: v.optional(v.record(linkPath, v.union([npmFolder, ownFolder]))),
});

export const pinsSchema: v.GenericSchema<Pins> = v.object({
  ...serverPins.entries,
  dependencies: v.optional(v.array(dependencyPinSchema)),
});

export const lockedPinsSchema = v.optional(v.record(v.string(), v.nullable(code)));

export const sourcePinsSchema = v.optional(
  v.array(
    v.object({
      from: v.string(),
      plugin: v.optional(v.string()),
      resolved: v.object({ repository: v.string(), ...gitFieldSchemas, version: v.optional(v.string()), digest }),
    }),
  ),
);

export const pinsFileSchema = v.object({ ...serverPins.entries, sources: sourcePinsSchema });
