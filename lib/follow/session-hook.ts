import { join } from "node:path";
import type { Context } from "../context.ts";
import { sessionStartEntry } from "../harness/adapter/hook-entries.ts";
import { sessionStartModule } from "../harness/adapter/hook-module.ts";
import { locate } from "../harness/locations.ts";
import { chooseFile } from "../harness/place/config-choice.ts";
import { inFile } from "../harness/place/placement.ts";
import type { Profile } from "../harness/profile.ts";
import { NOTHING } from "../install/claims.ts";
import type { Desired } from "../install/desired.ts";
import { ownFile } from "../sync/reconcile.ts";
import { PATIENCE_SECONDS } from "./auto-pull.ts";

const NAME = "skilloci-follow";

/** The entry or plugin file with which one harness starts `skilloci run follow`. */
export function sessionHook(profile: Profile, owned: ReadonlySet<string>, context: Context): Desired {
  const dialect = profile.hooks;
  const event = dialect?.events["session-start"];
  if (!dialect || !event) return NOTHING;
  const site = { profile, scope: "user", project: context.home, context } as const;
  const hook = { args: ["run", "follow", profile.id], seconds: 2 * PATIENCE_SECONDS };

  if (dialect.channel === "plugin") {
    const folder = locate(dialect.folder, site);
    const source = sessionStartModule(dialect, { ...hook, id: NAME }, context);
    return { ...NOTHING, files: folder ? [ownFile(join(folder, `${NAME}.js`), source)] : [] };
  }
  const config = chooseFile(dialect.files, site, { owned, coming: new Set() });
  if (!config) return NOTHING;
  const at = [...(config.at ?? []), ...(dialect.list ? [] : [event])];
  const value = sessionStartEntry(dialect, { ...hook, name: NAME }, context);
  return { ...NOTHING, entries: [{ ...inFile(config), kind: "item", at, value }] };
}
