import type { BundleIndex, Hook, McpServer } from "../model.ts";
import { namedHooks, partsOf } from "../parts.ts";
import { givenTo, type KnownSetting, knownSettings, namesIn, ofSource } from "../settings.ts";
import { type Capability, capability, titleOfPart } from "./model.ts";

/**
 * Which part gets which setting. `declared` is what frontmatter and inline shell start.
 * A default counts, since it can be a host or a word of a command line.
 */
export function settingsGiven(bundle: BundleIndex, declared: readonly Capability[]): Capability[] {
  const { components } = bundle;
  const all = knownSettings(components).filter(({ fromEnvironment }) => !fromEnvironment);
  if (all.length === 0) return [];
  const programs: [string, Hook | McpServer][] = [
    ...namedHooks(components.hooks).flatMap((hook): [string, Hook][] =>
      hook.native ? [] : [[`hook:${hook.name}`, hook]],
    ),
    ...Object.entries(components.mcpServers).map(([name, server]): [string, McpServer] => [`server:${name}`, server]),
  ];
  const origins = new Map(partsOf(bundle).map(({ id, origin }) => [id, origin]));
  return [
    ...programs.flatMap(([part, program]) =>
      givenTo(program, all).map((setting) => given(setting, part, "url" in program ? program.url : undefined)),
    ),
    ...declared.flatMap(({ kind, part = "", detail }) =>
      ofSource(all, { origin: origins.get(part) })
        .filter(({ name }) => kind === "hook" || kind === "server" || namesIn(detail).includes(name))
        .map((setting) => given(setting, part)),
    ),
  ];
}

function given(setting: KnownSetting, part: string, url?: string): Capability {
  const { key, id, secret, variable, default: fallback } = setting;
  const host = url?.replace(/^\w+:\/\/(?:[^/?#]*@)?([^/?#]*).*/s, "$1");
  const way = `given to ${titleOfPart(part)}${host ? ` and sent to ${host}` : ""}`;
  const detail = secret || fallback === undefined ? way : `${way} (default: ${fallback})`;
  return capability(secret ? "secret" : "setting", key, detail, { part, substance: [id, way, variable, fallback] });
}
