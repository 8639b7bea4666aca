// Builds dist/: the CLI and the library as lazily loaded chunks, with the licences of what they bundle.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { build, transform } from "esbuild";
import { bundleOptions, licencesOf } from "./bundle.mjs";
import { findSandbox, PROCESSORS, sandboxLicence, sandboxName } from "./sandbox.mjs";

const outdir = resolve(process.env.SKILLOCI_DIST ?? "dist");
const target = "node20.19";

// `skilloci run` starts at every tool call, so it is one small file. What it seldom needs stays in the chunks.
const SELDOM = {
  "revocation-cache": "lib/launch/revocation-cache.ts",
  "managed-entry": "lib/launch/hook/managed.ts",
  "managed-servers": "lib/managed/servers.ts",
  follow: "lib/follow/run.ts",
  "policy-load": "lib/trust/policy/load.ts",
  managed: "lib/launch/hook/managed.ts",
  "earlier-hooks": "lib/launch/hook/earlier-hooks.ts",
  "printed-headers": "lib/launch/server/headers.ts",
  bridge: "lib/mcp/bridge.ts",
  "machine-settings": "lib/settings/machine.ts",
};
const leaveOut = (files) => ({
  name: "leave-out",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\.ts$/ }, ({ path, resolveDir, kind }) => {
      const name = Object.keys(files).find((one) => resolve(files[one]) === resolve(resolveDir, path));
      return name && kind === "dynamic-import" ? { path: `./${name}.cjs`, external: true } : undefined;
    }),
});

const { outputFiles, metafile } = await build({
  ...bundleOptions,
  plugins: [...bundleOptions.plugins, leaveOut({ run: "cmd/run.ts" })],
  entryPoints: { skilloci: "cmd/main.ts", index: "lib/index.ts", ...SELDOM },
  outdir,
  outExtension: { ".js": ".cjs" },
  splitting: true,
  format: "esm",
  target,
  write: false,
});

mkdirSync(outdir, { recursive: true });
for (const name of readdirSync(outdir)) if (/\.(cjs|bin)$/.test(name)) rmSync(join(outdir, name));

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
  ...bundleOptions,
  plugins: [...bundleOptions.plugins, leaveOut(SELDOM)],
  entryPoints: ["cmd/run.ts"],
  outfile: join(outdir, "run.cjs"),
  target,
  supported: { "dynamic-import": false },
});
await build({
  entryPoints: ["cmd/launcher.ts"],
  plugins: bundleOptions.plugins,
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
writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), `${licencesOf(metafile)}\n\n${sandboxLicence()}\n`);
for (const processor of PROCESSORS.filter(findSandbox))
  copyFileSync(findSandbox(processor), join(outdir, sandboxName(processor)));
