import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { selectParts } from "../bundle/parts.ts";
import { SkillociError } from "../errors.ts";
import type { Choices } from "../project/choices.ts";
import {
  chooseHarnesses,
  counts,
  type HarnessOptions,
  isProfilePath,
  profileFileOf,
  profilesOf,
  recordedNames,
} from "../project/harness-choice.ts";
import { harnessHomes } from "../project/harness-homes.ts";
import { type LockedBundle, type Lockfile, withBundle } from "../project/lockfile.ts";
import { profileRecords } from "../project/named-profiles.ts";
import type { Project } from "../project/project.ts";
import type { Workspace } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { settleBundles, type Unreachable } from "../resolve/unreachable.ts";
import { requireAlsoSignedBy, verifyLocked } from "../resolve/verified.ts";
import { digestOf } from "../support/digest.ts";
import type { Signer } from "../trust/signer.ts";
import type { DesiredState } from "./compare.ts";
import { type InstallTarget, renderLocked } from "./render.ts";
import { oneAtATime, type SettingsOptions } from "./settings.ts";

/** Every bundle of the lockfile, verified, with `added` in place of any entry of the same name. */
export function verifyAll(
  { session, workspace, state }: Project,
  added: readonly ResolvedEntry[],
  alsoSignedBy: readonly Signer[] = [],
  unreachable?: Unreachable,
): Promise<ResolvedEntry[]> {
  const verify = async (name: string, locked: LockedBundle): Promise<ResolvedEntry> => {
    const entry = added.find((one) => one.name === name);
    if (entry) return entry;
    const verified = await verifyLocked(session, workspace, name, locked, true);
    await requireAlsoSignedBy(session, workspace, locked, alsoSignedBy);
    return { name, locked, verified };
  };
  const { bundles } = lockWith(state.lock, added);
  return settleBundles(
    Array.from(bundles, ([name, locked]) => [name, verify(name, locked)]),
    unreachable,
  );
}

/** Renders these bundles for these harnesses. Any other bundle is to go, unless it is linked. */
export async function renderAll(
  project: Project,
  bundles: readonly ResolvedEntry[],
  harnesses: readonly string[],
  options: HarnessOptions & SettingsOptions & { readonly vendor?: boolean } = {},
  unreachable?: Unreachable,
): Promise<DesiredState> {
  const { session, context, workspace, state } = project;
  const named = recordedNames(options.harnesses ?? [], workspace, context);
  const locked = lockWith(state.lock, bundles);
  const lock = options.vendor ? withVendor(locked, named.length > 0 ? named : harnesses, workspace) : locked;
  requireInstalledProfiles(project, named);
  const target = await installTarget(project, harnesses, named, lock.vendor);
  // As the team selected them, so that one person's `disable` renames nothing.
  const neighbours = bundles.map(({ name, locked, verified }) => ({
    name,
    bundle: selectParts(verified.artifact.index, locked),
  }));
  const asking = oneAtATime(options);
  const rendered = await settleBundles(
    bundles.map((entry) => [entry.name, renderLocked(session, target, entry, neighbours, asking)]),
    unreachable,
  );
  const install = rendered.map((one) => ({
    ...one,
    content: unreachable?.watch(one.name, one.content) ?? one.content,
  }));
  const isGone = (name: string): boolean => !lock.bundles.has(name) && !state.project.bundles.get(name)?.linkedRoot;
  const remove = [...new Set(state.ledger.owned.map(([name]) => name))].filter(isGone);
  return { ...target, lock, install, remove };
}

/** Going on without a profile that was installed for would take its guards away, so a changed one has to be named. */
function requireInstalledProfiles(project: Project, named: readonly string[]): void {
  const { workspace, state } = project;
  const changed = state.ledger.harnesses.find(
    (name) => !named.includes(name) && !counts(project, name) && existsSync(resolve(workspace.root, name)),
  );
  if (!changed) return;
  throw new SkillociError(
    "needs-approval",
    `The profile ${changed} is not one that you named, so nothing was changed`,
    {
      advice: (command) => `Read it, then run ${command("pull", `--harness ${changed}`)} in ${workspace.root}.`,
    },
  );
}

/** What a plain `pull` would want, for the commands that only look. */
export async function lockedState(project: Project, options: HarnessOptions): Promise<DesiredState> {
  return renderAll(project, await verifyAll(project, []), await chooseHarnesses(project, options), options);
}

/** `named` are the harnesses on this command line. */
export async function installTarget(
  project: Project,
  harnesses: readonly string[],
  named: readonly string[] = [],
  vendored: readonly string[] = [],
): Promise<InstallTarget & Pick<DesiredState, "keepsVendored" | "profileRecords">> {
  const { context, workspace, state } = project;
  const vendor = (await profilesOf(project, vendored, named)).map(({ id }) => id);
  const profiles = await profilesOf(project, harnesses, named);
  const dropped = state.choices.dropped.filter((name) => !harnesses.includes(name));
  const choices = { ...state.choices, dropped, homes: harnessHomes(project, profiles) };
  const unnamed = state.lock.vendor.filter((name) => !named.includes(name) && !counts(project, name));
  for (const name of unnamed)
    context.warn(
      `The lockfile's profile ${name} is passed over. To install for it, read it and add \`--harness ${name}\`.`,
    );
  const records = harnesses.filter(isProfilePath).flatMap((name) => {
    const file = profileFileOf(project, name, named);
    if (file && file !== resolve(workspace.root, name))
      context.warn(
        `The profile ${name} has changed or gone, so it is used as you named it. \`--harness ${name}\` takes it anew.`,
      );
    return file ? [...profileRecords(project, name, file)] : [];
  });
  // Nothing says which committed files are that profile's.
  const keepsVendored = unnamed.some((name) => state.ledger.vendor.harnesses.includes(name));
  return { workspace, state, harnesses, profiles, vendor, choices, keepsVendored, profileRecords: new Map(records) };
}

/** The project as it will be once a command has changed this user's choices. */
export function choosing<Chosen extends Project>(project: Chosen, choices: Choices): Chosen {
  return { ...project, state: { ...project.state, choices } };
}

/** Nothing of these bundles, and the others as they are. It needs no network. */
export async function without(project: Project, remove: readonly string[]): Promise<DesiredState> {
  const { state } = project;
  // The receipt's harnesses alone, so that nothing which the lockfile names can stop a removal.
  const target = await installTarget(project, state.ledger.harnesses);
  // Only a pull adds a home.
  return { ...target, choices: state.choices, lock: state.lock, install: [], remove };
}

export function lockWith(lock: Lockfile, entries: readonly ResolvedEntry[]): Lockfile {
  const changed = entries.filter(({ name, locked }) => lock.bundles.get(name) !== locked);
  const patches = changed.flatMap(({ verified }) => [...(verified.patches?.values() ?? [])]);
  const start =
    patches.length > 0 ? { ...lock, newPatches: new Map(patches.map((text) => [digestOf(text), text])) } : lock;
  return changed.reduce((all, { name, locked }) => withBundle(all, name, locked), start);
}

function withVendor(lock: Lockfile, harnesses: readonly string[], { scope }: Workspace): Lockfile {
  if (scope === "user" || harnesses.some((name) => /^(\/|\w:)/.test(name))) {
    throw new SkillociError("invalid-input", "--vendor is for a project, and for profiles that are inside it", {
      hint: "Leave out --global, and keep any YAML profile in the repository.",
    });
  }
  return { ...lock, vendor: [...new Set([...lock.vendor, ...harnesses])] };
}
