import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { localPathOf, parseHost, prefixesOf, splitRepository } from "./reference.ts";
import { canonicalPrefix, type HostSettings, loadSettings, mirrorsOf, type Settings } from "./settings.ts";
import type { Target } from "./target.ts";

export interface RegistryOptions {
  /** Talk to the registry without TLS. Loopback hosts do so unless they have a `caFile` or a `certs.d` folder. */
  readonly plainHttp?: boolean;
  /** A PEM file of certificate authorities to trust beside the usual ones. */
  readonly caFile?: string;
}

/** In milliseconds. With them, no request is tried twice. */
export interface Timeouts {
  /** How long a connection, a reply or a credential helper may stay silent. */
  readonly silence: number;
  /** For all requests to one registry or mirror, from the first. */
  readonly total: number;
}

interface OpenTargetOptions extends RegistryOptions {
  /** For work that must not keep anyone waiting. */
  readonly timeouts?: Timeouts;
  readonly write?: boolean;
  /** Default: reads use them. Writes never do. */
  readonly mirrors?: boolean;
}

/** Makes no request. */
export async function openTarget(
  repository: string,
  context: Context,
  options: OpenTargetOptions = {},
): Promise<Target> {
  if (localPathOf(repository)) return openPlace(repository, context, options);
  const settings = await loadSettings(context);
  const places = options.write || options.mirrors === false ? undefined : mirrorsOf(repository, settings);
  if (!places) return openPlace(repository, context, options, settings);
  const { Mirrored } = await import("./mirrored.ts");
  const mirrors = await Promise.all(places.map((place) => openPlace(place, context, options, settings)));
  return new Mirrored(repository, mirrors, context);
}

/** Opens, acts and closes. If the action fails, an archive is left as it was. */
export async function usingTarget<Result>(
  repository: string,
  context: Context,
  options: OpenTargetOptions,
  action: (target: Target) => Promise<Result>,
): Promise<Result> {
  const target = await openTarget(repository, context, options);
  try {
    return await action(target);
  } catch (error) {
    target.discard?.();
    throw error;
  } finally {
    await target.close();
  }
}

/** The full names of the repositories at or under a prefix, sorted. Undefined where the registry refuses a list. */
export async function listRepositories(
  prefix: string,
  context: Context,
  options: RegistryOptions,
): Promise<string[] | undefined> {
  const host = parseHost(prefix);
  const [{ Client }, { listPaths }] = await Promise.all([
    import("./registry/client.ts"),
    import("./registry/pages.ts"),
  ]);
  const client = new Client(host, context, hostSettings(host, context, options, await loadSettings(context)));
  const paths = await listPaths(client).finally(() => client.close());
  const wanted = canonicalPrefix(prefix);
  return paths
    ?.map((path) => `${host}/${path}`)
    .filter((name) => prefixesOf(name).includes(wanted))
    .sort();
}

/** Flags outrank the settings files. */
export function hostSettings(
  host: string,
  context: Context,
  options: RegistryOptions,
  settings?: Settings,
): HostSettings {
  const configured = settings?.registries.get(host);
  return {
    plainHttp: options.plainHttp || configured?.plainHttp,
    caFile: options.caFile ? resolve(context.cwd, options.caFile) : configured?.caFile,
  };
}

async function openPlace(
  name: string,
  context: Context,
  options: OpenTargetOptions,
  settings?: Settings,
): Promise<Target> {
  const write = options.write ?? false;
  const local = localPathOf(name);
  if (!local) {
    const { Registry } = await import("./registry/registry.ts");
    return new Registry(name, context, {
      ...hostSettings(splitRepository(name).host, context, options, settings),
      write,
      timing: options.timeouts && { backoff: 0, stall: options.timeouts.silence, total: options.timeouts.total },
    });
  }
  const path = resolve(context.cwd, local.path);
  const { Layout } = await import("./layout.ts");
  const files =
    local.scheme === "oci"
      ? (await import("./folder.ts")).folderFiles(path)
      : new (await import("./archive.ts")).ArchiveFiles(path);
  return new Layout(name, files, write);
}
