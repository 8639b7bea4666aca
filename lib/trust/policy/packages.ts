import * as pep440 from "@renovatebot/pep440";
import { PackageURL } from "packageurl-js";
import satisfies from "semver/functions/satisfies.js";
import validVersion from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import { messageOf, SkillociError } from "../../errors.ts";
import type { RevokedPackage } from "./policy.ts";
import type { PackageEntry } from "./schema.ts";

interface Ecosystem {
  readonly kind: RevokedPackage["kind"];
  /** The spelling under which its registry compares names. */
  normalName(name: string): string;
  isVersion(version: string): boolean;
  /** Undefined for text that is no range. */
  parseRange(text: string): ((version: string) => boolean) | undefined;
}

const NPM_OPTIONS = { includePrerelease: true };

const ECOSYSTEMS: Readonly<Record<string, Ecosystem>> = {
  npm: {
    kind: "npm",
    normalName: (name) => name.toLowerCase(),
    isVersion: (version) => validVersion(version) !== null,
    parseRange(text) {
      // Advisories put a comma between two bounds.
      const range = text.replaceAll(",", " ");
      return validRange(range) === null ? undefined : (version) => satisfies(version, range, NPM_OPTIONS);
    },
  },
  pypi: {
    kind: "python",
    normalName: (name) => name.toLowerCase().replace(/[-_.]+/g, "-"),
    isVersion: (version) => pep440.valid(version) !== null,
    parseRange(text) {
      const ranges = text.split("||").map(pythonClauses);
      const isValid = ranges.every((clauses) => clauses.length > 0 && clauses.every(pep440.validRange));
      return isValid ? (version) => ranges.some((clauses) => clauses.every((one) => holds(version, one))) : undefined;
    },
  },
};

export function readRevokedPackage({ purl, versions, reason }: PackageEntry): RevokedPackage {
  const { type, namespace, name, version } = parsePurl(purl);
  const ecosystem = Object.hasOwn(ECOSYSTEMS, type) ? ECOSYSTEMS[type] : undefined;
  if (!ecosystem) throw invalid("`purl` must start with pkg:npm/ or pkg:pypi/");
  if (version && versions !== undefined) throw invalid("give the version in `purl` or in `versions`, not in both");
  if (namespace && (type !== "npm" || !/^@[^/]+$/.test(namespace)))
    throw invalid(`${namespace}/${name} is no package's name; an npm scope is written pkg:npm/@scope/name`);
  const range = (versions ?? version ?? "*").trim();
  const inRange = range === "*" ? () => true : range && ecosystem.parseRange(range);
  if (!inRange) throw invalid(`"${range}" is not a range of versions, such as ">=1.2, <1.4.2"`);
  const wanted = ecosystem.normalName(namespace ? `${namespace}/${name}` : name);
  return {
    ...{ kind: ecosystem.kind, purl, versions, reason: reason ?? undefined },
    // A package from git or a URL may state no version, and then nothing shows that it is a sound one.
    covers: (one, its) => ecosystem.normalName(one) === wanted && (!its || !ecosystem.isVersion(its) || inRange(its)),
  };
}

function parsePurl(purl: string): PackageURL {
  try {
    return PackageURL.fromString(purl.trim());
  } catch (error) {
    throw invalid(`\`purl\` must be like pkg:npm/some-sdk or pkg:pypi/some-sdk (${messageOf(error)})`);
  }
}

/** Bounds may stand apart by a comma or a space, and a bare version means that version. */
function pythonClauses(text: string): string[] {
  const clauses = text.replace(/([<>=])\s+/g, "$1").split(/[\s,]+/);
  return clauses.filter(Boolean).map((clause) => clause.replace(/^=?(?=v?\d)/, "=="));
}

/** To pip, 1.4.2rc1 is not `<1.4.2`. To whoever recalls what came before a fix, it is. */
function holds(version: string, clause: string): boolean {
  const bound = /^<([^=].*)/.exec(clause)?.[1];
  return bound ? pep440.compare(version, bound) < 0 : pep440.satisfies(version, clause, { prereleases: true });
}

function invalid(message: string): SkillociError {
  return new SkillociError("invalid-input", message);
}
