import * as v from "valibot";
import { nameSchema } from "../bundle/config-schema.ts";
import { PART_PATTERN } from "../bundle/parts.ts";
import { type LockedPins, lockedPinsSchema } from "../bundle/pins.ts";
import { SkillociError } from "../errors.ts";
import { type GitFields, gitFieldSchemas, locatorProblem } from "../git/locator.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { textOf } from "../support/files.ts";
import { compareText, formatJson } from "../support/json.ts";
import { parseJson, recordOf, validate } from "../support/validate.ts";
import { type Signer, signerSchema } from "../trust/signer.ts";

export { LOCKFILE_NAME } from "../store/project-root.ts";

const LOCKFILE_VERSION = 1;
const MAX_BUNDLES = 1000;

/** All that it takes to fetch one exact bundle. */
export interface Locator extends GitFields {
  /** An `oci:` or `oci-archive:` path is relative to the lockfile. */
  readonly repository: string;
  /** Of the manifest or, in git, of the fetched files. */
  readonly digest: string;
  /** Only for a git source. */
  readonly serverPins?: LockedPins;
}

export interface LockedBundle extends Locator {
  /** The signed name, where the bundle is locked under another. */
  readonly name?: string;
  /** What `update` follows: a range, a tag or a digest; in git also a branch, a commit or `HEAD`. */
  readonly wanted: string;
  readonly version?: string;
  /** Only says where to look first. */
  readonly signatures: readonly string[];
  readonly signers: readonly Signer[];
  readonly unsigned?: true;
  /** No signer is locked: whoever the policy names may sign. */
  readonly signersFromPolicy?: true;
  readonly skills?: readonly string[];
  /** Parts that the team leaves out. */
  readonly exclude?: readonly string[];
  /** By part, the digest of its file in skilloci.patches/. */
  readonly patches?: Readonly<Record<string, string>>;
}

export interface Lockfile {
  readonly bundles: ReadonlyMap<string, LockedBundle>;
  /** The harnesses whose installed files are committed. */
  readonly vendor: readonly string[];
  /** By digest, the patches whose files are written with it. */
  readonly newPatches?: ReadonlyMap<string, string>;
}

export const EMPTY_LOCKFILE: Lockfile = { bundles: new Map(), vendor: [] };

// biome-ignore format: where it comes from, what it is, who vouches for it, what is taken of it
const FIELD_ORDER = [
  "name", "repository", "path", "plugin", "marketplace", "wanted",
  "version", "commit", "digest",
  "signatures", "signers", "unsigned", "signersFromPolicy",
  "skills", "exclude", "patches", "serverPins",
] as const satisfies readonly (keyof LockedBundle)[];

const digest = v.pipe(v.string(), v.regex(DIGEST_PATTERN, "expected sha256: and 64 hex digits"));

/** Strict, because a field that we do not know may be a restriction. */
export const lockfileSchema = v.strictObject({
  lockfileVersion: v.literal(LOCKFILE_VERSION),
  vendor: v.optional(v.array(v.string())),
  bundles: recordOf(
    nameSchema,
    v.strictObject({
      name: v.optional(nameSchema),
      repository: v.string(),
      ...gitFieldSchemas,
      wanted: v.string(),
      version: v.optional(v.string()),
      digest,
      signatures: v.optional(v.array(digest), []),
      signers: v.optional(v.array(signerSchema), []),
      unsigned: v.optional(v.literal(true)),
      signersFromPolicy: v.optional(v.literal(true)),
      serverPins: lockedPinsSchema,
      skills: v.optional(v.array(nameSchema)),
      exclude: v.optional(
        v.array(v.pipe(v.string(), v.regex(PART_PATTERN, "expected KIND:NAME, such as skill:review"))),
      ),
      patches: v.optional(
        recordOf(
          v.pipe(
            v.string(),
            v.regex(/^(skill|command|agent):\S.*$/, "expected a skill, command or agent, such as skill:review"),
          ),
          digest,
        ),
      ),
    }),
  ),
});

export function parseLockfile(bytes: Buffer, file: string): Lockfile {
  const origin = { what: file, hint: "Restore it from version control, or upgrade skilloci if a newer one wrote it." };
  const conflict = firstMarkerIn(bytes);
  if (conflict >= 0) {
    throw new SkillociError("invalid-input", `${file}:${conflict + 1} has a merge-conflict marker`, {
      advice: (command) => `Run ${command("pull")}, which merges the two sides.`,
    });
  }
  const document = parseJson(v.looseObject({ lockfileVersion: v.number() }), bytes, origin);
  if (document.lockfileVersion > LOCKFILE_VERSION) {
    throw new SkillociError("unsupported-format", `${file} has lockfileVersion ${document.lockfileVersion}`, {
      hint: "Upgrade skilloci.",
    });
  }
  const { bundles, vendor = [] } = validate(lockfileSchema, document, origin);
  requireWithinLimit(Object.keys(bundles).length, file);
  for (const [name, entry] of Object.entries(bundles)) {
    const problem = locatorProblem(entry) ?? (entry.serverPins && !entry.commit && "has pins, but is not in git");
    if (problem) throw new SkillociError("invalid-input", `${file}: ${name} ${problem}`, origin);
    if ([entry.signers.length > 0, entry.unsigned, entry.signersFromPolicy].filter(Boolean).length === 1) continue;
    const choices = 'either signers or "unsigned": true or "signersFromPolicy": true';
    throw new SkillociError("untrusted-signer", `${file} must give ${name} ${choices}`, origin);
  }
  return { bundles: new Map(Object.entries(bundles).sort(([a], [b]) => compareText(a, b))), vendor };
}

/** The line of the first merge-conflict marker, counted from 0, or -1. */
export function firstMarkerIn(bytes: Buffer): number {
  return textOf(bytes)
    .split("\n")
    .findIndex((line) => /^(<{7,}|>{7,})(\s|$)/.test(line));
}

/** Sorted, with fields in one order, so that a diff shows only what changed. */
export function formatLockfile({ bundles, vendor }: Lockfile): string {
  const entries = [...bundles]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, entry]) => {
      const sorted = { ...entry, skills: entry.skills?.toSorted(), exclude: entry.exclude?.toSorted() };
      return [key, Object.fromEntries(FIELD_ORDER.map((field) => [field, sorted[field]]))];
    });
  return formatJson({
    lockfileVersion: LOCKFILE_VERSION,
    vendor: vendor.length > 0 ? vendor.toSorted() : undefined,
    bundles: Object.fromEntries(entries),
  });
}

export function withBundle(lockfile: Lockfile, name: string, bundle: LockedBundle | undefined): Lockfile {
  const bundles = new Map(lockfile.bundles);
  if (bundle) bundles.set(name, bundle);
  else bundles.delete(name);
  requireWithinLimit(bundles.size, "The lockfile");
  return { ...lockfile, bundles };
}

function requireWithinLimit(count: number, what: string): void {
  if (count <= MAX_BUNDLES) return;
  throw new SkillociError("limit-exceeded", `${what} may hold ${MAX_BUNDLES} bundles, not ${count}`, {
    hint: "Take entries out of it, or publish them as one bundle with `sources:`.",
  });
}
