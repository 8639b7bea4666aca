// What the npm package and the single file share: how esbuild bundles the source, and the licences of what it took in.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { embedInBuild } from "./embed.mjs";

// We use undici's HTTP/1.1 dispatchers with byte bodies. These two parts would load node:http2 and all of fetch.
// lib/oci/registry/undici.ts is the other half, and its test fails on an upgrade.
const leanUndici = {
  name: "lean-undici",
  setup: ({ onLoad }) =>
    onLoad({ filter: /undici.lib.(dispatcher.client-h2|web.fetch.body)\.js$/ }, () => ({
      contents: "module.exports = {}",
    })),
};

/** For lib/support/build.ts. */
function buildId() {
  const sources = ["lib", "embedded"].flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".test.ts"))
      .map((entry) => join(entry.parentPath, entry.name)),
  );
  const hash = createHash("sha256");
  for (const path of ["package.json", ...sources.sort()]) hash.update(readFileSync(path));
  return hash.digest("hex").slice(0, 16);
}

export const bundleOptions = {
  define: { "globalThis.SKILLOCI_BUILD": JSON.stringify(buildId()) },
  bundle: true,
  platform: "node",
  // jsonc-parser's `main` is a UMD file whose requires esbuild cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  plugins: [leanUndici, embedInBuild],
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};

export function licencesOf(metafile) {
  return bundledPackages(metafile).map(licenceOf).join("\n\n");
}

function bundledPackages(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = inputs.map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  return [...new Set(folders)].filter(Boolean).sort();
}

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  return [`=== ${name} ${version} (${license}) ===`, ...texts].join("\n\n");
}
