import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { example } from "../support/cli.ts";
import { execute, findProgram, missing } from "../support/programs.ts";
import { scratch } from "../support/scratch.ts";

const root = resolve(import.meta.dirname, "../..");
const output = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();

/** Stands in for an image of Docker Hub: a shell, and on request this machine's node and npm. */
function baseFiles(withNode) {
  const folder = scratch({ "etc/passwd": "root:x:0:0::/root:/bin/sh\n" });
  const utilities = ["bin/sh", "bin/mkdir", "bin/chown", "usr/bin/env"].map((path) => [path, `/${path}`]);
  const programs = [...utilities, ...(withNode ? [["usr/local/bin/node", process.execPath]] : [])];
  const libraries = programs.flatMap(([, from]) => output("ldd", from).match(/\/\S+/g));
  const libc = dirname(libraries.find((path) => path.includes("/libc.so")));
  const restOfGlibc = ["libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"].map((name) => join(libc, name));
  for (const [to, from] of [...programs, ...[...libraries, ...restOfGlibc].map((path) => [path, path])]) {
    cpSync(realpathSync(from), join(folder, to));
  }
  if (withNode) {
    const npm = dirname(dirname(realpathSync(findProgram("npm"))));
    cpSync(npm, join(folder, "usr/local/npm"), { recursive: true, verbatimSymlinks: true });
    symlinkSync("../npm/bin/npm-cli.js", join(folder, "usr/local/bin/npm"));
  }
  mkdirSync(join(folder, "tmp"));
  chmodSync(join(folder, "tmp"), 0o1777);
  return folder;
}

// Without a container engine, buildah needs root for its chroot.
describe.skipIf(missing("buildah") || process.getuid?.() !== 0)("the Dockerfile", () => {
  it("builds an image that pushes, pulls and verifies with no Node, as a user other than root", async () => {
    const storage = scratch();
    chmodSync(storage, 0o755);
    const store = ["--root", join(storage, "root"), "--runroot", join(storage, "run"), "--storage-driver", "vfs"];
    const env = { HOME: storage, BUILDAH_ISOLATION: "chroot" };
    async function buildah(...args) {
      const { code, stdout, stderr } = await execute("buildah", [...store, ...args], { env });
      expect(code, `buildah ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
      return stdout.trim();
    }

    // The build installs from npm's cache, which the checkout's own `npm ci` has filled with all but Bun's runtime.
    const [, bun] = /BUN_VERSION = "(.+)"/.exec(readFileSync(join(root, "scripts/build-binary.mjs"), "utf8"));
    const runtime = `@oven/bun-linux-${process.arch.replace("arm64", "aarch64")}@${bun}`;
    output("npm", "install", runtime, "--prefix", scratch(), "--prefer-offline", "--ignore-scripts", "--no-audit");
    const settings = { cache: "/npm-cache", offline: "true", registry: output("npm", "config", "get", "registry") };
    const variables = Object.entries(settings).flatMap(([name, value]) => ["--env", `npm_config_${name}=${value}`]);
    for (const name of ["node", "plain"]) {
      const base = await buildah("from", "scratch");
      await buildah("copy", base, baseFiles(name === "node"), "/");
      await buildah("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", ...variables, base);
      await buildah("commit", "--rm", base, `localhost/${name}`);
    }

    const cache = ["--volume", `${output("npm", "config", "get", "cache")}:/npm-cache`];
    const images = ["--build-arg", "NODE_IMAGE=localhost/node", "--build-arg", "BASE_IMAGE=localhost/plain"];
    await buildah("build", "--pull-never", ...cache, ...images, "-t", "cli", root);
    const { config } = JSON.parse(await buildah("inspect", "--type", "image", "cli")).OCIv1;
    expect(config).toMatchObject({ User: "1000:1000", Entrypoint: ["skilloci"] });

    const container = await buildah("from", "--pull-never", "cli");
    await buildah("copy", "--chown", "1000:1000", container, example, "/tmp/source");
    const run = (...command) => buildah("run", "--env", "SKILLOCI_KEY_PASSWORD=", container, "--", ...command);
    const skilloci = async (line) => JSON.parse(await run(...config.Entrypoint, ...line.split(" "), "--json"));
    await run("sh", "-c", "[ -O /work ] && ! [ -O / ] && ! [ -e /src ] && ! command -v node");
    await skilloci("keygen --output team");
    const { digest } = await skilloci("push oci:registry:1.0.0 /tmp/source --key team.key");
    await skilloci("pull oci:registry:1.0.0 --key team.pub --harness codex");
    expect(await skilloci("verify")).toMatchObject({ ok: true, bundles: [{ digest }] });
  }, 900_000);
});
