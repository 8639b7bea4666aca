import type { CommonOptions } from "../context.ts";
import { knownProfiles, loadProfiles } from "../harness/catalog.ts";
import { evidenceOf } from "../harness/detect.ts";
import { MATRIX_COMPONENTS } from "../harness/matrix.ts";
import { type Component, SCOPES, type Scope, type Tier } from "../harness/profile.ts";
import { supportOf } from "../harness/tiers.ts";
import { withSession } from "../session.ts";

export interface HarnessesOptions extends CommonOptions {
  /** Ids or paths of YAML profiles. Default: every known harness. */
  readonly harnesses?: readonly string[];
}

export interface HarnessSummary {
  readonly id: string;
  readonly title: string;
  readonly detected: boolean;
  /** The program, folder or variable by which it was detected. */
  readonly detectedBy?: string;
  /** The versions on which the `verified` tiers were seen. */
  readonly verifiedVersions: readonly string[];
  readonly support: readonly {
    readonly component: Component;
    readonly scope: Scope;
    readonly tier: Tier;
    readonly note?: string;
  }[];
}

export interface HarnessesResult {
  readonly harnesses: readonly HarnessSummary[];
}

/** What each harness supports, and which are on this machine. */
export function harnesses(options: HarnessesOptions = {}): Promise<HarnessesResult> {
  return withSession(options, async ({ context }) => {
    const named = options.harnesses ?? [];
    const profiles = await (named.length > 0 ? loadProfiles(named, context) : knownProfiles(context));
    return {
      harnesses: profiles.map((profile) => {
        const detectedBy = evidenceOf(profile, context);
        return {
          id: profile.id,
          title: profile.title,
          detected: detectedBy !== undefined,
          detectedBy,
          verifiedVersions: profile.verified?.versions ?? [],
          support: MATRIX_COMPONENTS.flatMap((component) =>
            SCOPES.map((scope) => ({ component, scope, ...supportOf(profile, component, scope) })),
          ),
        };
      }),
    };
  });
}
