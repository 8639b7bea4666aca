import { join } from "node:path";
import * as v from "valibot";
import { formatJson, type JsonObject } from "../../support/json.ts";
import { parseJson } from "../../support/validate.ts";
import type { AdapterFile } from "../adapter/format.ts";
import { locate } from "../locations.ts";
import { slugOf } from "./clashes.ts";
import { chooseFile } from "./config-choice.ts";
import type { PartPlacing } from "./part.ts";
import { contentOf, type Installation, inFile, isSetWhole, type Placed } from "./placement.ts";

export const ROOT_SLOT = "${PLUGIN_ROOT}";

/** As an entry of the harness's config, or as a plugin that holds nothing else, where only a plugin can have one. */
export function placeLanguageServer(file: AdapterFile, placing: PartPlacing): Placed[] {
  const { component, name } = file;
  const { bundle, site, rewriter } = placing;
  const dialect = site.profile.languageServers;
  if (!dialect) return [];
  const origin = bundle.components.languageServers?.find((server) => server.name === name)?.origin;
  const valueAt = (own?: { folder: string; variable: string }): JsonObject =>
    languageServerAt(file, site, () => rewriter.root(origin, { ...site, own }).text);

  if ("files" in dialect) {
    const config = chooseFile(dialect.files, site, site.occupancy);
    if (!config) return [];
    if (isSetWhole(config)) {
      const warning = `language server ${name} was skipped: ${config.at?.join(".")} in ${config.file} is not a table`;
      return [{ component, where: config.file, warning }];
    }
    const entry = { ...inFile(config), kind: "key", at: [...(config.at ?? []), name], value: valueAt() } as const;
    return [{ component, where: config.file, entry }];
  }
  const where = locate(dialect.folder, site);
  if (!where) return [];
  const plugin = slugOf(`${site.name} ${name} lsp`);
  const path = join(where, plugin);
  const variable = site.profile.rootVariable;
  const manifest = {
    name: plugin,
    lspServers: { [name]: valueAt(variable ? { folder: path, variable } : undefined) },
  };
  const files = new Map([[dialect.manifest, contentOf(Buffer.from(formatJson(manifest)))]]);
  return [{ component, where, folder: { path, files } }];
}

export function languageServerAt(
  { name, from }: AdapterFile,
  { adapter }: Installation,
  root: () => string,
): JsonObject {
  const filled = adapter.read(from).toString().replaceAll(ROOT_SLOT, root);
  const what = { what: `The language server ${name}`, code: "bad-artifact" } as const;
  return parseJson(v.looseObject({}), Buffer.from(filled), what) as JsonObject;
}
