import type { CommonOptions } from "../context.ts";
import { installedHarnesses, profilesOf } from "../project/harness-choice.ts";
import { withBundle } from "../project/lockfile.ts";
import { findWorkspace, type ScopeOptions, unknownBundle } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { type Applied, apply, type WriteOptions } from "../sync/apply.ts";

export interface RemoveOptions extends CommonOptions, ScopeOptions, WriteOptions {
  readonly name: string;
}

export interface RemoveResult extends Applied {
  readonly name: string;
}

/** Plans with nothing desired. It needs no network, and leaves the other bundles as they are. */
export function remove(options: RemoveOptions): Promise<RemoveResult> {
  return withSession(options, async ({ context }) => {
    const { name } = options;
    const workspace = findWorkspace(options, context);
    const { applied } = await apply(workspace, options, context, async (state) => {
      const known = [...state.lock.bundles.keys(), ...state.ledger.owned.map(([bundle]) => bundle)];
      if (!known.includes(name)) throw unknownBundle(name, known);
      const harnesses = installedHarnesses(workspace, state);
      const profiles = await profilesOf(harnesses, workspace, context);
      return {
        workspace,
        state,
        profiles,
        vendor: [],
        harnesses,
        lock: withBundle(state.lock, name, undefined),
        install: [],
        remove: [name],
      };
    });
    return { name, ...applied };
  });
}
