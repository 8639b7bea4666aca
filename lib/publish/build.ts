import { resolve } from "node:path";
import { codeIdOf } from "../bundle/config.ts";
import type { Shape } from "../bundle/layout.ts";
import type { Bundle, GeneratedFile } from "../bundle/model.ts";
import { type Packed, packBundle } from "../bundle/pack.ts";
import { describeServers, requirePinned } from "../bundle/pins/status.ts";
import { generateAdapter } from "../harness/adapter/generate.ts";
import { BUILT_IN_PROFILES } from "../harness/catalog.ts";
import type { Target } from "../oci/target.ts";
import { nativePlugin } from "../plugin/plugin.ts";
import { readComposed } from "../resolve/compose.ts";
import type { Session } from "../session.ts";
import { lintSource, requireClean } from "../source/lint.ts";
import type { Source, SourceOptions } from "../source/read.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { requireGitListing } from "./git-state.ts";

export interface BuildOptions {
  /** The source folder. Default: `cwd`. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  readonly allowUnpinned?: boolean;
  readonly shape?: Shape;
}

/** Reads a source, and refuses one that must not ship. */
export async function readCleanSource(
  options: BuildOptions,
  naming: Pick<SourceOptions, "version" | "fallbackName">,
  session: Session,
): Promise<Source> {
  const { context } = session;
  context.step("Reading the source");
  const source = await readComposed(session, resolve(context.cwd, options.dir ?? "."), {
    ...naming,
    plugin: options.plugin,
  });
  requireGitListing(source, context);
  requireClean(lintSource(source), context);
  if (!options.allowUnpinned) requirePinned(source.bundle);
  for (const { name, pinned, label } of describeServers(source.bundle))
    if (!pinned) context.warn(`MCP server ${name}: ${label}`);
  return source;
}

export function buildArtifact(
  bundle: Bundle,
  options: BuildOptions,
  session: Session,
  destination?: Target,
): Promise<Packed> {
  session.context.step(`Packing ${bundle.name}`);
  const adapters = adaptersOf(bundle);
  collectIfGrown();
  return packBundle(bundle, adapters, options.shape ?? "artifact", session.scratch(), destination);
}

/** For other tools, a folder for each harness: its adapter and its native plugin. `pull` makes its own. */
function adaptersOf(bundle: Bundle): GeneratedFile[] {
  const codeId = codeIdOf(bundle);
  collectIfGrown();
  const packagings = new Set(BUILT_IN_PROFILES.flatMap(({ packaging }) => packaging ?? []));
  const plugins = new Map(Array.from(packagings, (packaging) => [packaging, nativePlugin(bundle, packaging)]));
  return BUILT_IN_PROFILES.flatMap((profile) => [
    ...within(profile.id, generateAdapter(bundle, profile, codeId)),
    ...within(`${profile.id}/plugin`, plugins.get(profile.packaging ?? "") ?? []),
  ]);
}

function within(folder: string, files: readonly GeneratedFile[]): GeneratedFile[] {
  return files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
}
