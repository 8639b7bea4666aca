import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createReadStream, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { DIRECT } from "../registry.mjs";

const INDEX = "127.0.0.1:5003";
const ENV = `npm_config_registry=http://${INDEX} UV_DEFAULT_INDEX=http://${INDEX}/simple UV_PYTHON_DOWNLOADS=never`;
/** In MB: 100 npm packages of 5, one of 200, and a wheel of 300. */
const NPM_SIZES = [...Array(100).fill(5), 200];
const WHEEL_SIZE = 300;
const WHEEL = "big-1.0-py3-none-any.whl";

export function casesFor(folder, run) {
  const files = join(folder, "packages");
  const write = (path, content) => {
    mkdirSync(join(files, path, ".."), { recursive: true });
    writeFileSync(join(files, path), typeof content === "string" ? content : JSON.stringify(content));
  };

  async function publishNpm(name, megabytes, dependencies) {
    const manifest = { name, version: "1.0.0", dependencies };
    write("package/package.json", manifest);
    writeFileSync(join(files, "package/data"), randomBytes(megabytes * 1e6));
    await run(`tar -C packages -c package | gzip -1 > packages/${name}.tgz`);
    const integrity = `sha512-${hash("sha512", readFileSync(join(files, `${name}.tgz`)), "base64")}`;
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `http://${INDEX}/${name}.tgz`, integrity } } };
    write(name, { name, "dist-tags": { latest: "1.0.0" }, versions });
  }

  async function publishWheel() {
    write("wheel/big-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: big\nVersion: 1.0\n");
    await run(
      `cd packages/wheel; head -c ${WHEEL_SIZE}000000 /dev/urandom > data; python3 -m zipfile -c ../${WHEEL} *`,
    );
    write(
      "simple/big/index.html",
      `<a href="/${WHEEL}#sha256=${hash("sha256", readFileSync(join(files, WHEEL)))}">${WHEEL}</a>`,
    );
  }

  /** Serves the files to npm and uv, and publishes a bundle that pins them all. */
  async function prepare() {
    if (existsSync(files)) return;
    const names = NPM_SIZES.map((_, position) => `part-${position}`);
    for (const [position, name] of names.entries()) await publishNpm(name, NPM_SIZES[position]);
    await publishNpm("whole", 0, Object.fromEntries(names.map((name) => [name, "1.0.0"])));
    await publishWheel();
    const server = createServer(({ url }, response) => {
      const path = join(files, url.replace(/\/$/, "/index.html"));
      response.setHeader("content-type", url.endsWith("/") ? "text/html" : "application/json");
      createReadStream(path)
        .on("error", () => response.writeHead(404).end())
        .pipe(response);
    });
    await once(server.unref().listen(Number(INDEX.split(":")[1]), "127.0.0.1"), "listening");
    const mcpServers = {
      node: { command: "npx", args: ["whole"], surface: false },
      python: { command: "uvx", args: ["big"], surface: false },
    };
    write("source/skilloci.yaml", { name: "heavy", mcpServers });
    await run(
      `${ENV} skilloci pin packages/source; skilloci push ${DIRECT}/heavy/tools:1.0.0 packages/source --key key.key`,
    );
  }

  const carry = (to) => `${ENV} skilloci copy ${DIRECT}/heavy/tools:1.0.0 oci-archive:${to} --with-packages`;
  // A new repository each time, so that no blob is there already.
  const inside = `${DIRECT}/inside/r$$:1.0.0`;
  const peak = { peer: "the limit", limit: 256, target: 1, runs: 1, unit: "MB", measure: ({ megabytes }) => megabytes };
  return [
    {
      ...{ title: "Copy of 1 GB of packages into an archive", ...peak },
      async sides() {
        await prepare();
        return [{ before: "rm -f heavy.tar", line: carry("heavy.tar") }];
      },
    },
    {
      ...{ title: "Copy of 1 GB of packages from an archive to a registry", ...peak },
      async sides() {
        await prepare();
        await run(`[ -e heavy.tar ] || ${carry("heavy.tar")}`);
        return [{ line: `skilloci copy oci-archive:heavy.tar ${inside}` }];
      },
    },
  ];
}
