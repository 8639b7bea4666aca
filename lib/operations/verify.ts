import { type AuditOptions, audit } from "../check/audit.ts";
import { resultOfAudit, type VerifyResult } from "../check/verification.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { type Session, withSession } from "../session.ts";

export interface VerifyOptions extends CommonOptions, AuditOptions, RegistryOptions {
  /** Check this artifact's signature and every file in it, instead of an install. */
  readonly reference?: string;
  /** Also start each MCP server and compare what it offers with what was signed. */
  readonly servers?: boolean;
  /** Fail on warnings too. */
  readonly strict?: boolean;
}

export type { VerifyResult };

/** Checks that the install matches its signed bundles, so that a `pull` would change nothing. */
export function verify(options: VerifyOptions = {}): Promise<VerifyResult> {
  return withSession(options, async (session) => {
    if (options.reference !== undefined) return verifyReference(session, options.reference, options);
    return resultOfAudit(await audit(session, options, options.servers), options, session.context);
  });
}

async function verifyReference(session: Session, reference: string, options: VerifyOptions): Promise<VerifyResult> {
  if (options.servers) {
    throw new SkillociError("invalid-input", "--servers starts installed servers, so it takes no reference", {
      advice: (command) => `Pull the bundle, then run ${command("verify", "--servers")}.`,
    });
  }
  const { openReference } = await import("../resolve/open.ts");
  const { artifact, signer } = await openReference(session, reference, options, "required");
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
