// From other installers' records to lockfile entries.
import { posix } from "node:path";
import type { BundleIndex } from "../bundle/model.ts";
import { partsOf, selectParts } from "../bundle/parts.ts";
import { asSkillociError, SkillociError } from "../errors.ts";
import { gitIdentity } from "../git/name.ts";
import { formatGitReference } from "../git/reference.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import { isPluginFor } from "../harness/plugin-dialect.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import type { Project } from "../project/project.ts";
import { type EntryOptions, type ResolvedEntry, resolveEntry } from "../resolve/lock-entry.ts";
import { resolverFor } from "../resolve/resolver.ts";
import { lockWith } from "../sync/desired.ts";
import { withEdits } from "./edits.ts";
import { type FoundSource, sourceFinder } from "./source.ts";

export interface Imported {
  readonly install: OtherInstall;
  readonly bundle: string;
  /** `newest`: what was installed can no longer be had. `locked`: the lockfile has it already, and stays as it is. */
  readonly content: "same" | "newest" | "locked";
  /** The skills that it stands for. */
  readonly skills: readonly string[];
  /** The parts whose edits become patches. */
  readonly patched: readonly string[];
}

export interface Locked {
  readonly entries: ResolvedEntry[];
  readonly imported: Imported[];
  readonly failed: { readonly install: OtherInstall; readonly error: SkillociError }[];
}

type FoundInstall = FoundSource & { readonly install: OtherInstall };

/** One that fails stays with its installer, and stops no other. */
export async function lockOthers(
  project: Project,
  installs: readonly OtherInstall[],
  present: readonly ResolvedEntry[],
  options: Pick<EntryOptions, "allowUnpinned">,
): Promise<Locked> {
  const { session, workspace, state } = project;
  const { entries, imported, failed }: Locked = { entries: [], imported: [], failed: [] };
  const attempt = (install: OtherInstall, work: () => Promise<unknown>): Promise<unknown> =>
    work().catch((error: unknown) => failed.push({ install, error: asSkillociError(error) }));

  async function indexAt(text: string): Promise<BundleIndex> {
    const resolver = await resolverFor(session, workspace, text);
    return (await (await resolver.resolve(text, { prefersWhole: true })).read()).index;
  }

  /** `members` are the installs that one bundle stands for, each with its skills. */
  async function lock(text: string, choice: EntryOptions, members: readonly (readonly [FoundInstall, string[]?])[]) {
    const soFar = { ...state, lock: lockWith(state.lock, entries) };
    let entry = await resolveEntry(session, workspace, soFar, text, { ...options, ...choice, allowUnsigned: true });
    const earlier = [...present, ...entries].find(({ name }) => name === entry.name);
    const done: Imported[] = [];
    for (const [{ install, source, installed, wanted }, named] of members) {
      const skills = named ?? skillsOf(entry);
      if (earlier) {
        if (!skills.every((skill) => skillsOf(earlier).includes(skill))) throw lockedInPart(earlier.name);
        done.push({ install, bundle: entry.name, content: "locked", skills, patched: [] });
        continue;
      }
      const isSame = entry.locked.commit === (installed ?? source.commit);
      entry = await withEdits(project, { ...entry, locked: { ...entry.locked, wanted } }, install, skills, isSame);
      const patched = skills.map((skill) => `skill:${skill}`).filter((part) => entry.locked.patches?.[part]);
      done.push({ install, bundle: entry.name, content: isSame ? "same" : "newest", skills, patched });
    }
    if (!earlier) entries.push(entry);
    imported.push(...done);
  }

  /** Skills of one commit become one bundle, if the repository as a whole gives exactly those, under their own names. */
  async function lockTogether(group: readonly [FoundInstall, ...FoundInstall[]]): Promise<boolean> {
    const text = textOf(group[0], "");
    const index = await indexAt(text);
    const names = group.map(
      ({ reference }) => index.components.skills.find(({ path }) => path === reference.path)?.name,
    );
    const skills = names.flatMap((name) => name ?? []);
    if (skills.length < group.length || BUILT_IN_PROFILES.some((profile) => isPluginFor(index, profile))) return false;
    if (partsOf(selectParts(index, { skills })).length > skills.length) return false;
    await lock(
      text,
      { skills, prefersWhole: true },
      group.map((one, at) => [one, skills.slice(at, at + 1)]),
    );
    return true;
  }

  async function lockAlone(found: FoundInstall): Promise<void> {
    const { install, source } = found;
    const text = textOf(found);
    if (install.kind === "plugin") return lock(text, { plugin: source.plugin, prefersWhole: true }, [[found]]);
    const index = await indexAt(text);
    const isWanted = ({ name, path }: BundleIndex["components"]["skills"][number]): boolean =>
      install.kind === "skills" || name === install.name || path === ".";
    const skills = index.components.skills.filter(isWanted).map(({ name }) => name);
    if (skills.length === 0)
      throw new SkillociError("invalid-input", "its source holds no such skill", { hint: "Check its source." });
    // The other installer took only skills, so nothing else starts to run.
    const exclude = partsOf(index).flatMap(({ kind, id }) => (kind === "skill" ? [] : [id]));
    const isAll = skills.length === index.components.skills.length;
    return lock(text, { skills: isAll ? undefined : skills, exclude, prefersWhole: true }, [[found, skills]]);
  }

  const find = sourceFinder(session);
  const groups = new Map<unknown, [FoundInstall, ...FoundInstall[]]>();
  for (const install of installs) {
    await attempt(install, async () => {
      if (!("url" in install.source)) return;
      const found = { ...(await find(install.source)), install };
      const holder = install.kind === "skill" && present.find((entry) => holdsSkill(entry, found));
      if (holder) return imported.push({ install, bundle: holder.name, content: "locked", skills: [], patched: [] });
      const key = install.kind === "skill" ? `${textOf(found, "")} ${found.wanted}` : install;
      return groups.set(key, [found, ...(groups.get(key) ?? [])]);
    });
  }
  for (const group of groups.values()) {
    if (group[0].install.kind === "skill" && (await lockTogether(group).catch(() => false))) continue;
    for (const found of group) await attempt(found.install, () => lockAlone(found));
  }
  return { entries, imported, failed };
}

/** The ref itself where it still leads to that commit, so that a tag gives the version. */
function textOf({ reference, wanted, newest, installed = newest }: FoundInstall, path = reference.path): string {
  const text = formatGitReference({ ...reference, path, ref: installed === newest ? wanted : installed });
  return reference.login ? text.replace("://", () => `://${reference.login}@`) : text;
}

function skillsOf({ verified, locked }: ResolvedEntry): string[] {
  return selectParts(verified.artifact.index, locked).components.skills.map(({ name }) => name);
}

function holdsSkill(entry: ResolvedEntry, { reference, install }: FoundInstall): boolean {
  const names = [install.name, posix.basename(reference.path ?? "")];
  return (
    gitIdentity(entry.locked.repository) === gitIdentity(reference.repository) &&
    skillsOf(entry).some((skill) => names.includes(skill))
  );
}

function lockedInPart(name: string): SkillociError {
  return new SkillociError("conflict", `its source is locked as ${name}, with other skills`, {
    hint: "Add its skills with `skilloci pull REF --skill NAME`.",
  });
}
