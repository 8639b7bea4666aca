// What a plugin's manifest says beside its lists of parts.
import { type AttachedHook, attachedFields } from "../../../bundle/hook-dialects/attached.ts";
import type { BundleIndex } from "../../../bundle/model.ts";
import { leadAgentOf, pluginNameOf } from "../../../bundle/plugin-names.ts";
import { textOf } from "../../../support/files.ts";
import { defined, unlessEmpty } from "../../../support/values.ts";
import type { AdapterFile } from "../../adapter/format.ts";
import { launchOf } from "../../adapter/launcher-words.ts";
import type { Installation } from "../placement.ts";

interface StoredHook extends Omit<AttachedHook, "command"> {
  readonly position: number;
  readonly codeId: string;
}

/** Each field goes with the part that it names. `servers` are those that the plugin's folder lists. */
export function ownFields(
  bundle: BundleIndex,
  files: readonly AdapterFile[],
  servers: readonly string[],
  site: Installation,
): object {
  const { channels = [], themes = [], agent } = bundle.components.plugin ?? {};
  const { monitors, subagentStatusLine } = attachedFields(attachedHooks(files, site));
  // A bare name could also mean one of the user's own subagents.
  const prefix = `${pluginNameOf(bundle, {})}:`;
  const lead = agent?.startsWith(prefix) ? agent : prefix + agent;
  return defined({
    channels: unlessEmpty(
      channels
        .filter(({ server }) => servers.includes(server))
        .map((channel) => ({ ...channel, server: nativeServerName(bundle, channel.server) })),
    ),
    settings: unlessEmpty(defined({ agent: leadAgentOf(bundle) && lead, subagentStatusLine })),
    experimental: unlessEmpty(defined({ monitors, themes: unlessEmpty(themes.map((path) => `./${path}`)) })),
  });
}

export function nativeServerName({ components: { plugin } }: BundleIndex, name: string): string {
  return new Map(Object.entries(plugin?.servers ?? {})).get(name) ?? name;
}

function attachedHooks(files: readonly AdapterFile[], site: Installation): AttachedHook[] {
  return files
    .filter(({ slot }) => slot === "attached-hooks")
    .map(({ from }) => JSON.parse(textOf(site.adapter.read(from))) as StoredHook)
    .filter(({ position }) => !site.excludedHooks.includes(position))
    .map(({ codeId, position, ...hook }) => ({
      ...hook,
      command: launchOf(`run attached ${codeId} ${position} ${site.scope}`, site.context, site.scope).command,
    }));
}
