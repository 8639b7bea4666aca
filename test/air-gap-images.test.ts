import { readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { beforeAll, describe, expect, it } from "vitest";
import { describeBytes, encodeIndex, encodeManifest } from "../lib/oci/manifest.ts";
import { usingTarget } from "../lib/oci/open.ts";
import { digestOf } from "../lib/support/digest.ts";
import { insider, withChangedByte } from "./support/air-gap.ts";
import { newPublisher } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { callTool, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { execute, missing, toolPath } from "./support/programs.ts";
import { scratch, testContext } from "./support/scratch.ts";

const HERE = process.arch === "x64" ? "amd64" : process.arch;

/** An image whose one file names its architecture. */
async function pushImage(target, architecture) {
  const tar = pack();
  tar.entry({ name: "architecture" }, architecture);
  tar.finalize();
  const files = await buffer(tar);
  const config = Buffer.from(
    JSON.stringify({ os: "linux", architecture, rootfs: { type: "layers", diff_ids: [digestOf(files)] } }),
  );
  const zipped = gzipSync(files);
  const layer = describeBytes("application/vnd.oci.image.layer.v1.tar+gzip", zipped);
  const settings = describeBytes("application/vnd.oci.image.config.v1+json", config);
  const { descriptor, bytes } = encodeManifest({ config: settings, layers: [layer] });
  await Promise.all([target.push(layer, zipped), target.push(settings, config)]);
  await target.push(descriptor, bytes);
  return { entry: { ...descriptor, platform: { os: "linux", architecture } }, layer };
}

/** No container engine runs in the tests. This stand-in keeps what it is given to load, and reports what it is told to run. */
function newEngine() {
  const loaded = join(scratch(), "loaded.tar");
  const prelude = `const fs = require("fs"), loaded = ${JSON.stringify(loaded)};
if (process.argv[2] === "load") { fs.copyFileSync(process.argv[4], loaded); process.exit(); }
if (process.argv[2] === "image") process.exit(fs.existsSync(loaded) ? 0 : 1);`;
  const docker = nodeServer({ prelude, report: 'process.argv.slice(2).join(" ")' });
  return { loaded, env: { PATH: [scratch({ docker }), toolPath].join(delimiter) } };
}

describe.skipIf(missing("docker-registry"))("a container image across an air gap", { timeout: 120_000 }, () => {
  let [publisher, registry, inside, bare, images, name, pinned] = [];
  const engine = newEngine();
  const newInsider = (env) => {
    const user = insider(publisher.publicKey);
    Object.assign(user.env, { PATH: [env.PATH, user.env.PATH].join(delimiter) });
    return user;
  };

  beforeAll(async () => {
    const outside = await startRegistry();
    const repository = `${outside.host}/team/server`;
    const index = await usingTarget(repository, testContext(), { write: true }, async (target) => {
      images = [await pushImage(target, "riscv64"), await pushImage(target, HERE)];
      const listed = encodeIndex({ manifests: images.map(({ entry }) => entry) });
      await target.tag(listed, "latest");
      return listed.descriptor.digest;
    });
    [name, pinned] = [`skilloci.invalid/pinned:${index.replace(":", "-")}`, `${repository}@${index}`];
    publisher = await newPublisher();
    const source = sourceWith({ box: { command: "docker", args: ["run", "-i", "--rm", repository, "go"] } });
    await publisher.ok(["pin", source], { env: engine.env });
    registry = await startRegistry();
    [bare, inside] = ["bare", "inside"].map((path) => `${registry.host}/${path}/tools:1.0.0`);
    await publisher.ok(["push", bare, source]);
    expect((await publisher.ok(["copy", bare, inside, "--with-packages"])).packages).toMatchObject([{ files: 4 }]);
    const other = await publisher.json([
      "copy",
      bare,
      `oci:${scratch()}`,
      "--with-packages",
      "--platform",
      "linux/s390x",
    ]);
    expect(other.error.message).toContain("no build for linux/s390x");
    await outside.stop();
  }, 120_000);

  it("is given to the engine, started by its local name, and given again once the engine has lost it", async () => {
    const user = newInsider(engine.env);
    await user.ok(user.pullArgs(inside));
    expect(await callTool(user, "box")).toBe(`run -i --rm ${name} go`);
    await user.ok(["cache", "prune"]);
    await user.ok(["verify", "--servers"]);
    expect(await callTool(user, "box")).toBe(`run -i --rm ${name} go`);
    expect((await user.run(["pull"])).stderr).toBe("");
    rmSync(engine.loaded);
    await user.ok(["pull"]);
    expect(readFileSync(engine.loaded).includes(images[1].layer.digest)).toBe(true);
  });

  it.skipIf(missing("buildah") || process.getuid?.() !== 0).each(["oci-archive", "docker-archive"])(
    "is an archive that buildah reads as %s",
    async (format) => {
      const storage = scratch();
      const store = ["--root", join(storage, "root"), "--runroot", join(storage, "run"), "--storage-driver", "vfs"];
      const buildah = async (...args) => {
        const { code, stdout, stderr } = await execute("buildah", [...store, ...args], { env: { HOME: storage } });
        expect(code, stderr).toBe(0);
        return stdout.trim();
      };
      await buildah("pull", `${format}:${engine.loaded}`);
      const root = await buildah("mount", await buildah("from", "--pull-never", name));
      expect(readFileSync(join(root, "architecture"), "utf8")).toBe(HERE);
    },
  );

  it("exits 3, and loads nothing, after one changed byte in a layer", async () => {
    const { env, loaded } = newEngine();
    const changed = await withChangedByte(inside, images[1].layer.digest.slice(7), { relist: true });
    expect(await newInsider(env).pull(changed)).toMatchObject({ exit: 3, error: { code: "digest-mismatch" } });
    expect(() => readFileSync(loaded)).toThrow("ENOENT");
  });

  it("is started by digest where none is attached, and looked for again only with --force", async () => {
    const user = newInsider(newEngine().env);
    await user.ok(user.pullArgs(bare));
    await publisher.ok(["copy", inside, bare]);
    await user.ok(["pull"]);
    expect(await callTool(user, "box")).toBe(`run -i --rm ${pinned} go`);
    await user.ok(["pull", "--force"]);
    expect(await callTool(user, "box")).toBe(`run -i --rm ${name} go`);
  });
});
