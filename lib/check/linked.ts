import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type BundleIndex, NO_COMPONENTS } from "../bundle/model.ts";
import type { Context } from "../context.ts";
import type { Owner } from "../settings/resolve.ts";
import { codeFolder, openRuntime } from "../store/runtime.ts";
import type { DesiredState } from "../sync/compare.ts";
import type { RenderedBundle } from "../sync/render.ts";

/** An installed bundle, locked or linked. */
export interface Installed extends Owner, Partial<Pick<RenderedBundle, "capabilities">> {
  readonly bundle: Pick<BundleIndex, "components">;
  readonly code?: { readonly path: string };
}

/** No lockfile describes a linked working tree, so its hooks, servers and settings come from the launcher's record. */
export function withLinked({ install, state }: DesiredState, context: Context): Installed[] {
  const linked = [...state.project.bundles].flatMap(([name, { linkedRoot, key, uses }]): Installed[] => {
    const codeId = basename(uses.find((path) => path.startsWith("code/")) ?? "");
    const path = codeFolder(context, codeId);
    if (!linkedRoot || !key || !codeId || !state.ledger.local.bundles.has(name) || !existsSync(path)) return [];
    return [
      { name, key, code: { path }, bundle: { components: { ...NO_COMPONENTS, ...openRuntime(context, codeId) } } },
    ];
  });
  return [...install.filter(({ name }) => !linked.some((one) => one.name === name)), ...linked];
}
