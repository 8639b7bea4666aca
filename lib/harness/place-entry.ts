import type { DesiredEntry } from "../install/desired.ts";
import type { Json } from "../support/json.ts";
import { type AdapterEntry, CALLER_SLOT } from "./adapter.ts";
import { chooseFile } from "./config-choice.ts";
import { hookFiles } from "./locations.ts";
import { hidingWarning, type Installation, inFile, type Placed } from "./placement.ts";

/** Gives a hook or server entry its config file. */
export function placeEntry({ component, slot, name, value }: AdapterEntry, site: Installation): Placed[] {
  const { hooks, mcpServers } = site.profile;
  const isServer = slot === "servers";
  const config = chooseFile(isServer ? (mcpServers?.files ?? []) : hookFiles(site.profile), site, site.occupancy);
  if (!config) return [];
  const list = isServer ? mcpServers?.list : hooks?.channel === "config" && hooks.list;
  const entry: DesiredEntry = {
    ...inFile(config),
    kind: isServer && !list ? "key" : "item",
    at: [...(config.at ?? []), ...(list ? [] : [name])],
    value: isServer ? value : withCaller(value, [site.scope, ...site.guests].join(" ")),
    ...(isServer && mcpServers?.mayLose && { mayLose: mcpServers.mayLose }),
  };
  return [{ component, where: config.file, entry, warning: hidingWarning(config, site) }];
}

function withCaller(value: Json, caller: string): Json {
  return JSON.parse(JSON.stringify(value), (_, item: Json) =>
    typeof item === "string" && item.startsWith("skilloci run ") ? item.replace(CALLER_SLOT, caller) : item,
  ) as Json;
}
