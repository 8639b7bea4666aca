import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { hasCode, SkillociError } from "../errors.ts";
import { gitOutput } from "../git/worktree.ts";
import { plainTextOf } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { type LockedBundle, type Lockfile, parseLockfile } from "./lockfile.ts";

/** In the order of git's stages, which count from 1. */
const SIDES = ["base", "ours", "theirs"] as const;
type MergeSide = (typeof SIDES)[number];

const AFTER_MARKER: Readonly<Record<string, MergeSide | undefined>> = { "<": "ours", "|": "base", "=": "theirs" };

class Clash extends Error {}

/** The lockfile that holds both sides of git's conflict markers. It throws where they changed one thing in two ways. */
export function mergeLockfile(bytes: Buffer, file: string, context: Context): Lockfile {
  const text = plainTextOf(bytes);
  const fromGit = (side: MergeSide): Lockfile | undefined =>
    tryParsing(
      gitOutput(dirname(file), ["cat-file", "blob", `:${SIDES.indexOf(side) + 1}:./${basename(file)}`], context),
      file,
    );
  const [ours, theirs] = (["ours", "theirs"] as const).map(
    (side) => tryParsing(sideOf(text, side), file) ?? fromGit(side),
  );
  if (!ours || !theirs) {
    throw new SkillociError("invalid-input", `${file} has merge-conflict markers, and a side that is not a lockfile`, {
      advice: (command) => `Keep one side's entries whole, then run ${command("pull")}.`,
    });
  }
  // Only the ancestor tells a removal from an addition. git's default markers lack it, and zdiff3 mixes other lines in.
  const base = fromGit("base") ?? (/^\|{7}/m.test(text) ? tryParsing(sideOf(text, "base"), file) : undefined);
  const [bundles, clashes] = [new Map<string, LockedBundle>(), new Map<string, string>()];
  for (const name of [...new Set([...ours.bundles.keys(), ...theirs.bundles.keys()])].sort(compareText)) {
    const [a, b] = [ours.bundles.get(name), theirs.bundles.get(name)];
    try {
      const entry = mergeEntry(base?.bundles.get(name), a, b);
      if (entry) bundles.set(name, entry);
    } catch (error) {
      if (!(error instanceof Clash)) throw error;
      clashes.set(name, `${name}: ours ${describe(a)}; theirs ${describe(b)}`);
    }
  }
  if (clashes.size > 0) {
    throw new SkillociError(
      "conflict",
      `Both sides of the merge changed ${[...clashes.keys()].join(", ")} in ${file}`,
      {
        details: [...clashes.values()],
        advice: (command) =>
          `Keep one side's lines for that bundle, then run ${command("pull")}, which settles the rest.`,
      },
    );
  }
  return { bundles, vendor: mergeList(base?.vendor, ours.vendor, theirs.vendor) };
}

/** A version and its signers merge as one value. The choice of parts and each patch merge separately. */
function mergeEntry(base?: LockedBundle, ours?: LockedBundle, theirs?: LockedBundle): LockedBundle | undefined {
  if (!ours || !theirs) return pick(base, ours, theirs);
  const releaseOf = ({ skills, exclude, patches, ...release }: LockedBundle): LockedBundle => release;
  const patches = Object.keys({ ...ours.patches, ...theirs.patches }).flatMap((part) => {
    const digest = pick(base?.patches?.[part], ours.patches?.[part], theirs.patches?.[part]);
    return digest ? [[part, digest] as const] : [];
  });
  return defined({
    ...pick(base && releaseOf(base), releaseOf(ours), releaseOf(theirs)),
    skills:
      ours.skills && theirs.skills
        ? mergeList(base?.skills, ours.skills, theirs.skills)
        : base && pick(base.skills, ours.skills, theirs.skills),
    exclude: unlessEmpty(mergeList(base?.exclude, ours.exclude, theirs.exclude)),
    patches: unlessEmpty(Object.fromEntries(patches)),
  });
}

function pick<Value>(base: Value | undefined, ours: Value, theirs: Value): Value {
  if (isDeepStrictEqual(ours, theirs) || isDeepStrictEqual(base, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  throw new Clash();
}

function mergeList(
  base: readonly string[] = [],
  ours: readonly string[] = [],
  theirs: readonly string[] = [],
): string[] {
  const isRemoved = (item: string): boolean => base.includes(item) && !(ours.includes(item) && theirs.includes(item));
  return [...new Set([...ours, ...theirs])].filter((item) => !isRemoved(item));
}

function sideOf(text: string, side: MergeSide): string {
  let section: MergeSide | undefined;
  const lines = text.split("\n").filter((line) => {
    const marker = /^([<|=>])\1{6,}( |$)/.exec(line)?.[1];
    if (marker) section = AFTER_MARKER[marker];
    return !marker && (section ?? side) === side;
  });
  return lines.join("\n");
}

function tryParsing(text: string | undefined, file: string): Lockfile | undefined {
  try {
    return text === undefined ? undefined : parseLockfile(Buffer.from(text), file);
  } catch (error) {
    if (hasCode(error, "invalid-input")) return undefined;
    throw error;
  }
}

function describe(entry: LockedBundle | undefined): string {
  if (!entry) return "removed it";
  const patched = entry.patches ? `, and patches ${Object.keys(entry.patches).join(", ")}` : "";
  return `locks ${[entry.repository, entry.version ?? entry.commit, `(${entry.digest.slice(0, 19)})`].filter(Boolean).join(" ")}${patched}`;
}
