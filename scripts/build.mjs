// Builds dist/: the CLI and the library as lazily loaded chunks, with the licences of what they bundle.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, transform } from "esbuild";
import { embedInBuild } from "./embed.mjs";

const outdir = resolve(process.env.SKILLOCI_DIST ?? "dist");
const target = "node20.19";

// We use undici's HTTP/1.1 dispatchers with byte bodies. These two parts would load node:http2 and all of fetch.
// lib/oci/registry/undici.ts is the other half, and its test fails on an upgrade.
const leanUndici = {
  name: "lean-undici",
  setup: ({ onLoad }) =>
    onLoad({ filter: /undici.lib.(dispatcher.client-h2|web.fetch.body)\.js$/ }, () => ({
      contents: "module.exports = {}",
    })),
};

const { outputFiles, metafile } = await build({
  entryPoints: { skilloci: "cmd/main.ts", index: "lib/index.ts" },
  outdir,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  // jsonc-parser's `main` is a UMD file whose requires esbuild cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  plugins: [leanUndici, embedInBuild],
  target,
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  metafile: true,
  write: false,
  logLevel: "warning",
});

mkdirSync(outdir, { recursive: true });
for (const name of readdirSync(outdir)) if (name.endsWith(".cjs")) rmSync(join(outdir, name));

// esbuild splits only ES modules, but CommonJS starts faster in Node, so each chunk is converted.
await Promise.all(
  outputFiles.map(async ({ path, text }) => {
    const { code } = await transform(text, {
      format: "cjs",
      platform: "node",
      target,
      minifyWhitespace: true,
      lineLimit: 500,
      supported: { "dynamic-import": false },
      define: { "import.meta.url": "__filename" },
    });
    writeFileSync(join(outdir, basename(path)), code);
  }),
);
await build({
  entryPoints: ["cmd/launcher.ts"],
  outfile: join(outdir, "launcher.cjs"),
  bundle: true,
  platform: "node",
  // It would bring in the whole CLI.
  external: ["*/follow/run.ts"],
  target,
  minify: true,
  legalComments: "none",
  logLevel: "warning",
});
chmodSync(join(outdir, "skilloci.cjs"), 0o755);
writeFileSync(join(outdir, "index.js"), 'export * from "./index.cjs";\n');
writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), bundledPackages().map(licenceOf).join("\n\n"));

function bundledPackages() {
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
