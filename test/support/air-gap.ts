import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeBytes, encodeManifest } from "../../lib/oci/manifest.ts";
import { usingTarget } from "../../lib/oci/open.ts";
import { newUser } from "./cli.ts";
import { scratch, testContext } from "./scratch.ts";

/** A user whose npm and uv lead to a closed port. */
export function insider(publicKey, extraEnv = {}) {
  const nowhere = { npm_config_registry: "http://127.0.0.1:9", UV_DEFAULT_INDEX: "http://127.0.0.1:9/simple" };
  const quick = { npm_config_fetch_retries: "0", UV_HTTP_RETRIES: "0", UV_PYTHON_DOWNLOADS: "never" };
  const user = newUser({ ...nowhere, ...quick, ...extraEnv });
  const pullArgs = (reference) => ["pull", reference, "--key", publicKey, "--harness", "claude", "--yes"];
  return { ...user, pullArgs, pull: (reference) => user.json(pullArgs(reference)) };
}

const blobIn = (folder, digest) => join(folder, "blobs/sha256", digest.slice("sha256:".length));

/** The manifests of attached packages in an OCI layout. */
export function attachmentsIn(folder) {
  const { manifests } = JSON.parse(readFileSync(join(folder, "index.json"), "utf8"));
  return manifests
    .filter(({ artifactType }) => artifactType === "application/vnd.skilloci.packages.v1")
    .map(({ digest }) => ({ digest, ...JSON.parse(readFileSync(blobIn(folder, digest), "utf8")) }));
}

export const titleOf = (layer) => layer.annotations["org.opencontainers.image.title"];

/**
 * Copies a bundle to a new layout, and changes one byte of an attached file there.
 * With `relist`, the attachment is written anew, so that only the signed pins can tell.
 */
export async function withChangedByte(reference, title, { relist = false } = {}) {
  const folder = scratch();
  await newUser().ok(["copy", reference, `oci:${folder}`]);
  for (const attachment of attachmentsIn(folder)) {
    const layer = attachment.layers.find((one) => titleOf(one).includes(title));
    if (!layer) continue;
    const bytes = readFileSync(blobIn(folder, layer.digest));
    bytes[bytes.length - 30] ^= 1;
    if (!relist) {
      writeFileSync(blobIn(folder, layer.digest), bytes);
      break;
    }
    const index = JSON.parse(readFileSync(join(folder, "index.json"), "utf8"));
    const manifests = index.manifests.filter(({ digest }) => digest !== attachment.digest);
    writeFileSync(join(folder, "index.json"), JSON.stringify({ ...index, manifests }));
    const changed = { ...layer, ...describeBytes(layer.mediaType, bytes) };
    const manifest = encodeManifest({
      ...attachment,
      layers: attachment.layers.with(attachment.layers.indexOf(layer), changed),
    });
    await usingTarget(`oci:${folder}`, testContext(), { write: true }, async (target) => {
      await target.push(changed, bytes);
      await target.push(manifest.descriptor, manifest.bytes);
    });
  }
  return `oci:${folder}`;
}
