import { existsSync } from "node:fs";
import type { Selection } from "../bundle/parts.ts";
import type { Context } from "../context.ts";
import { hasCode } from "../errors.ts";
import { signaturePath, storedBundlesOf } from "../store/bundles.ts";
import { listProjects, storePaths } from "../store/projects.ts";
import { recordPath, saveRecords } from "../store/records.ts";
import { hexOf } from "../support/digest.ts";
import { readIfPresent } from "../support/files.ts";
import type { Signer } from "../trust/signer.ts";
import { disabledIn } from "./choices.ts";
import { formatLockfile, type LockedBundle, parseLockfile } from "./lockfile.ts";
import type { State } from "./workspace.ts";

// A branch can rewrite the lockfile and the receipts, so the store keeps the entry that each bundle was installed from.

/** Like the rest of a state, they stay as the command found them, so that its report can compare. */
const found = new WeakMap<State["project"], ReadonlyMap<string, LockedBundle>>();

export function saveInstalledEntries(context: Context, state: State, entries: ReadonlyMap<string, LockedBundle>): void {
  entriesAsFound(context, state);
  const bundles = new Map([...readEntries(context, state), ...entries]);
  saveRecords(new Map([[pathOf(context, state), Buffer.from(formatLockfile({ bundles, vendor: [] }))]]));
}

/** The lockfile entry that a bundle was installed from here, if that was recorded. */
export function recordedEntry(context: Context, state: State, name: string): LockedBundle | undefined {
  const entry = entriesAsFound(context, state).get(name);
  return entry && isInUse(context, state, name, entry.digest) ? entry : undefined;
}

/** Where nothing was recorded, the store still shows the digest, the parts and the signers, but not the repository. */
export function inferredEntry(context: Context, state: State, name: string): LockedBundle | undefined {
  const locked = state.lock.bundles.get(name);
  const digest = state.ledger.local.bundles.get(name)?.digest;
  const usage = state.project.bundles.get(name);
  if (!locked || !digest || !usage || !isInUse(context, state, name, digest)) return undefined;
  const isUsed = (path: string): boolean => storePaths(context, [path]).every((one) => usage.uses.includes(one));
  return {
    ...locked,
    digest,
    // A release that records no entry made no pins or patches.
    serverPins: undefined,
    patches: undefined,
    version: digest === locked.digest ? locked.version : undefined,
    signers: locked.signers.filter((signer) => isUsed(signaturePath(context, digest, signer))),
    unsigned: usage.uses.some((path) => path.startsWith("signatures/")) ? undefined : true,
    skills: (usage.selection ?? locked).skills,
    exclude: usage.selection?.exclude?.filter(
      (part) => locked.exclude?.includes(part) || !disabledIn(state.choices, name).includes(part),
    ),
  };
}

/** The parts of this very release that are installed in any project for which no entry was recorded. */
export function unrecordedSelections(
  context: Context,
  name: string,
  digest: string,
  signer: Signer | undefined,
): Selection[] {
  const signature = signer ? storePaths(context, [signaturePath(context, digest, signer)]) : [];
  return listProjects(context).flatMap((project) => {
    const { uses = [], selection } = project.bundles.get(name) ?? {};
    const isMatch = signature.every((path) => uses.includes(path)) && isInUse(context, { project }, name, digest);
    return selection && isMatch && !existsSync(pathOf(context, { project })) ? [selection] : [];
  });
}

function isInUse(context: Context, { project }: Pick<State, "project">, name: string, digest: string): boolean {
  const uses = project.bundles.get(name)?.uses ?? [];
  return uses.includes(`blobs/${hexOf(digest)}`) || storedBundlesOf(uses, context).some((one) => one.digest === digest);
}

function entriesAsFound(context: Context, state: State): ReadonlyMap<string, LockedBundle> {
  const entries = found.get(state.project) ?? readEntries(context, state);
  found.set(state.project, entries);
  return entries;
}

function readEntries(context: Context, state: State): ReadonlyMap<string, LockedBundle> {
  const path = pathOf(context, state);
  const bytes = readIfPresent(path);
  try {
    return bytes ? parseLockfile(bytes, path).bundles : new Map();
  } catch (error) {
    if (hasCode(error, "invalid-input", "unsupported-format")) return new Map();
    throw error;
  }
}

function pathOf(context: Context, { project }: Pick<State, "project">): string {
  return recordPath(context, "accepted", `installed in ${project.folder}`);
}
