import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { pack } from "tar-stream";
import { engineOf, loadedMark, loadedName } from "../../bundle/pins/loaded-image.ts";
import type { ImagePin } from "../../bundle/pins.ts";
import type { Context } from "../../context.ts";
import { distinct, encodeIndex, MAX_MANIFEST_BYTES, manifestFrom } from "../../oci/manifest.ts";
import { collect } from "../../oci/read.ts";
import type { Descriptor, FetchedManifest } from "../../oci/target.ts";
import { hexOf } from "../../support/digest.ts";
import { writeAtomically } from "../../support/files.ts";
import type { ImageServer } from "../install.ts";
import { currentPlatform } from "../platform.ts";
import { inScratchFolder } from "../scratch.ts";
import { lastLines, likelySecrets } from "../secrets.ts";
import { capture, packageMismatch, type ToolJob } from "../tool.ts";
import { followImage } from "./image.ts";
import { type AttachmentLookup, asOutage } from "./lookup.ts";
import { type AttachedFiles, checked, requireFile } from "./unpack.ts";

/** Gives the engine an attached image. Without one, the engine fetches the image by digest when it is first started. */
export async function loadImage(
  image: ImageServer,
  { files, problem }: AttachmentLookup,
  context: Context,
): Promise<void> {
  const { name, server, pin } = image;
  const engine = engineOf(server);
  const unloaded = (why: string): void =>
    context.warn(`${why}. So ${engine} will have to fetch the image of the MCP server ${name} from its registry.`);
  if (!files) {
    rmSync(loadedMark(server, pin, context), { force: true });
    return problem && unloaded(problem.message);
  }
  context.step(`Loading the image of the MCP server ${name}`);
  await inScratchFolder(async (folder) => {
    const job = { subject: `the MCP server ${name}`, folder, installScripts: false, context };
    const archive = join(folder, "image.tar");
    const failure = await writeArchive(archive, pin, files, job).catch(asOutage);
    if (failure) return unloaded(failure.message);
    const output = await capture(engine, ["load", "--input", archive], folder, context);
    if (output?.exitCode === 0) return writeAtomically(loadedMark(server, pin, context), "");
    const said = output ? lastLines(output.stderr, likelySecrets(context.env)).at(-1) : "it is not on PATH";
    context.warn(
      `${engine} did not load the image of ${job.subject}: ${said}. Once it runs, run \`skilloci pull\` again.`,
    );
  });
}

/** One archive in two formats at once, as `docker save` writes it: an OCI layout, and Docker's own `manifest.json`. */
async function writeArchive(path: string, pin: ImagePin, files: AttachedFiles, job: ToolJob): Promise<undefined> {
  const read = async (digest: string): Promise<FetchedManifest> =>
    manifestFrom(await collect(checked(requireFile(files, digest, digest, job), job), MAX_MANIFEST_BYTES, digest));
  const { manifest, config, layers } = await followImage(pin, currentPlatform(job.context), read, job.subject);
  const name = loadedName(pin);
  const pathOf = ({ digest }: Descriptor): string => `blobs/sha256/${hexOf(digest)}`;
  const annotations = { "io.containerd.image.name": name, "org.opencontainers.image.ref.name": name };
  const tar = pack();
  const fill = async (): Promise<void> => {
    tar.entry({ name: "oci-layout" }, '{"imageLayoutVersion":"1.0.0"}');
    tar.entry({ name: "index.json" }, encodeIndex({ manifests: [{ ...manifest.descriptor, annotations }] }).bytes);
    const listing = [{ Config: pathOf(config), RepoTags: [name], Layers: layers.map(pathOf) }];
    tar.entry({ name: "manifest.json" }, JSON.stringify(listing));
    for (const blob of distinct([manifest.descriptor, config, ...layers])) {
      const file = requireFile(files, blob.digest, blob.digest, job);
      if (file.digest !== blob.digest) throw packageMismatch(job, [file.name]);
      await pipeline(checked(file, job), tar.entry({ name: pathOf(blob), size: file.size }));
    }
    tar.finalize();
  };
  fill().catch((error: Error) => tar.destroy(error));
  await writeFile(path, tar as AsyncIterable<Buffer>);
}
