import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { effectOfSkillFile } from "../bundle/active.ts";
import { codeIdOf } from "../bundle/config.ts";
import { contentOf } from "../bundle/content.ts";
import { partsOf, selectParts } from "../bundle/parts.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { Neighbour } from "../harness/place/clashes.ts";
import { isPluginFor } from "../harness/plugin-dialect.ts";
import type { DesiredFolder } from "../install/desired.ts";
import { chooseHarnesses, type HarnessOptions, recordedNames } from "../project/harness-choice.ts";
import { type Project, withProject } from "../project/project.ts";
import { refuseHomeAsProject, type ScopeOptions } from "../project/workspace.ts";
import { capabilitiesOfSource } from "../resolve/capabilities.ts";
import { readComposed } from "../resolve/compose.ts";
import { admitLink } from "../resolve/signature.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { lintForLocalUse, requireClean } from "../source/lint.ts";
import type { Source } from "../source/read.ts";
import { codePlace, runsCode } from "../store/code.ts";
import { linkKey } from "../store/key.ts";
import { sha256 } from "../support/digest.ts";
import { isInside, realPathOf } from "../support/files.ts";
import { generateAdapters } from "../sync/adapters.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import type { DesiredState } from "../sync/compare.ts";
import { installTarget } from "../sync/desired.ts";
import { planChanges } from "../sync/plan.ts";
import type { InstallTarget } from "../sync/render.ts";
import { adapterProfiles, type RenderedBundle, renderAt } from "../sync/render.ts";
import { type InstallResult, installResult } from "../sync/result.ts";
import { type SettingsOptions, settingsFor } from "../sync/settings.ts";
import { withheldFrom, withheldReport } from "../sync/withheld.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface LinkOptions
  extends CommonOptions,
    ScopeOptions,
    HarnessOptions,
    SettingsOptions,
    WriteOptions,
    Pick<TrustOptions, "policy"> {
  /** The source folder. Default: `cwd`. */
  readonly dir?: string;
  readonly plugin?: string;
}

export type LinkResult = InstallResult;

/** Installs a working tree, unsigned. Skills are links and scripts run in place, so edits to them show at once. */
export function link(options: LinkOptions = {}): Promise<LinkResult> {
  return withProject(options, async (project) => {
    const { session, context, workspace, state } = project;
    const source = await readComposed(session, resolve(context.cwd, options.dir ?? "."), { plugin: options.plugin });
    requireClean(lintForLocalUse(source), context);
    await admitLink(session, realPathOf(source.root), source.bundle);
    refuseHomeAsProject(workspace, state, options, context);
    const { name } = source.bundle;
    if (state.ledger.vendor.bundles.has(name)) {
      throw new SkillociError("conflict", `${name} is vendored here, and a link would replace committed files`, {
        hint: "Link it with --global, or in another project.",
      });
    }
    const named = recordedNames(options.harnesses ?? [], project.workspace, project.context);
    const target = await installTarget(project, await chooseHarnesses(project, options), named);
    const desired = await renderLinked(project, target, source, options);
    const planned = await planChanges(project, desired, options);
    return installResult(project, planned, options.dryRun ? preview(planned) : await apply(project, planned));
  });
}

