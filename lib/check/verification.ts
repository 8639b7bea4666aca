import { join } from "node:path";
import type { Context } from "../context.ts";
import type { Difference } from "../install/difference.ts";
import type { SurfaceCheck } from "../pins/surface.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import type { Audit, Warning } from "./audit.ts";

export interface VerifiedBundle {
  readonly name: string;
  readonly version?: string;
  readonly digest?: string;
  /** Null when it is unsigned. */
  readonly signer: string | null;
  /** The parts that an unsigned patch changes, if any. */
  readonly patched?: readonly string[];
  /** The parts that this user switched off, if any. */
  readonly disabled?: readonly string[];
}

export interface VerifyResult {
  /** False when there is drift. A bad signature or digest throws instead. */
  readonly ok: boolean;
  readonly bundles: readonly VerifiedBundle[];
  readonly harnesses: readonly string[];
  /** How many files and config entries were compared. */
  readonly checked: number;
  readonly drift: readonly Difference[];
  readonly warnings: readonly Warning[];
  /** Empty unless `servers` was set. */
  readonly servers: readonly (SurfaceCheck & { readonly bundle: string })[];
}

export async function resultOfAudit(
  { desired, drift, warnings }: Audit,
  options: { readonly servers?: boolean; readonly strict?: boolean },
  context: Context,
): Promise<VerifyResult> {
  const servers = [];
  // Code that has drifted is never started.
  for (const { name, key, bundle, code } of options.servers && drift.length === 0 ? desired.install : []) {
    const { checkSurfaces } = await import("../pins/surface.ts");
    const checks = await checkSurfaces(bundle, { root: code ? join(code.path, "tree") : context.cwd }, context, {
      name,
      key,
    });
    servers.push(...checks.map((check) => ({ bundle: name, ...check })));
  }
  const failing = ["changed", "unreachable", ...(options.strict ? ["not-recorded"] : [])];
  const parts = desired.install.flatMap(({ desired }) => [
    desired.files.length,
    desired.entries.length,
    ...desired.folders.map(({ files }) => files.size),
  ]);
  return {
    ok:
      drift.length === 0 &&
      !servers.some(({ status }) => failing.includes(status)) &&
      !(options.strict && warnings.length > 0),
    bundles: desired.install.map(({ name, bundle, digest, signer = null, disabled }) => ({
      name,
      version: bundle.version,
      digest,
      signer,
      ...defined({ patched: unlessEmpty(Object.keys(desired.lock.bundles.get(name)?.patches ?? {})) }),
      ...(disabled?.length ? { disabled } : {}),
    })),
    harnesses: desired.profiles.map(({ id }) => id),
    checked: parts.reduce((sum, part) => sum + part, 0),
    drift,
    warnings,
    servers,
  };
}
