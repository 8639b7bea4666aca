import { existsSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { BundleIndex, StdioServer } from "../bundle/model.ts";
import { engineOf, imageFolder, loadedMark, loadedName } from "../bundle/pins/loaded-image.ts";
import { installFolder, matchAll, type PinnedServer, runsScripts, treeOf } from "../bundle/pins/match.ts";
import type { ImagePin, NpmPin, PythonPin } from "../bundle/pins.ts";
import type { Context } from "../context.ts";
import { type Damage, inspectTree } from "../store/inventory.ts";
import { hexOf } from "../support/digest.ts";
import { writeAtomically } from "../support/files.ts";
import type { AttachmentLookup, PackageSource } from "./carry/lookup.ts";
import { dependencyJob } from "./dependencies.ts";
import { capture, serverJob, type ToolJob } from "./tool.ts";

type PinnedBundle = Pick<BundleIndex, "name" | "components" | "pins">;

export interface PinnedProblem {
  readonly server: string;
  /** Absolute. */
  readonly path: string;
  readonly problem: Damage["problem"];
}

export interface ServerInstall extends Pick<ToolJob, "subject" | "owner"> {
  /** The server's name, or the package.json of the bundle's own packages. */
  readonly name: string;
  readonly pin: NpmPin | PythonPin;
  readonly installScripts: boolean;
  readonly folder: string;
}

export interface ImageServer {
  readonly name: string;
  readonly server: StdioServer;
  readonly pin: ImagePin;
}

/**
 * Puts each server's pinned packages in the user's store, and gives attached images to their engine.
 * `source` is asked only for what is not installed. With `force`, it is asked again for an image that it did not have.
 * `onFailure` may let the rest go on.
 */
export async function installPinned(
  bundle: PinnedBundle,
  context: Context,
  source?: PackageSource,
  force = false,
  onFailure?: (error: unknown, installation: ServerInstall) => void,
): Promise<void> {
  let lookup: Promise<AttachmentLookup> | undefined;
  const attached = async (): Promise<AttachmentLookup> => {
    lookup ??= source && (await import("./carry/lookup.ts")).lookUp(source, context);
    return lookup ?? {};
  };
  for (const installation of installationsOf(bundle, context))
    await install(installation, context, attached).catch(onFailure && ((error) => onFailure(error, installation)));
  if (!source) return;
  for (const image of imagesOf(bundle)) {
    const notAttached = join(imageFolder(image.server, image.pin, context), `not-in-${hexOf(source.digest)}`);
    if ((existsSync(notAttached) && !force) || (await isLoaded(image, context))) continue;
    const found = await attached();
    if (found.unreachable) continue;
    await (await import("./carry/load-image.ts")).loadImage(image, found, context);
    if (found.files) rmSync(notAttached, { force: true });
    else writeAtomically(notAttached, "");
  }
}

export async function installServer(bundle: string, server: PinnedServer, context: Context): Promise<void> {
  for (const installation of installationOf(bundle, server, context)) await install(installation, context);
}

async function install(
  installation: ServerInstall,
  context: Context,
  attached?: () => Promise<AttachmentLookup>,
): Promise<void> {
  if (inspectTree(installation.folder, "quick").damage.length === 0) return;
  const { installAfresh } = await import("./staging.ts");
  await installAfresh(installation, (await attached?.()) ?? {}, context);
}

export async function verifyPinned(bundle: PinnedBundle, context: Context): Promise<PinnedProblem[]> {
  return installationsOf(bundle, context).flatMap(({ name, folder }) => {
    const { damage } = inspectTree(folder, "full");
    return damage.map(({ path, problem }) => ({ server: name, path: join(treeOf(folder), path), problem }));
  });
}

/** Absolute paths of the folders under store/servers that this bundle runs from. */
export function pinnedFolders(bundle: PinnedBundle, context: Context): string[] {
  const images = imagesOf(bundle).map(({ server, pin }) => imageFolder(server, pin, context));
  return [...new Set([...installationsOf(bundle, context).map(({ folder }) => folder), ...images])];
}

/** The user may have pruned it from the engine since. */
async function isLoaded({ server, pin }: ImageServer, context: Context): Promise<boolean> {
  if (!existsSync(loadedMark(server, pin, context))) return false;
  return (await capture(engineOf(server), ["image", "inspect", loadedName(pin)], tmpdir(), context))?.exitCode === 0;
}

function imagesOf({ components, pins }: PinnedBundle): ImageServer[] {
  return matchAll(components.mcpServers, pins).flatMap(({ name, server, code }) =>
    server.type === "stdio" && code?.kind === "image" ? [{ name, server, pin: code }] : [],
  );
}

function installationsOf({ name, components, pins }: PinnedBundle, context: Context): ServerInstall[] {
  const own = (pins.dependencies ?? []).map(({ folder, code }) => ({
    ...dependencyJob(name, folder),
    ...{
      name: posix.join(folder, "package.json"),
      pin: code,
      installScripts: false,
      folder: installFolder(code, context),
    },
  }));
  return [...matchAll(components.mcpServers, pins).flatMap((server) => installationOf(name, server, context)), ...own];
}

function installationOf(bundle: string, { name, server, code }: PinnedServer, context: Context): ServerInstall[] {
  if (!code || code.kind === "image") return [];
  return [
    {
      ...serverJob(bundle, name),
      name,
      pin: code,
      installScripts: runsScripts(server),
      folder: installFolder(code, context),
    },
  ];
}
