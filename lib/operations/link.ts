import { basename, dirname, join, resolve } from "node:path";
import { codeIdOf } from "../bundle/config.ts";
import { contentOf } from "../bundle/content.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { realPathOf } from "../install/boundary.ts";
import type { DesiredFolder } from "../install/desired.ts";
import { chooseHarnesses, type HarnessOptions } from "../project/harness-choice.ts";
import { type Project, withProject } from "../project/project.ts";
import { refuseHomeAsProject, type ScopeOptions } from "../project/workspace.ts";
import { lintSource, requireClean } from "../source/lint.ts";
import { readSource, type Source } from "../source/read.ts";
import { codePlace, runsCode } from "../store/code.ts";
import { sha256 } from "../support/digest.ts";
import { isInside } from "../support/files.ts";
import { generateAdapters } from "../sync/adapters.ts";
import { apply, preview, type WriteOptions } from "../sync/apply.ts";
import type { DesiredState } from "../sync/compare.ts";
import { installTarget } from "../sync/desired.ts";
import { planChanges } from "../sync/plan.ts";
import type { InstallTarget } from "../sync/render.ts";
import { type RenderedBundle, renderAt } from "../sync/render.ts";
import { type InstallResult, installResult } from "../sync/result.ts";

export interface LinkOptions extends CommonOptions, ScopeOptions, HarnessOptions, WriteOptions {
  /** The source folder. Default: `cwd`. */
  readonly dir?: string;
  readonly plugin?: string;
}

export type LinkResult = InstallResult;

/** Installs a working tree, unsigned. Skills are links and scripts run in place, so edits to them show at once. */
export function link(options: LinkOptions = {}): Promise<LinkResult> {
  return withProject(options, async (project) => {
    const { context, workspace, state } = project;
    const source = await readSource(resolve(context.cwd, options.dir ?? "."), { plugin: options.plugin }, context);
    requireClean(lintSource(source), context);
    refuseHomeAsProject(workspace, state, options, context);
    const { name } = source.bundle;
    if (state.ledger.vendor.bundles.has(name)) {
      throw new SkillociError("conflict", `${name} is vendored here, and a link would replace committed files`, {
        hint: "Link it with --global, or in another project.",
      });
    }
    const target = await installTarget(project, await chooseHarnesses(project, options));
    const desired = await renderLinked(project, target, source);
    const planned = await planChanges(project, desired, options);
    return installResult(project, planned, options.dryRun ? preview(planned) : await apply(project, planned));
  });
}

async function renderLinked(
  { session, context }: Project,
  target: InstallTarget,
  source: Source,
): Promise<DesiredState> {
  const { bundle } = source;
  const { name } = bundle;
  const linkedRoot = realPathOf(source.root);
  // Without the files, so that an edit does not make harnesses ask for approval again.
  const codeId = sha256(`${linkedRoot}\0${codeIdOf({ ...bundle, files: [] })}`);
  const sources = new Set([...bundle.files, ...bundle.components.skills].map(({ path }) => resolve(linkedRoot, path)));
  const isSource = (path: string): boolean => sources.has(locate(path));
  const adapted = await generateAdapters(session, bundle, codeId, target.profiles);
  const { desired, roots, reports } = renderAt(target, name, bundle, adapted.harnesses, context);
  const linked: RenderedBundle = {
    ...{ name, bundle, linkedRoot, roots, reports },
    content: contentOf(bundle),
    // What the author keeps where the harness looks for it is loaded already.
    desired: {
      folders: desired.folders
        .filter(({ path }) => !isSource(path))
        .map((folder) => asLink(folder, source, linkedRoot)),
      files: desired.files.filter(({ path }) => !isSource(path)),
      entries: desired.entries,
    },
    records: new Map(),
    adapterRecords: adapted.records,
    code: runsCode(bundle) ? codePlace(context, name, codeId, bundle, linkedRoot) : undefined,
  };
  return { ...target, lock: target.state.lock, install: [linked], remove: [], isSource };
}

/** A command that is delivered as a skill stays a copy. */
function asLink(folder: DesiredFolder, { bundle }: Source, root: string): DesiredFolder {
  const skill = bundle.components.skills.find(({ name }) => name === basename(folder.path));
  if (!skill || typeof folder.files.get("SKILL.md")?.from !== "string") return folder;
  const linkTo = resolve(root, skill.path);
  if (!isInside(linkTo, locate(folder.path))) return { ...folder, linkTo };
  throw new SkillociError("invalid-input", `The skill ${skill.name} would be linked inside itself`, {
    hint: "Add --global, or name another folder with --project.",
  });
}

function locate(path: string): string {
  return join(realPathOf(dirname(path)), basename(path));
}
