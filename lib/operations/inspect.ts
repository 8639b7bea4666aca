import type { Capability } from "../bundle/capabilities/model.ts";
import { contentOf } from "../bundle/content.ts";
import { readDescriptions } from "../bundle/descriptions.ts";
import type { Metadata, Origin } from "../bundle/model.ts";
import { type Part, partsOf } from "../bundle/parts.ts";
import { describeServers, type ServerStatus } from "../bundle/pins/status.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { type AttachedPackages, describeAttachments, findAttachments } from "../pins/carry/attachment.ts";
import { findWorkspace, readState, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import { type AttestationStatus, describeAttestations } from "../publish/attached.ts";
import { readableBundle } from "../resolve/artifact.ts";
import { capabilitiesOf } from "../resolve/capabilities.ts";
import { claimedSigners, type OpenedBundle, openReference } from "../resolve/open.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { type Session, withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface InspectOptions extends CommonOptions, ScopeOptions, TrustOptions, RegistryOptions {
  /** Or the name of a locked bundle. Default: the lockfile's only bundle. */
  readonly reference?: string;
  /** One plugin of a git reference's marketplace. */
  readonly plugin?: string;
}

export interface InspectResult extends Metadata {
  readonly digest: string;
  /** `foreign` is another tool's skill artifact. */
  readonly format: "artifact" | "image" | "foreign" | "git";
  /** Whose signature was verified; null if nobody's. */
  readonly signer: string | null;
  /** Who the signatures claim to be by, with the flags that would accept each. Unverified. */
  readonly claimedSigners: readonly { readonly description: string; readonly flags: string }[];
  readonly contents: BundleContents;
  readonly servers: readonly ServerStatus[];
  /** Programs that must be on PATH, each with a version range. */
  readonly tools: Readonly<Record<string, string>>;
  readonly capabilities: readonly Capability[];
  /** The harnesses that it has signed adapters for. */
  readonly adapters: readonly string[];
  readonly files: number;
  /** In bytes, unpacked. */
  readonly size: number;
  /** A part's `origin` is a key of `origins`. */
  readonly parts: readonly (Part & { readonly description?: string })[];
  /** The sources that it was composed of. */
  readonly origins: Readonly<Record<string, Origin>>;
  readonly attestations: readonly AttestationStatus[];
  readonly packages: readonly AttachedPackages[];
  /** What another tool's artifact says that it needs beside it. */
  readonly requiredBundles: readonly string[];
}

/** Shows a bundle, with what its files can do. It installs nothing. */
export function inspect(options: InspectOptions): Promise<InspectResult> {
  return withSession(options, async (session) => {
    const { artifact, resolved, signer, verdict } = await openBundle(session, options);
    const { index } = artifact;
    const size = index.files.reduce((sum, file) => sum + file.size, 0);
    const descriptions = await readDescriptions(index, async (visit) =>
      contentOf(await readableBundle(artifact, session))(visit),
    );
    const target = await resolved?.repository.target();
    const trusted = verdict?.signed ? verdict.signer : undefined;
    const { name, version, description, license, author, homepage, repository, keywords } = index;
    return {
      ...{ name, version, description, license, author, homepage, repository, keywords },
      digest: artifact.digest,
      format: artifact.format,
      signer,
      claimedSigners: await claimedSigners(resolved),
      contents: contentsOf(index),
      servers: describeServers(index),
      tools: index.components.tools,
      capabilities: (await capabilitiesOf(session, artifact)).list,
      adapters: [...new Set(artifact.adapters.map(({ path }) => path.slice(0, path.indexOf("/"))))],
      files: index.files.length,
      size,
      parts: partsOf(index).map((part) => ({ ...part, description: descriptions[part.id] })),
      origins: index.origins ?? {},
      attestations: target ? await describeAttestations(target, artifact.digest, trusted, session.context) : [],
      packages: target ? describeAttachments(await findAttachments(target, artifact.digest)) : [],
      requiredBundles: artifact.requiredBundles ?? [],
    };
  });
}

async function openBundle(session: Session, options: InspectOptions): Promise<OpenedBundle> {
  const { reference } = options;
  // Every reference has a slash or a colon, so a broken lockfile never stands in its way.
  if (reference !== undefined && /[/:]/.test(reference)) return openReference(session, reference, options, "optional");
  const workspace = findWorkspace(options, session.context);
  const state = readState(workspace, session.context);
  if (reference !== undefined && !state.lock.bundles.has(reference)) {
    return openReference(session, reference, options, "optional");
  }
  if (options.key ?? options.identity) {
    throw new SkillociError("invalid-input", "A signer can be named only with a reference", {
      hint: "Leave it out: the lockfile's bundles are checked against its own signers.",
    });
  }
  const bundles = selectLocked(workspace, state, reference);
  const [only] = bundles;
  if (!only || bundles.length > 1) {
    throw new SkillociError("invalid-input", "The lockfile has several bundles", {
      details: bundles.map(([name]) => name),
      hint: "Name one of those, as in `skilloci inspect NAME`.",
    });
  }
  const [name, locked] = only;
  const { artifact, signer, verdict } = await verifyLocked(session, workspace, name, locked);
  return { artifact, locator: locked, signer, verdict };
}
