import type { Context } from "../../context.ts";
import { isManifestType, referralOf } from "../manifest.ts";
import { isDigest, readManifest, requireSha256, verified } from "../read.ts";
import { splitRepository } from "../reference.ts";
import type { BlobContent, Descriptor, FetchedManifest, Target } from "../target.ts";
import { download, exists, upload } from "./blobs.ts";
import { Client, type ClientOptions } from "./client.ts";
import { refusal } from "./failures.ts";
import { getManifest, manifestRefusal, putManifest, saysImmutable } from "./manifests.ts";
import { listTags } from "./pages.ts";
import { announceReferrer, listReferrers } from "./referrers.ts";

/** One repository of a registry. https://github.com/opencontainers/distribution-spec/blob/main/spec.md */
export class Registry implements Target {
  readonly name: string;
  readonly #client: Client;
  readonly #uploaded = new Set<string>();

  constructor(name: string, context: Context, options: ClientOptions) {
    this.name = name;
    this.#client = new Client(name, context, options);
  }

  async resolve(tagOrDigest: string): Promise<FetchedManifest | undefined> {
    if (isDigest(tagOrDigest)) requireSha256(tagOrDigest);
    return (await getManifest(this.#client, tagOrDigest))?.manifest;
  }

  fetch(descriptor: Descriptor): AsyncIterable<Buffer> {
    return verified(descriptor, download(this.#client, descriptor), this.name);
  }

  exists(descriptor: Descriptor): Promise<boolean> {
    return exists(this.#client, descriptor);
  }

  async push(descriptor: Descriptor, content: BlobContent, from?: string): Promise<void> {
    if (!isManifestType(descriptor)) {
      if (!this.#uploaded.has(descriptor.digest)) await upload(this.#client, descriptor, content, this.#sibling(from));
      this.#uploaded.add(descriptor.digest);
      return;
    }
    const manifest = await readManifest(descriptor, content);
    const referral = referralOf(manifest);
    const refused = await putManifest(this.#client, manifest, descriptor.digest);
    // ECR may refuse even a digest that it holds: https://github.com/aws/containers-roadmap/issues/2179
    if (refused && !(saysImmutable(refused) && (await this.exists(descriptor)))) {
      throw manifestRefusal(this.#client, refused, referral !== undefined);
    }
    if (referral) await announceReferrer(this.#client, referral.subject, referral.entry);
  }

  async tag(manifest: FetchedManifest, tag: string): Promise<void> {
    const refused = await putManifest(this.#client, manifest, tag);
    if (!refused) return;
    const held = (await this.resolve(tag))?.descriptor.digest;
    if (held === manifest.descriptor.digest) return;
    // Some registries have no code for it. They took this manifest by its digest, so it is the move that they refuse.
    const refusesMove =
      held !== undefined && [400, 403, 405].includes(refused.status) && (await this.exists(manifest.descriptor));
    if (!saysImmutable(refused) && !refusesMove) throw manifestRefusal(this.#client, refused, false);
    throw refusal(
      refused,
      `The registry does not let ${tag} move, even with --force. Publish a new version.`,
      "version-taken",
    );
  }

  tags(): Promise<string[]> {
    return listTags(this.#client);
  }

  referrers(digest: string): Promise<Descriptor[]> {
    return listReferrers(this.#client, digest);
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  /** The path of another repository on this registry. */
  #sibling(name: string | undefined): string | undefined {
    if (name === undefined || name === this.name) return undefined;
    const { host, path } = splitRepository(name);
    return host === splitRepository(this.name).host ? path : undefined;
  }
}
