// What a user wrote into the harnesses' folders and config files, and no installer owns.
import { handlersOf } from "../bundle/hook-dialects/files.ts";
import { locateAll } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { serversKeptElsewhere } from "../harness/profiles/installers/index.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import { partsAt, partsPlaces } from "../project/found-parts.ts";
import type { Project } from "../project/project.ts";
import { isRecord } from "../support/values.ts";

export interface HandWritten {
  /** Each skill's folder, by name. */
  readonly skills: Map<string, string>;
  readonly servers: Map<string, Record<string, unknown>>;
  readonly hooks: HandWrittenHook[];
  /** The harnesses' own folders, in which hooks and servers keep their scripts. */
  readonly folders: string[];
}

export interface HandWrittenHook {
  readonly event: string;
  readonly handler: Record<string, unknown>;
}

const CALLS_LAUNCHER = /skilloci.*\brun\b\W+(hook|server|router|dispatch|follow)\b/;
/** Beside the events, a table of hooks may hold the harness's own switches and records, which have none of these. */
const HOOK_KEYS = ["hooks", "type", "command", "bash"];

/** Where two harnesses have one name, the first wins. */
export function findHandWritten(
  { workspace: { scope, root: project }, state: { ledger }, context }: Project,
  profiles: readonly Profile[],
  others: readonly OtherInstall[],
): HandWritten {
  const sites = profiles.map((profile) => ({ profile, scope, project, context }));
  const folders = sites.flatMap((site) => locateAll(["{own}"], site));
  const found: HandWritten = { skills: new Map(), servers: new Map(), hooks: [], folders };
  const installed = new Set(others.flatMap(({ paths }) => paths));
  const claims = ledger.owned.map(([, owned]) => owned);
  const places = [...serversKeptElsewhere({ scope, project, context }), ...sites.flatMap((site) => partsPlaces(site))];
  for (const { kind, name, path, value } of places.flatMap((place) => partsAt(place, claims))) {
    if (kind === "skill" && !installed.has(path) && !found.skills.has(name)) found.skills.set(name, path);
    if (!isRecord(value)) continue;
    if (kind === "server" && !CALLS_LAUNCHER.test(JSON.stringify(value)) && !found.servers.has(name))
      found.servers.set(name, value);
    if (kind !== "hook" || !HOOK_KEYS.some((key) => key in value)) continue;
    for (const [event, handler] of handlersOf(path, "event" in value ? value : { hooks: { [name]: [value] } })) {
      const text = JSON.stringify({ event, handler });
      const isNew = !found.hooks.some((one) => JSON.stringify(one) === text);
      if (isRecord(handler) && isNew && !CALLS_LAUNCHER.test(text)) found.hooks.push({ event, handler });
    }
  }
  return found;
}
