import { join } from "node:path";
import type { Context } from "../context.ts";
import { type Claims, labelOf, slotOf } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import type { Difference } from "../install/difference.ts";
import { storePaths } from "../store/projects.ts";
import type { DesiredState } from "../sync/compare.ts";

/** Where another build of skilloci installed the locked bundle, what it wrote differently is outdated, not damaged. */
export function withOutdated(
  differences: readonly Difference[],
  desired: DesiredState,
  context: Context,
): Difference[] {
  const { ledger, lock, project } = desired.state;
  const hasSameHarnesses = desired.harnesses.every((name) => [...ledger.harnesses, ...lock.vendor].includes(name));
  const unwritten = new Map(
    desired.install
      .filter(({ isFromOtherBuild }) => isFromOtherBuild && hasSameHarnesses)
      .map(({ name, desired: wanted, adapterRecords }) => {
        const claims = ledger.owned.flatMap(([owner, owned]) => (owner === name ? [owned] : []));
        const uses = project.bundles.get(name)?.uses ?? [];
        const records = [...adapterRecords.keys()].filter(
          (path) => !uses.includes(storePaths(context, [path])[0] ?? ""),
        );
        return [name, new Set([...neverWritten(wanted, claims), ...records])];
      }),
  );
  return differences.map((difference) => {
    const { bundle, problem, path, entry } = difference;
    const places = unwritten.get(bundle);
    const isOutdated = problem === "stale" ? places : problem === "missing" && places?.has(keyOf(path, entry));
    return isOutdated ? { ...difference, problem: "outdated" } : difference;
  });
}

function neverWritten({ folders, files, entries }: Desired, claims: readonly Claims[]): string[] {
  const slots = new Set(claims.flatMap((one) => one.entries.map((entry) => entry.file + slotOf(entry))));
  const inFolders = folders.flatMap(({ path, files: wanted }) => {
    const held = claims.filter((one) => one.folders.has(path)).map((one) => one.folders.get(path) ?? {});
    const isHeld = (name: string): boolean => held.some((one) => typeof one === "object" && Object.hasOwn(one, name));
    return held.length === 0 ? [path] : [...wanted.keys()].flatMap((name) => (isHeld(name) ? [] : join(path, name)));
  });
  return [
    ...inFolders,
    ...files.flatMap(({ path }) => (claims.some((one) => one.files.has(path)) ? [] : path)),
    ...entries.flatMap((entry) => (slots.has(entry.file + slotOf(entry)) ? [] : keyOf(entry.file, labelOf(entry)))),
  ];
}

function keyOf(path: string, entry: string | undefined): string {
  return entry === undefined ? path : `${path}\0${entry}`;
}
