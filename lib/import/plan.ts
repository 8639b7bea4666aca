import { basename, dirname } from "node:path";
import type { Capability } from "../bundle/capabilities/model.ts";
import type { ErrorCode } from "../errors.ts";
import { withoutLogins } from "../git/reference.ts";
import { skillFolders } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import type { OtherInstall } from "../harness/profiles/installers/model.ts";
import { labelOf } from "../install/claims.ts";
import { exists } from "../install/journal.ts";
import type { TakenOver } from "../install/plan.ts";
import type { Project } from "../project/project.ts";
import { capabilitiesOf } from "../resolve/capabilities.ts";
import { describeSource } from "../resolve/resolver.ts";
import type { Imported, Locked } from "./lock.ts";

/** What `import` shows before it asks. */
export interface ImportPlan {
  readonly imported: readonly ImportedItem[];
  /** The new lockfile entries. Nobody signs a git source. */
  readonly sources: readonly ImportedSource[];
  /** What stays with its installer. */
  readonly left: readonly LeftItem[];
  /** The folders, links and config entries that go, or are replaced. */
  readonly replaced: readonly { readonly path: string; readonly entry?: string }[];
}

interface ImportedItem
  extends Pick<OtherInstall, "installer" | "name">,
    Pick<Imported, "bundle" | "content" | "patched"> {}

interface ImportedSource {
  readonly name: string;
  readonly source: string;
  readonly commit?: string;
  readonly capabilities: readonly Capability[];
  /** Parts that cannot work, each with the reason. */
  readonly omitted: readonly string[];
}

export interface LeftItem extends Pick<OtherInstall, "installer" | "name"> {
  readonly reason: string;
  /** Set where it was tried and failed. */
  readonly code?: ErrorCode;
}

/** A skill's copy stays in the folder of a harness that is not installed for. */
export function takenOverBy(
  { workspace, context }: Project,
  { imported }: Locked,
  profiles: readonly Profile[],
): TakenOver {
  const read = profiles.flatMap((profile) => skillFolders(profile, workspace.scope, workspace.root, context));
  const pathsOf = ({ install: { kind, paths }, skills }: Imported): readonly string[] =>
    kind === "plugin"
      ? paths
      : paths.filter((path) => read.includes(dirname(path)) && (kind === "skill" || skills.includes(basename(path))));
  return {
    paths: imported.flatMap(pathsOf).filter(exists),
    entries: imported.flatMap(({ install }) => install.entries),
  };
}

export async function planOf(
  { session }: Project,
  installs: readonly OtherInstall[],
  { entries, imported, failed }: Locked,
  takenOver: TakenOver,
): Promise<ImportPlan> {
  const sources = entries.map(async ({ name, locked, verified: { artifact } }) => ({
    ...{ name, source: describeSource(locked), commit: locked.commit },
    capabilities: (await capabilitiesOf(session, artifact, locked)).list,
    omitted: artifact.index.components.omitted ?? [],
  }));
  const left = installs.flatMap((install): LeftItem[] => {
    const { installer, name, source } = install;
    if ("reason" in source) return [{ installer, name, reason: withoutLogins(source.reason) }];
    const { error } = failed.find((one) => one.install === install) ?? {};
    if (!error) return [];
    return [{ installer, name, code: error.code, reason: [error.message, ...error.details.slice(0, 3)].join("; ") }];
  });
  return {
    imported: imported.map(({ install: { installer, name }, skills: _, ...rest }) => ({ installer, name, ...rest })),
    sources: await Promise.all(sources),
    left,
    replaced: [
      ...takenOver.paths.map((path) => ({ path })),
      ...takenOver.entries.map((entry) => ({ path: entry.file, entry: labelOf(entry) })),
    ],
  };
}
