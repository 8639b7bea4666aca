// Packages of a git source that cannot be downloaded stop only what needs them, until a later pull gets them.
import { basename, posix } from "node:path";
import type { BundleIndex } from "../bundle/model.ts";
import { selectParts } from "../bundle/parts.ts";
import { installFolder, matchAll } from "../bundle/pins/match.ts";
import type { CodePin } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { disabledIn } from "../project/choices.ts";
import type { Project } from "../project/project.ts";
import type { ResolvedEntry } from "../resolve/lock-entry.ts";
import { defined, unlessEmpty } from "../support/values.ts";

/** Installs the packages of git sources before they are rendered, and notes on each entry those that it has to go without. */
export async function withPackages(
  { context, state }: Project,
  bundles: readonly ResolvedEntry[],
): Promise<ResolvedEntry[]> {
  const entries: ResolvedEntry[] = [];
  for (const entry of bundles) {
    const { name, locked, verified } = entry;
    const { format, index } = verified.artifact;
    const unavailable: string[] = [];
    entries.push({ ...entry, unavailable });
    if (format !== "git" || (index.pins.servers.length === 0 && !index.pins.dependencies)) continue;
    const team = selectParts(index, locked);
    const own = selectParts(team, {
      exclude: disabledIn(state.choices, name).filter((id) => id.startsWith("server:")),
    });
    const { hooks, mcpServers } = own.components;
    if (hooks.length + Object.keys(mcpServers).length === 0) continue;
    const { installPinned } = await import("../pins/install.ts");
    await installPinned(own, context, undefined, false, (error, { pin, folder }) => {
      const mayServeGuards =
        own.pins.dependencies?.some(({ code }) => code === pin) && hooks.some((one) => one.required);
      // Wrong bytes stop everything.
      if (!(error instanceof SkillociError) || error.code === "digest-mismatch" || mayServeGuards) throw error;
      context.warn([error.message, error.hint].filter(Boolean).join(". "));
      unavailable.push(basename(folder));
    });
    for (const line of describeLacking({ name, ...withoutUnavailable(own, unavailable, context) })) context.warn(line);
  }
  return entries;
}

/** The bundle without the servers and dependencies that have these store folders, and a name for each. */
export function withoutUnavailable(
  bundle: BundleIndex,
  unavailable: readonly string[],
  context: Context,
): { readonly bundle: BundleIndex; readonly lacking: readonly string[] } {
  if (unavailable.length === 0) return { bundle, lacking: [] };
  const isLacking = ({ code }: { readonly code?: CodePin }): boolean =>
    code !== undefined && code.kind !== "image" && unavailable.includes(basename(installFolder(code, context)));
  const { components, pins } = bundle;
  const { dependencies = [] } = pins;
  const exclude = matchAll(components.mcpServers, pins)
    .filter(isLacking)
    .map(({ name }) => `server:${name}`);
  const kept = unlessEmpty(dependencies.filter((one) => !isLacking(one)));
  const manifests = dependencies.filter(isLacking).map(({ folder }) => posix.join(folder, "package.json"));
  return {
    bundle: { ...selectParts(bundle, { exclude }), pins: defined({ ...pins, dependencies: kept }) },
    lacking: [...exclude, ...manifests.map((file) => `the dependencies in ${file}`)],
  };
}

export function describeLacking({
  name,
  lacking = [],
}: {
  readonly name: string;
  readonly lacking?: readonly string[];
}): string[] {
  if (lacking.length === 0) return [];
  return [
    `${name} is installed without ${lacking.join(", ")}, since packages could not be downloaded. \`skilloci pull\` tries again`,
  ];
}
