import { join } from "node:path";
import { type Audit, type AuditOptions, audit, type Warning } from "../check/audit.ts";
import type { CommonOptions, Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { Difference } from "../install/difference.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import type { SurfaceCheck } from "../pins/surface.ts";
import { type Session, withSession } from "../session.ts";

export interface VerifyOptions extends CommonOptions, AuditOptions, RegistryOptions {
  /** Check this artifact's signature and every file in it, instead of an install. */
  readonly reference?: string;
  /** Also start each MCP server and compare what it offers with what was signed. */
  readonly servers?: boolean;
  /** Fail on warnings too. */
  readonly strict?: boolean;
}

export interface VerifiedBundle {
  readonly name: string;
  readonly version?: string;
  readonly digest?: string;
  /** Null when it is unsigned. */
  readonly signer: string | null;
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

/** Demands that the plan is empty. */
export function verify(options: VerifyOptions = {}): Promise<VerifyResult> {
  return withSession(options, async (session) => {
    if (options.reference !== undefined) return verifyReference(session, options.reference, options);
    return resultOfAudit(await audit(session, options), options, session.context);
  });
}

export async function resultOfAudit(
  { wish, drift, warnings }: Audit,
  options: VerifyOptions,
  context: Context,
): Promise<VerifyResult> {
  const servers = [];
  // Code that has drifted is never started.
  for (const { name, bundle, code } of options.servers && drift.length === 0 ? wish.install : []) {
    const { checkSurfaces } = await import("../pins/surface.ts");
    const checks = await checkSurfaces(bundle, { root: code ? join(code.path, "tree") : context.cwd }, context);
    servers.push(...checks.map((check) => ({ bundle: name, ...check })));
  }
  const failing = ["changed", "unreachable", ...(options.strict ? ["not-recorded"] : [])];
  const parts = wish.install.flatMap(({ desired }) => [
    desired.files.length,
    desired.entries.length,
    ...desired.folders.map(({ files }) => files.size),
  ]);
  return {
    ok:
      drift.length === 0 &&
      !servers.some(({ status }) => failing.includes(status)) &&
      !(options.strict && warnings.length > 0),
    bundles: wish.install.map(({ name, bundle, digest, signer = null }) => ({
      name,
      version: bundle.version,
      digest,
      signer,
    })),
    harnesses: wish.profiles.map(({ id }) => id),
    checked: parts.reduce((sum, part) => sum + part, 0),
    drift,
    warnings,
    servers,
  };
}

async function verifyReference(session: Session, reference: string, options: VerifyOptions): Promise<VerifyResult> {
  if (options.servers) {
    throw new SkillociError("invalid-input", "--servers starts installed servers, so it takes no reference", {
      hint: "Pull the bundle, then run `skilloci verify --servers`.",
    });
  }
  const { openArtifact } = await import("../resolve/open.ts");
  const { artifact, signer } = await openArtifact(session, parseReference(reference), options, "required");
  await artifact.content(() => {});
  await artifact.adapterContent(() => {});
  const { name, version, files } = artifact.index;
  const bundles = [{ name, version, digest: artifact.digest, signer }];
  return {
    ok: true,
    bundles,
    harnesses: [],
    checked: files.length + artifact.adapters.length,
    drift: [],
    warnings: [],
    servers: [],
  };
}
