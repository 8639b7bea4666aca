import { join } from "node:path";
import type { BundleIndex } from "../bundle/model.ts";
import { installFolder, matchAll, type PinnedServer, runsScripts, treeOf } from "../bundle/pins/match.ts";
import type { NpmPin, PythonPin } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { type Damage, inspectTree } from "../store/inventory.ts";

type Pinnable = Pick<BundleIndex, "components" | "pins">;

export interface PinnedProblem {
  readonly server: string;
  /** Absolute. */
  readonly path: string;
  readonly problem: Damage["problem"];
}

export interface Installation {
  readonly name: string;
  readonly pin: NpmPin | PythonPin;
  readonly installScripts: boolean;
  readonly folder: string;
}

/** Puts each server's pinned packages in the user's store. An image is the container engine's to fetch, by digest. */
export async function installPinned(bundle: Pinnable, context: Context): Promise<void> {
  for (const server of matchAll(bundle.components.mcpServers, bundle.pins)) await installServer(server, context);
}

export async function installServer(server: PinnedServer, context: Context): Promise<void> {
  for (const installation of installationOf(server, context)) {
    if (inspectTree(installation.folder, "quick").damage.length === 0) continue;
    const { installAfresh } = await import("./staging.ts");
    await installAfresh(installation, context);
  }
}

export async function verifyPinned(bundle: Pinnable, context: Context): Promise<PinnedProblem[]> {
  return installationsOf(bundle, context).flatMap(({ name, folder }) => {
    const { damage, data } = inspectTree(folder, "full");
    for (const path of data.filter((file) => !file.endsWith(".DS_Store"))) {
      const remedy = "A new version will start without it; the publisher can point the server at ${PLUGIN_DATA}.";
      context.warn(`The MCP server ${name} keeps data beside its code, in ${join(treeOf(folder), path)}. ${remedy}`);
    }
    return damage.map(({ path, problem }) => ({ server: name, path: join(treeOf(folder), path), problem }));
  });
}

/** Absolute paths of the folders under store/servers that this bundle runs from. */
export function pinnedFolders(bundle: Pinnable, context: Context): string[] {
  return [...new Set(installationsOf(bundle, context).map(({ folder }) => folder))];
}

function installationsOf({ components, pins }: Pinnable, context: Context): Installation[] {
  return matchAll(components.mcpServers, pins).flatMap((server) => installationOf(server, context));
}

function installationOf({ name, server, code }: PinnedServer, context: Context): Installation[] {
  if (!code || code.kind === "image") return [];
  return [{ name, pin: code, installScripts: runsScripts(server), folder: installFolder(code, context) }];
}
