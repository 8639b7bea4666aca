import { join } from "node:path";
import * as v from "valibot";
import { commitOfClone } from "../../../git/worktree.ts";
import { readData } from "../../../install/editors/edit.ts";
import { listIfPresent } from "../../../support/files.ts";
import { recordOf } from "../../../support/validate.ts";
import { locateAll } from "../../locations.ts";
import { codex } from "../codex.ts";
import { fromFolder, keyEntry, type OtherInstall, readRecords, type Where } from "./model.ts";

const marketplaceSchema = v.looseObject({ source_type: v.string(), source: v.string(), ref: v.optional(v.string()) });
const configSchema = v.looseObject({
  marketplaces: v.optional(recordOf(v.string(), marketplaceSchema)),
  plugins: v.optional(recordOf(v.string(), v.looseObject({ enabled: v.optional(v.boolean()) }))),
});

/** Codex installs plugins only for the user. */
export function codexPlugins(where: Where): OtherInstall[] {
  const [home] = locateAll([{ user: "{own}" }], { ...where, profile: codex });
  if (!home) return [];
  const file = join(home, "config.toml");
  const { marketplaces = {}, plugins = {} } =
    readRecords(file, configSchema, (bytes) => readData(bytes, "toml", file) ?? {}) ?? {};

  return Object.entries(plugins)
    .filter(([, { enabled }]) => enabled !== false)
    .map(([id, settings]) => {
      const [plugin = "", marketplace = ""] = id.split("@");
      const versions = join(home, "plugins", "cache", marketplace, plugin);
      const [version, ...older] = listIfPresent(versions);
      const sourceOf = (from = marketplaces[marketplace]): OtherInstall["source"] => {
        if (!from) return { reason: `${marketplace} is Codex's own marketplace, or no known one` };
        if (from.source_type !== "git") return fromFolder(from.source);
        // Such a table can switch a server or a tool off.
        if (Object.keys(settings).some((key) => key !== "enabled"))
          return { reason: `${file} has settings for it, which would be lost` };
        const commit = commitOfClone(join(home, ".tmp", "marketplaces", marketplace), where.context);
        return { url: from.source, ref: from.ref, plugin, commit };
      };
      return {
        ...{ installer: codex.title, name: id, kind: "plugin", harness: codex.id, source: sourceOf(), paths: [] },
        copy: version && older.length === 0 ? join(versions, version) : undefined,
        entries: [keyEntry(file, ["plugins", id], settings)],
      };
    });
}
