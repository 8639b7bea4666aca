import { hash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { serve } from "./http.ts";

/** A loopback registry for the real npm. Publishing a version again swaps its tarball. `login` is the header that it demands. */
export async function startNpmRegistry(releases = new Map(), login = undefined) {
  const server = await serve(({ url, headers }) => {
    if (login && headers.authorization !== login) return { status: 401 };
    const path = decodeURIComponent(url.pathname.slice(1));
    const all = [...releases.values()];
    const file = all.find((release) => release.path === path);
    if (file) return { body: file.tarball };
    const versions = all
      .filter(({ manifest }) => manifest.name === path)
      .map(({ manifest, path, integrity }) => ({ ...manifest, dist: { tarball: `${url.origin}/${path}`, integrity } }));
    if (versions.length === 0) return { status: 404, body: { error: "Not found" } };
    const body = {
      name: path,
      "dist-tags": { latest: versions.at(-1).version },
      time: Object.fromEntries(
        all.filter((one) => one.manifest.name === path).map((one) => [one.manifest.version, one.time]),
      ),
      versions: Object.fromEntries(versions.map((entry) => [entry.version, entry])),
    };
    return { headers: { "content-type": "application/json", "cache-control": "no-cache" }, body };
  });

  /** With `keepHash`, the registry goes on listing the hash of the tarball that was replaced. */
  async function publish(manifest, files, { keepHash = false, time = new Date(0) } = {}) {
    const archive = pack();
    for (const [name, text] of Object.entries({ "package.json": JSON.stringify(manifest), ...files })) {
      archive.entry({ name: `package/${name}`, mtime: new Date(0) }, text);
    }
    archive.finalize();
    const tarball = gzipSync(await buffer(archive));
    const path = `${manifest.name}/-/${manifest.name.split("/").at(-1)}-${manifest.version}.tgz`;
    const integrity = keepHash ? releases.get(path).integrity : `sha512-${hash("sha512", tarball, "base64")}`;
    releases.set(path, { manifest, path, tarball, integrity, time });
  }

  return { ...server, releases, publish, env: { npm_config_registry: server.origin } };
}
