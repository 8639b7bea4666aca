import { join } from "node:path";
import { namedHooks } from "../bundle/parts.ts";
import { pluginNameOf } from "../bundle/plugin-names.ts";
import type { Context } from "../context.ts";
import { marketplaceOf } from "../harness/place/plugin/marketplace.ts";
import { IN_PLUGIN } from "../harness/place/plugin/place.ts";
import type { Profile } from "../harness/profile.ts";
import { readJsonSettings } from "../harness/settings-file.ts";
import { isWritten } from "../harness/tiers.ts";
import { machineTests } from "../launch/hook/managed.ts";
import { isGuard } from "../launch/hook/protocol.ts";
import { fieldOf } from "../managed/files.ts";
import type { ManagedSettings, PluginPlace, Stop } from "../managed/model.ts";
import { expandKnown, launcherStop, targetOf } from "../managed/servers.ts";
import { listOf } from "../support/values.ts";
import type { RenderedBundle } from "./render.ts";

/** What managed settings make of one part. */
interface PartOutcome {
  readonly part: string;
  readonly isGuard?: boolean;
  readonly stop?: Stop;
  /** The exported entry runs it. */
  readonly byEntry?: boolean;
}

export async function hookOutcomes(
  { bundle, routes, signer, reports, hookNames }: RenderedBundle,
  repository: string | undefined,
  { id }: Profile,
  { files, allHooks, ownHooks, hasEntry }: ManagedSettings,
  context: Context,
): Promise<PartOutcome[]> {
  const components = reports.find(({ harness }) => harness === id)?.components.filter(isWritten) ?? [];
  if (files.length === 0 || !components.some(({ component }) => component === "hooks")) return [];
  const machine = await machineTests(context).catch(() => undefined);
  const isNamed = machine?.namesSigner({ repository, signer }) ?? false;
  const routed = routes.find(({ harness }) => harness === id)?.hooks ?? [];
  const remedy = isNamed
    ? "deliver the files of `skilloci policy export`"
    : "deliver the files of `skilloci policy export`, and to name the bundle's signer in the machine's policy";
  const hooks = namedHooks(bundle.components.hooks);
  return hooks.map((hook) => {
    const own = routed.filter(({ position }) => (hookNames ?? hooks.map(({ name }) => name))[position] === hook.name);
    const byEntry = !allHooks && isNamed && own.length > 0 && own.every(({ event }) => hasEntry(event));
    const stop = allHooks ?? (byEntry ? undefined : ownHooks && { ...ownHooks, remedy });
    return { part: `hook:${hook.name}`, isGuard: isGuard(hook), stop, byEntry };
  });
}

export async function otherOutcomes(
  rendered: RenderedBundle,
  profile: Profile,
  settings: ManagedSettings | undefined,
  context: Context,
): Promise<PartOutcome[]> {
  const components = rendered.reports.find(({ harness }) => harness === profile.id)?.components.filter(isWritten) ?? [];
  const plugin = pluginOf(rendered, profile);
  const outcomes: PartOutcome[] = [];
  for (const { component, where = "" } of components) {
    const isHook = (component === "router" || component === "bindings") && profile.router?.channel === "hook";
    const stop = isHook
      ? (settings?.allHooks ?? settings?.ownHooks)
      : settings?.component?.(component, IN_PLUGIN.includes(component) ? plugin : undefined);
    if (component !== "mcpServers") {
      outcomes.push({ part: component, stop });
      continue;
    }
    for (const [name, declared] of Object.entries(rendered.bundle.components.mcpServers)) {
      const entry = plugin
        ? fieldOf(readJsonSettings(join(plugin.folder, profile.plugins?.servers ?? "")).mcpServers, name)
        : rendered.desired.entries.flatMap((one) =>
            one.file === where && "at" in one && one.at.at(-1) === name ? [one.value] : [],
          )[0];
      const words = ["command", "args"].flatMap((key) => listOf(fieldOf(entry, key))).map(String);
      const url = fieldOf(entry, "url");
      const expand = expandKnown(context.env);
      const target = typeof url === "string" ? { url: expand(url) } : targetOf(declared, expand);
      const launcher = words.length > 0 ? words : undefined;
      const byLauncher = launcher || !entry ? await launcherStop(name, target, context) : undefined;
      const byHarness = entry ? settings?.server({ name, target, launcher }, plugin) : undefined;
      outcomes.push({ part: `server:${name}`, stop: byLauncher ?? stop ?? byHarness });
    }
  }
  return outcomes;
}

/** Undefined where the bundle is not installed as a plugin. */
function pluginOf({ bundle, desired }: RenderedBundle, { plugins }: Profile): PluginPlace | undefined {
  const place = plugins && marketplaceOf(desired, plugins);
  return place && { marketplace: place.name, folder: place.folder, name: pluginNameOf(bundle, {}) };
}