async function renderLinked(
  project: Project,
  target: InstallTarget,
  source: Source,
  options: SettingsOptions,
): Promise<DesiredState> {
  const { session, context } = project;
  const { bundle } = source;
  const { name } = bundle;
  const linkedRoot = realPathOf(source.root);
  // The programs of a bundle's sources are not in the working tree, so such a bundle runs from a copy.
  const runsInPlace = !partsOf(bundle).some(({ kind, origin }) => origin && (kind === "hook" || kind === "server"));
  // Without the files, so that an edit does not make harnesses ask for approval again.
  const codeId = sha256(`${linkedRoot}\0${codeIdOf(runsInPlace ? { ...bundle, files: [] } : bundle)}`);
  const sources = new Set([...bundle.files, ...bundle.components.skills].map(({ path }) => resolve(linkedRoot, path)));
  const isSource = (path: string): boolean => sources.has(locate(path));
  const adapted = await generateAdapters(session, bundle, codeId, adapterProfiles(target));
  const key = linkKey(name, linkedRoot);
  const settings = await settingsFor({ name, key }, bundle, options, context);
  const withheld = withheldFrom(bundle, target.profiles, target.workspace.scope);
  const unserved = withheld.map(({ profile }) => profile);
  const harnesses = adapted.harnesses.filter(({ profile }) => !unserved.includes(profile));
  const more = { key, settings, linkedRoot, unserved, neighbours: await lockedBundles(project) };
  const { desired, roots, reports, routes } = renderAt(target, name, bundle, harnesses, context, more);
  reports.push(...withheld.map((one) => withheldReport(bundle, one)));
  const capabilities = await capabilitiesOfSource(bundle);
  const folders = desired.folders.filter(({ path }) => !isSource(path)).map((one) => asLink(one, source, linkedRoot));
  const copied = new Set(folders.flatMap(({ path, linkTo }) => (linkTo ? [] : basename(path))));
  const copies = bundle.components.skills.filter((skill) => copied.has(skill.name)).map((skill) => skill.name);
  if (copies.length > 0) context.warn(`These skills are copies, so link again after an edit: ${copies.join(", ")}`);
  for (const { profile } of harnesses.filter(({ profile }) => isPluginFor(bundle, profile)))
    context.warn(`${profile.title} follows no link out of a plugin, so link again after you edit a skill or command`);
  const linked: RenderedBundle = {
    ...{ name, key, settings, bundle, linkedRoot, roots, reports, routes, withheld },
    content: contentOf(bundle),
    capabilities: async () => capabilities,
    // What the author keeps where the harness looks for it is loaded already.
    desired: {
      folders,
      files: desired.files.filter(({ path }) => !isSource(path)),
      entries: desired.entries,
    },
    records: new Map(),
    adapterRecords: adapted.records,
    code: runsCode(bundle, capabilities.list)
      ? codePlace(context, name, codeId, bundle, runsInPlace ? linkedRoot : undefined)
      : undefined,
  };
  return { ...target, lock: target.state.lock, install: [linked], remove: [], isSource };
}

/** They only decide names, so one that cannot be verified now does not stop the link. */
async function lockedBundles({ session, workspace, state }: Project): Promise<Neighbour[]> {
  const results = await Promise.allSettled(
    Array.from(state.lock.bundles, async ([name, locked]) => {
      const { artifact } = await verifyLocked(session, workspace, name, locked);
      return { name, bundle: selectParts(artifact.index, locked) };
    }),
  );
  return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** A skill that had to be rewritten, or comes from one of the sources, stays a copy. So does a command. */
function asLink(folder: DesiredFolder, { bundle }: Source, root: string): DesiredFolder {
  const skill = bundle.components.skills.find(({ name }) => name === basename(folder.path));
  const file = folder.files.get("SKILL.md")?.from;
  const isAsWritten = [...folder.files.values()].every(({ from }) => typeof from === "string");
  if (!skill || skill.origin || typeof file !== "string" || !isAsWritten) return folder;
  const linkTo = resolve(root, dirname(file));
  // A link would show the harness what was taken out, and what was never packed.
  if (holdsActiveFile(linkTo)) return folder;
  if (!isInside(linkTo, locate(folder.path))) return { ...folder, linkTo };
  throw new SkillociError("invalid-input", `The skill ${skill.name} would be linked inside itself`, {
    hint: "Add --global, or name another folder with --project.",
  });
}

function holdsActiveFile(folder: string, below = ""): boolean {
  return readdirSync(join(folder, below), { withFileTypes: true }).some((entry) => {
    const path = below + entry.name;
    if (!entry.isDirectory()) return effectOfSkillFile(path) !== undefined;
    return entry.name !== ".git" && entry.name !== "node_modules" && holdsActiveFile(folder, `${path}/`);
  });
}

function locate(path: string): string {
  return join(realPathOf(dirname(path)), basename(path));
}
