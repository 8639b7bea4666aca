import { type Capability, capabilitiesOf } from "../bundle/capabilities.ts";
import type { Metadata } from "../bundle/model.ts";
import { describeServers, type ServerStatus } from "../bundle/pins/status.ts";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { claimedSigners, openArtifact } from "../resolve/open.ts";
import { withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface InspectOptions extends CommonOptions, TrustOptions, RegistryOptions {
  readonly reference: string;
}

export interface InspectResult extends Metadata {
  readonly digest: string;
  /** `foreign` is another tool's skill artifact. */
  readonly format: "artifact" | "image" | "foreign";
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
}

/** Shows a bundle from its manifest and config. It installs nothing. */
export function inspect(options: InspectOptions): Promise<InspectResult> {
  return withSession(options, async (session) => {
    const { artifact, resolved, signer } = await openArtifact(
      session,
      parseReference(options.reference),
      options,
      "optional",
    );
    const { index } = artifact;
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
      capabilities: capabilitiesOf(index, []).filter(({ kind }) => kind !== "signer"),
      adapters: [...new Set(artifact.adapters.map(({ path }) => path.slice(0, path.indexOf("/"))))],
      files: index.files.length,
      size: index.files.reduce((sum, file) => sum + file.size, 0),
    };
  });
}
