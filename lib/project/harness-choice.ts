import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { knownProfiles, loadProfiles } from "../harness/catalog.ts";
import { detectHarnesses, isVerified } from "../harness/detect.ts";
import type { Profile } from "../harness/profile.ts";
import { portablePath } from "../install/receipt.ts";
import { namedProfileFile, type ProjectView } from "./named-profiles.ts";
import type { Project } from "./project.ts";
import type { Workspace } from "./workspace.ts";

export interface HarnessOptions {
  /** Ids, or paths of YAML profiles. They join those installed before. Default: those, and the ones detected. */
  readonly harnesses?: readonly string[];
  /** Asked on a first install about each detected harness whose support is declared and not verified. */
  readonly confirmHarness?: (harness: { id: string; title: string }) => Promise<boolean>;
}

/** The harnesses to install for, as a receipt names them. */
export async function chooseHarnesses(project: Project, options: HarnessOptions): Promise<string[]> {
  const harnesses = await findHarnesses(project, options);
  if (harnesses.length > 0) return harnesses;
  const { dropped } = project.state.choices;
  const problem =
    dropped.length > 0
      ? `No harness is left: you dropped ${dropped.join(", ")}`
      : "No harness was found on this machine";
  throw new SkillociError("invalid-input", problem, {
    hint: "Name one, as in `--harness claude,codex`. `skilloci harnesses` lists them.",
  });
}

/** Like `chooseHarnesses`, but it may find none. */
export async function findHarnesses(project: Project, options: HarnessOptions): Promise<string[]> {
  const { workspace, state, context } = project;
  const installed = installedHarnesses(project);
  const named = recordedNames(options.harnesses ?? [], workspace, context);
  const added =
    named.length > 0 ? named : await detected(options, installed.length === 0, state.choices.dropped, context);
  // A revocation, or a branch with no lockfile, takes the receipt away with the last bundle.
  const isResumed = named.length === 0 && state.lockBytes && state.ledger.harnesses.length === 0;
  return [
    ...new Set([
      ...installed,
      ...added,
      ...(isResumed ? state.choices.harnesses.filter((name) => counts(project, name)) : []),
    ]),
  ].sort();
}

/** Those installed for, with no others joining them unless this is the first install. */
export async function currentHarnesses(project: Project): Promise<string[]> {
  const installed = installedHarnesses(project);
  return installed.length > 0 ? installed : chooseHarnesses(project, {});
}

/** Without any profile file that this user never named. */
export function installedHarnesses(site: ProjectView): string[] {
  const { ledger, lock } = site.state;
  return [...new Set([...ledger.harnesses, ...lock.vendor])].filter((name) => counts(site, name)).sort();
}

export function counts(site: ProjectView, name: string): boolean {
  return !isProfilePath(name) || namedProfileFile(site, name) !== undefined;
}

export function isProfilePath(name: string): boolean {
  return /\.ya?ml$/i.test(name);
}

/** A YAML profile's path is kept relative to the workspace. */
export function recordedNames(names: readonly string[], { root }: Workspace, { cwd }: Context): string[] {
  return names.map((name) => (isProfilePath(name) ? portablePath(root, resolve(cwd, name)) : name));
}

/** `named` are those on this command line, whose files count as they are now. */
export function profilesOf(
  site: ProjectView,
  names: readonly string[],
  named: readonly string[] = [],
): Promise<Profile[]> {
  return loadProfiles(
    names.flatMap((name) => (isProfilePath(name) ? (profileFileOf(site, name, named) ?? []) : name)),
    site.context,
  );
}

export function profileFileOf(site: ProjectView, name: string, named: readonly string[]): string | undefined {
  return named.includes(name) ? resolve(site.workspace.root, name) : namedProfileFile(site, name);
}

async function detected(
  options: HarnessOptions,
  firstInstall: boolean,
  dropped: readonly string[],
  context: Context,
): Promise<string[]> {
  const chosen: string[] = [];
  for (const profile of detectHarnesses(await knownProfiles(context), context)) {
    const { id, title } = profile;
    if (dropped.includes(id)) continue;
    if (isVerified(profile) || (firstInstall && (await options.confirmHarness?.({ id, title })))) chosen.push(id);
    else if (firstInstall && !options.confirmHarness) {
      context.warn(`${title} is here, but its support is only declared. Add \`--harness ${id}\` to install for it.`);
    }
  }
  return chosen;
}
