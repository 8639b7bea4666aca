import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { lockedBundles, openReference } from "../resolve/open.ts";
import { formatSbom, sbomOfBundle, sbomOfLockfile } from "../sbom/document.ts";
import type { Sbom } from "../sbom/model.ts";
import { type Session, withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface SbomOptions extends CommonOptions, ScopeOptions, TrustOptions, RegistryOptions {
  /** Default: every bundle of the lockfile, without the parts that it leaves out. */
  readonly reference?: string;
  /** One plugin of a git reference's marketplace. */
  readonly plugin?: string;
  /** Also write the document to this file. */
  readonly output?: string;
}

export interface SbomResult {
  readonly sbom: Sbom;
  /** With `output`: the file's absolute path. */
  readonly output?: string;
}

/** A CycloneDX bill of materials, made from signed configs alone. It downloads no package. */
export function sbom(options: SbomOptions = {}): Promise<SbomResult> {
  return withSession(options, async (session) => {
    const { reference } = options;
    const sbom =
      reference === undefined ? await ofLockfile(session, options) : await ofBundle(session, reference, options);
    if (options.output === undefined) return { sbom };
    const output = resolve(session.context.cwd, options.output);
    mkdirSync(dirname(output), { recursive: true });
    // Not renamed into place, because the path may be a link or a pipe.
    writeFileSync(output, formatSbom(sbom));
    return { sbom, output };
  });
}

async function ofBundle(session: Session, reference: string, options: SbomOptions): Promise<Sbom> {
  const { artifact, locator } = await openReference(session, reference, options, "optional");
  return sbomOfBundle({ index: artifact.index, digest: artifact.digest, locator });
}

async function ofLockfile(session: Session, options: SbomOptions): Promise<Sbom> {
  if (options.key ?? options.identity) {
    throw new SkillociError("invalid-input", "A signer can be named only with a reference", {
      hint: "Leave it out: the lockfile's bundles are checked against its own signers.",
    });
  }
  const bundles = await lockedBundles(session, options);
  return sbomOfLockfile(
    bundles.map(({ index, artifact, locked }) => ({ index, digest: artifact.digest, locator: locked })),
  );
}
