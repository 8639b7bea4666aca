import { partsOf, selectParts, switchableOff, unknownParts } from "../bundle/parts.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { type Choices, disabledIn, withDisabled } from "../project/choices.ts";
import { currentHarnesses } from "../project/harness-choice.ts";
import { withProject } from "../project/project.ts";
import { nothingLocked, type ScopeOptions } from "../project/workspace.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import type { TrustOptions } from "../trust/signer.ts";
import { apply, preview, type WriteOptions } from "./apply.ts";
import { choosing, renderAll, verifyAll } from "./desired.ts";
import { rememberPassed, requireAccepted } from "./gate/gate.ts";
import { besides, planChanges } from "./plan.ts";
import { type InstallResult, installResult } from "./result.ts";

export interface SwitchOptions
  extends CommonOptions,
    ScopeOptions,
    WriteOptions,
    RegistryOptions,
    Pick<TrustOptions, "policy"> {
  /** Each as KIND:NAME. It is switched in every locked bundle that has it. */
  readonly parts: readonly string[];
}

/** Changes this user's choice of parts, and makes the disk match. The lockfile stays as it is. */
export function switchParts(to: "off" | "on", options: SwitchOptions): Promise<InstallResult> {
  return withProject(options, async (project) => {
    const { workspace, state, context } = project;
    if (state.lock.bundles.size === 0) throw nothingLocked(workspace, state);
    const bundles = await verifyAll(project, []);
    await requireAccepted(project, bundles);
    const choices = options.parts.reduce((all, part) => switched(all, part, to, bundles), state.choices);
    const concerned = bundles.filter(
      ({ name }) => String(disabledIn(choices, name)) !== String(disabledIn(state.choices, name)),
    );
    const harnesses = await currentHarnesses(project);
    const rendered = await renderAll(choosing(project, choices), bundles, harnesses);
    // Switching a part must not replace a linked working tree with the locked bundle.
    const install = rendered.install.filter(({ name }) => !state.project.bundles.get(name)?.linkedRoot);
    if (to === "off" && state.lock.vendor.length > 0) {
      context.warn(
        `The committed files of ${state.lock.vendor.join(", ")} stay as they are; only their hooks can be switched off`,
      );
    }
    const planned = await planChanges(
      project,
      { ...rendered, install },
      { ...options, isBystander: besides(concerned) },
    );
    if (options.dryRun) return installResult(project, planned, preview(planned));
    const applied = await apply(project, planned);
    await rememberPassed(project, { bundles }, planned);
    return installResult(project, planned, applied);
  });
}

function switched(choices: Choices, part: string, to: "off" | "on", bundles: readonly ResolvedEntry[]): Choices {
  const offered = bundles.map(({ name, locked, verified }) => {
    const bundle = selectParts(verified.artifact.index, locked);
    return {
      name,
      bundle,
      parts: [...partsOf(bundle).map(({ id }) => id), ...(to === "on" ? disabledIn(choices, name) : [])],
    };
  });
  const owners = offered.filter(({ parts }) => parts.includes(part));
  if (owners.length === 0) {
    const excluding = bundles.find(({ locked }) => locked.exclude?.includes(part));
    if (!excluding)
      throw unknownParts(
        "This install",
        [part],
        offered.flatMap(({ parts }) => parts),
      );
    throw new SkillociError(
      "invalid-input",
      `The lockfile leaves ${part} out of ${excluding.name}, for the whole team`,
      {
        advice: (command) =>
          `To change that, run ${command("pull", "REF --exclude none")}, with any parts that should stay out after it.`,
      },
    );
  }
  const guarded = owners.find(({ bundle }) => to === "off" && !switchableOff(bundle).includes(part));
  if (guarded) {
    throw new SkillociError(
      "invalid-input",
      `${part} is a required hook of ${guarded.name}, so one person cannot disable it`,
      {
        advice: (command) => `The team can leave it out, with ${command("pull", `REF --exclude ${part}`)}.`,
      },
    );
  }
  return owners.reduce((all, { name }) => {
    const others = disabledIn(all, name).filter((id) => id !== part);
    return withDisabled(all, name, to === "off" ? [...others, part] : others);
  }, choices);
}
