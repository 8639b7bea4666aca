import { resolve } from "node:path";
import { needsYes } from "../bundle/capabilities/compare.ts";
import { codeIdOf } from "../bundle/config.ts";
import { type BundleDiff, type DiffSide, diffBundles } from "../bundle/diff.ts";
import type { Bundle } from "../bundle/model.ts";
import type { CommonOptions } from "../context.ts";
import { isGitReference } from "../git/name.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { readableBundle } from "../resolve/artifact.ts";
import { capabilitiesOf, capabilitiesOfSource } from "../resolve/capabilities.ts";
import { namesFolder } from "../resolve/folder-reference.ts";
import { claimedSigners, openReference } from "../resolve/open.ts";
import { type Session, withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface DiffOptions extends CommonOptions, TrustOptions, RegistryOptions {
  /** The reference or source folder to compare from. */
  readonly before: string;
  /** The reference or source folder to compare to. */
  readonly after: string;
  /** One plugin of a marketplace, on each side that is a folder or in git. */
  readonly plugin?: string;
  /** Also give the changed lines. */
  readonly patch?: boolean;
}

export interface DiffResult extends BundleDiff {
  readonly before: ComparedVersion;
  readonly after: ComparedVersion;
  /** Whether `update` would ask before going from one to the other. */
  readonly needsApproval: boolean;
}

export interface ComparedVersion {
  readonly name: string;
  readonly version?: string;
  /** For a folder, the digest of its files and components. */
  readonly digest: string;
  /** Set for a source folder, which nobody has signed yet. */
  readonly folder?: string;
  /** Whose signature was verified; null if nobody's. */
  readonly signer: string | null;
}

interface Side
  extends Pick<DiffSide, "bundle" | "capabilities">,
    Pick<ComparedVersion, "digest" | "signer" | "folder"> {
  readonly signers?: readonly string[];
  readable(): Promise<Bundle>;
}

/** Compares two bundles by their configs and files, and a folder as `push` would pack it. It installs nothing. */
export function diff(options: DiffOptions): Promise<DiffResult> {
  return withSession(options, async (session) => {
    const [before, after] = [
      await sideOf(session, options.before, options),
      await sideOf(session, options.after, options),
    ];
    // A folder is yet to be signed, which is no change of signer.
    const outline = diffBundles(
      { ...before, signers: before.signers ?? after.signers ?? [] },
      { ...after, signers: after.signers ?? before.signers ?? [] },
    );
    const described = ({ digest, signer, folder }: Side) => ({ digest, signer, ...(folder && { folder }) });
    return {
      ...(options.patch ? await addPatches(outline, before, after) : outline),
      before: { ...outline.before, ...described(before) },
      after: { ...outline.after, ...described(after) },
      needsApproval: needsYes(outline.capabilities),
    };
  });
}

async function sideOf(session: Session, text: string, options: DiffOptions): Promise<Side> {
  const { context } = session;
  if (namesFolder(text, context)) {
    const { readComposed } = await import("../resolve/compose.ts");
    const { bundle, root, findings } = await readComposed(session, resolve(context.cwd, text), {
      plugin: options.plugin,
    });
    for (const { severity, file, message } of findings)
      if (severity === "error") context.warn(`${text} cannot be pushed as it is: ${file}: ${message}`);
    const capabilities = await capabilitiesOfSource(bundle);
    return {
      bundle,
      capabilities,
      digest: `sha256:${codeIdOf(bundle)}`,
      signer: null,
      folder: root,
      readable: async () => bundle,
    };
  }
  // A signer's flags are for a side that can have one.
  const applicable = isGitReference(text) ? { plugin: options.plugin } : { ...options, plugin: undefined };
  const { artifact, resolved, signer } = await openReference(session, text, applicable, "optional");
  // A claim is labelled, so that it never passes for the verified signer of the same name.
  const claims = signer ? [] : await claimedSigners(resolved);
  const signers = signer ? [signer] : claims.map(({ description }) => `${description}, not verified`);
  return {
    bundle: artifact.index,
    capabilities: await capabilitiesOf(session, artifact),
    digest: artifact.digest,
    signer,
    signers,
    readable: () => readableBundle(artifact, session),
  };
}

async function addPatches(outline: BundleDiff, before: Side, after: Side): Promise<BundleDiff> {
  const { withPatches } = await import("../bundle/diff-patches.ts");
  return withPatches(outline, await before.readable(), await after.readable());
}
