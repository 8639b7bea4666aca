import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { inRange, listVersions, versionOfTag } from "../oci/versions.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { isOlder, wantedReference } from "../resolve/wanted.ts";
import { settle, withSession } from "../session.ts";

export interface OutdatedOptions extends CommonOptions, ScopeOptions, RegistryOptions {}

export interface OutdatedBundle {
  readonly name: string;
  readonly repository: string;
  readonly wanted: string;
  readonly current?: string;
  /** What `update` would move to: a higher version in range, or the new digest of a tag such as `latest`. */
  readonly available?: string;
  /** What `update --latest` would move to. */
  readonly latest?: string;
}

export interface OutdatedResult {
  /** Only those that have something newer. Tags are not signed: `update` does the verifying. */
  readonly bundles: readonly OutdatedBundle[];
}

export function outdated(options: OutdatedOptions = {}): Promise<OutdatedResult> {
  return withSession(options, async (session) => {
    const workspace = findWorkspace(options, session.context);
    const entries = selectLocked(workspace, readState(workspace, session.context));
    const bundles = await settle(
      entries.map(async ([name, locked]): Promise<OutdatedBundle> => {
        const { repository, range, tag } = wantedReference(workspace, locked);
        const target = await session.target(repository);
        const newer = (await listVersions(target)).filter(({ version }) => isOlder(locked.version, version));
        const tagged = tag && !versionOfTag(tag) ? (await target.resolve(tag))?.descriptor.digest : undefined;
        const available = range
          ? (await inRange(newer, range))[0]?.version
          : tagged === locked.digest
            ? undefined
            : tagged;
        const latest = (await inRange(newer, "*"))[0]?.version;
        return {
          name,
          repository: locked.repository,
          wanted: locked.wanted,
          current: locked.version,
          available,
          latest,
        };
      }),
    );
    return { bundles: bundles.filter(({ available, latest }) => available ?? latest) };
  });
}
