import type { Claims } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";

/** A file inside a folder that we own or, with the name "", a single file. */
export interface EditedPath {
  readonly bundle: string;
  readonly place: string;
  readonly name: string;
  readonly path: string;
  /** Of what is there now. */
  readonly hash?: string;
}

/** What the planner is to make of edits that would otherwise stop it. */
export interface KnownEdits {
  /** A patch now holds these, so they may be replaced. */
  readonly patched: readonly EditedPath[];
  /** These stay as they are, and still count as edits afterwards. */
  readonly kept: readonly EditedPath[];
}

export function withoutKept(desired: Desired, { kept }: KnownEdits): Desired {
  return {
    ...desired,
    files: desired.files.filter(({ path }) => !isAmong(kept, path, "")),
    folders: desired.folders.map((folder) => ({
      ...folder,
      files: new Map([...folder.files].filter(([name]) => !isAmong(kept, folder.path, name))),
    })),
  };
}

export function claimingPatched(claims: Claims, { patched, kept }: KnownEdits): Claims {
  const hashesAt = (place: string): [string, string][] =>
    patched.flatMap((one): [string, string][] => (one.place === place && one.hash ? [[one.name, one.hash]] : []));
  const folders = Array.from(claims.folders, ([place, holds]): [string, Record<string, string> | string] => {
    if (typeof holds === "string") return [place, holds];
    const staying = Object.entries(holds).filter(([name]) => !isAmong(kept, place, name));
    return [place, Object.fromEntries([...staying, ...hashesAt(place)])];
  });
  const files = [...claims.files].flatMap(([place, hash]) =>
    isAmong(kept, place, "") ? [] : [[place, hashesAt(place)[0]?.[1] ?? hash] as const],
  );
  return { ...claims, folders: new Map(folders), files: new Map(files) };
}

/** Whether the file is still wanted as it was installed. Only then does an edit of it keep its meaning. */
export function isStillWanted({ place, name }: EditedPath, wanted: Claims, owned: Claims | undefined): boolean {
  const hashIn = ({ folders, files }: Claims): string | undefined => {
    const holds = folders.get(place);
    return typeof holds === "object" ? holds[name] : files.get(place);
  };
  return owned !== undefined && hashIn(wanted) !== undefined && hashIn(wanted) === hashIn(owned);
}

function isAmong(edits: readonly EditedPath[], place: string, name: string): boolean {
  return edits.some((one) => one.place === place && one.name === name);
}
