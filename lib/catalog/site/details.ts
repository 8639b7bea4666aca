import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { BundleIndex } from "../../bundle/model.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { type TokenEstimate, tokenEstimate } from "../../bundle/tokens.ts";
import { type AdapterIndex, readAdapterIndex } from "../../harness/adapter/format.ts";
import { knownProfiles } from "../../harness/catalog.ts";
import type { Component, Profile, Tier } from "../../harness/profile.ts";
import { componentsOf } from "../../harness/report.ts";
import { isWritten, supportOf } from "../../harness/tiers.ts";
import { type Artifact, readableBundle } from "../../resolve/artifact.ts";
import type { Session } from "../../session.ts";
import { textOf } from "../../support/files.ts";
import { loadAdapters } from "../../sync/adapters.ts";
import { withheldFrom } from "../../sync/withheld.ts";
import type { Release } from "../release.ts";
import { type CodeFile, codeFilesOf } from "./code-page.ts";

/** What a bundle's page shows beyond the catalogue's own entry. */
export interface Details {
  readonly readme?: string;
  readonly author?: string;
  readonly licenceFile?: string;
  readonly code: readonly CodeFile[];
  readonly tokens: TokenEstimate;
  readonly harnesses: readonly HarnessSupport[];
}

/** What a harness gets of the bundle, when it is installed in a project. */
export interface HarnessSupport {
  readonly title: string;
  readonly support: ReadonlyMap<Component, SupportLevel>;
  /** What could not be carried over whole. */
  readonly notes: readonly string[];
}

export type SupportLevel = Tier | "partial";

const README = /^readme(\.(md|markdown|txt))?$/i;
const LICENCE = /^(licen[cs]e|copying)([.-][^/]*)?$/i;
const MAX_README_BYTES = 1024 * 1024;
const IN_EVERY_CONVERSATION = ["skill", "command", "agent"];

export async function readDetails(session: Session, release: Release, artifact: Artifact): Promise<Details> {
  const { index } = artifact;
  const bundle = await readableBundle(artifact, session);
  const { skills, router } = index.components;
  const readmePath = index.files.find(({ path, size }) => README.test(path) && size <= MAX_README_BYTES)?.path;
  const [routerPath] = skills.filter(({ name }) => name === router).map((skill) => pathInSkill(skill, "SKILL.md"));
  const [readme, routerFile] = [readmePath, routerPath].map((path) => (path ? bundle.read(path) : undefined));
  const { harnesses } = await loadAdapters(session, artifact, await knownProfiles(session.context));
  return {
    author: index.author?.name,
    code: codeFilesOf(release, bundle),
    licenceFile: index.files.find(({ path }) => LICENCE.test(path))?.path,
    readme: readme && textOf(readme),
    tokens: tokenEstimate(
      release.parts.filter(({ kind }) => IN_EVERY_CONVERSATION.includes(kind)),
      routerFile ? parseFrontmatter(routerFile, `${router}/SKILL.md`).body : "",
    ),
    harnesses: harnesses.map(({ profile, adapter }) =>
      supportIn(profile, index, readAdapterIndex(adapter, profile.id)),
    ),
  };
}

function supportIn(profile: Profile, bundle: BundleIndex, { files, entries, notes }: AdapterIndex): HarnessSupport {
  const inProject = ({ scope }: { readonly scope?: string }): boolean => scope !== "user";
  // Skills are copied from the bundle, and need nothing from an adapter.
  const carried = new Set(["skills", ...[...files, ...entries].filter(inProject).map(({ component }) => component)]);
  const limits = notes.filter(inProject);
  const [withheld] = withheldFrom(bundle, [profile], "project");
  const supportFor = (component: Component): SupportLevel => {
    const support = supportOf(profile, component, "project");
    if (withheld || !carried.has(component) || !isWritten(support)) return "unsupported";
    return limits.some((note) => note.component === component && note.skipped) ? "partial" : support.tier;
  };
  return {
    title: profile.title,
    support: new Map([...componentsOf(bundle, profile).keys()].map((component) => [component, supportFor(component)])),
    notes: withheld
      ? [`The bundle is not installed, since it cannot run the required ${withheld.guards.join(", ")}: ${withheld.why}`]
      : [...new Set(limits.map(({ text }) => text))],
  };
}
