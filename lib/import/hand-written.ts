// What a user wrote into the harnesses' folders and config files, and no installer owns.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { handlersOf } from "../bundle/hook-dialects/files.ts";
import { configFiles, formatOf, hookFiles, locate, locateAll, skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { serversKeptElsewhere } from "../harness/profiles/installers/index.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import { readData } from "../install/editors/edit.ts";
import type { Project } from "../project/project.ts";
import { listIfPresent, readIfPresent } from "../support/files.ts";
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

/** Where two harnesses have one name, the first wins. */
export function findHandWritten(
  { workspace: { scope, root: project }, state: { ledger }, context }: Project,
  profiles: readonly Profile[],
  others: readonly OtherInstall[],
): HandWritten {
  const found: HandWritten = { skills: new Map(), servers: new Map(), hooks: [], folders: [] };
  const owned = new Set([...ledger.paths, ...others.flatMap(({ paths }) => paths)]);
  const ourEntries = ledger.owned.flatMap(([, { entries }]) => entries);
  const read = (file: string, at: readonly string[]): unknown => {
    const bytes = readIfPresent(file);
    return bytes?.length ? readData(bytes, formatOf(file) === "toml" ? "toml" : "json", file, at) : undefined;
  };
  const addServers = ({ file, at }: { file: string; at: readonly string[] }): void => {
    const servers = read(file, at);
    for (const [name, server] of Object.entries(isRecord(servers) ? servers : {})) {
      const isOurs = ourEntries.some((entry) => entry.file === file && "at" in entry && entry.at.at(-1) === name);
      if (isRecord(server) && !isOurs && !CALLS_LAUNCHER.test(JSON.stringify(server)) && !found.servers.has(name))
        found.servers.set(name, server);
    }
  };

  serversKeptElsewhere({ scope, project, context }).forEach(addServers);
  for (const profile of profiles) {
    const site = { profile, scope, project, context };
    found.folders.push(...locateAll(["{own}"], site));
    for (const folder of skillFolders(profile, scope, project, context)) {
      for (const path of listIfPresent(folder).map((name) => join(folder, name)))
        if (existsSync(join(path, "SKILL.md")) && !owned.has(path) && !found.skills.has(basename(path)))
          found.skills.set(basename(path), path);
    }
    for (const { file, serversAt } of configFiles(profile, scope, project, context))
      if (serversAt) addServers({ file, at: serversAt });
    for (const { path, at = [] } of hookFiles(profile)) {
      const file = locate(path, site);
      const hooks = file && read(file, at);
      // Beside the events, such a table may hold the harness's own switches and records.
      const events = Object.entries(isRecord(hooks) ? hooks : {}).filter(
        ([, list]) => Array.isArray(list) && list.every(isRecord),
      );
      for (const [event, handler] of handlersOf(file ?? "", { hooks: Object.fromEntries(events) })) {
        const text = JSON.stringify({ event, handler });
        const isNew = !found.hooks.some((one) => JSON.stringify(one) === text);
        if (isRecord(handler) && isNew && !CALLS_LAUNCHER.test(text)) found.hooks.push({ event, handler });
      }
    }
  }
  return found;
}
