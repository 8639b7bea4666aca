import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { inRange, sortTags } from "../oci/versions.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { resolverFor } from "../resolve/resolver.ts";
import { isOlder } from "../resolve/wanted.ts";
import { settle, withSession } from "../session.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";

export interface OutdatedOptions extends CommonOptions, ScopeOptions, RegistryOptions {}

export interface OutdatedBundle {
  readonly name: string;
  readonly repository: string;
  readonly wanted: string;
  readonly current?: string;
  /** What `update` would move to: a higher version in range, the new digest of a tag such as `latest`, or a branch's commit. */
  readonly available?: string;
  /** What `update --latest` would move to. */
  readonly latest?: string;
  /** Set when its signer has deprecated the locked version. */
  readonly deprecated?: Deprecation;
}

export interface OutdatedResult {
  /** Only those that have something newer, or are deprecated. Tags are not signed: `update` does the verifying. */
  readonly bundles: readonly OutdatedBundle[];
}

export function outdated(options: OutdatedOptions = {}): Promise<OutdatedResult> {
  return withSession(options, async (session) => {
    const workspace = findWorkspace(options, session.context);
    const entries = selectLocked(workspace, readState(workspace, session.context));
    const bundles = await settle(
      entries.map(async ([name, locked]): Promise<OutdatedBundle> => {
        const survey = await (await resolverFor(session, workspace, locked.repository)).survey(locked);
        const { range, moved, deprecated, firstAllowed = async ([first]) => first } = survey;
        const newer = (await sortTags(survey.tags)).versions.filter(({ version }) => isOlder(locked.version, version));
        const available = range ? (await firstAllowed(await inRange(newer, range)))?.version : moved;
        const latest = (await firstAllowed(await inRange(newer, "*")))?.version;
        return {
          name,
          repository: locked.repository,
          wanted: locked.wanted,
          current: locked.version,
          available,
          latest,
          deprecated,
        };
      }),
    );
    return { bundles: bundles.filter(({ available, latest, deprecated }) => available ?? latest ?? deprecated) };
  });
}
