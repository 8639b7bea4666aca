// Builds skilloci as one file that needs no Node, with Bun's runtime from npm.
// Usage: npm run build:binary                      writes build/skilloci, for this machine
//        npm run build:binary -- PLATFORM...|all   writes build/skilloci-PLATFORM
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import crossSpawn from "cross-spawn";
import { build } from "esbuild";
import { bundleOptions, licencesOf } from "./bundle.mjs";
import { fetchSandbox, sandboxLicence, sandboxName } from "./sandbox.mjs";

const BUN_VERSION = "1.5.0";
const PLATFORMS = ["linux", "macos", "windows"].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);
const HOST = `${{ darwin: "macos", win32: "windows" }[process.platform] ?? process.platform}-${process.arch}`;
const COMPILE = ["--compile", "--format=esm", "--splitting"];
// Start-up code runs once, so compiling it is wasted. `tuneEngine` brings the usual policy back for a longer command.
const BYTECODE = ["--bytecode", "--compile-jit-policy=10"];
// A command ends before a JIT has paid off. Bun calls this compiler experimental, so its checks stay in the program,
// and it is used only for the platform whose binary the tests run. It cannot build for another machine.
const MACHINE_CODE = ["--aot", "--aot-harden=proof-checks,bounds-checks"];
const TESTED = "linux-x64";
// By default a Bun program takes variables, and even code to run, from files in the working folder.
const NO_AUTOLOAD = ["dotenv", "bunfig", "tsconfig", "package-json"].map((name) => `--no-compile-autoload-${name}`);

// To import a built-in, Bun loads it and all that any of its exports needs: for node:fs, every kind of stream.
// So each export is looked up at its first use. esbuild keeps a CommonJS module's prototype, where the lookup is.
const lazyBuiltins = {
  name: "lazy-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind, importer }) =>
      kind === "import-statement" && !importer.includes("node_modules") ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = Object.create(new Proxy({}, {
        get: (_, name, exports) => name === "__esModule" ? false
          : Object.defineProperty(exports, name, { value: process.getBuiltinModule("${path}")[name] })[name],
      }));`,
    }));
  },
};

const asked = process.argv.slice(2).flatMap((word) => (word === "all" ? PLATFORMS : word));
const unknown = [HOST, ...asked].find((platform) => !PLATFORMS.includes(platform));
if (unknown) {
  console.error(`There is no build for ${unknown}. Choose from: ${PLATFORMS.join(", ")}, all.`);
  process.exit(2);
}

const outdir = resolve("build");
const chunks = join(outdir, "chunks");
rmSync(chunks, { recursive: true, force: true });
// In chunks, so that a hook does not pay for loading the rest of the program.
const { metafile } = await build({
  ...bundleOptions,
  plugins: [...bundleOptions.plugins, lazyBuiltins],
  entryPoints: ["cmd/main.ts"],
  outdir: chunks,
  splitting: true,
  format: "esm",
  target: "esnext",
  define: { ...bundleOptions.define, "globalThis.SKILLOCI_IS_BINARY": "true" },
});
const runtimeNotice = `=== Bun ${BUN_VERSION} (MIT, with JavaScriptCore under the LGPL) ===\n\nhttps://bun.com/docs/project/license`;
writeFileSync(
  join(outdir, "THIRD-PARTY-LICENSES.txt"),
  `${licencesOf(metafile)}\n\n${runtimeNotice}\n\n${sandboxLicence()}\n`,
);

if (asked.length === 0) compile(HOST, "skilloci");
for (const platform of asked) compile(platform, `skilloci-${platform}`);

function compile(platform, name) {
  const outfile = join(outdir, name + extensionOf(platform));
  const target =
    platform === TESTED && HOST === TESTED
      ? MACHINE_CODE
      : [
          ...BYTECODE,
          `--target=bun-${platform.replace("macos", "darwin")}`,
          `--compile-executable-path=${runtimeOf(platform)}`,
        ];
  // kerberos is an optional part of a proxy library, which we never ask for.
  const options = [...COMPILE, ...NO_AUTOLOAD, "--external=kerberos", ...target];
  execFileSync(
    runtimeOf(HOST),
    ["build", join(chunks, "main.js"), ...carriedFor(platform), ...options, `--outfile=${outfile}`],
    {
      cwd: outdir,
      // It warns of every pattern that is not a constant. A failure shows all that it said.
      stdio: "pipe",
      maxBuffer: Infinity,
    },
  );
  console.log(`Built ${outfile}`);
}

/** Files that go into the binary as they are. */
function carriedFor(platform) {
  const [system, processor] = platform.split("-");
  if (system !== "linux") return [];
  const file = join(chunks, sandboxName(processor));
  copyFileSync(fetchSandbox(processor), file);
  return [file, "--asset-naming=[name].[ext]"];
}

function runtimeOf(platform) {
  const name = `@oven/bun-${platform.replace("macos", "darwin").replace("arm64", "aarch64")}`;
  const folder = resolve(".tools", `bun-${BUN_VERSION}-${platform}`);
  const runtime = join(folder, "node_modules", name, "bin", `bun${extensionOf(platform)}`);
  if (existsSync(runtime)) return runtime;
  mkdirSync(folder, { recursive: true });
  // --force, since npm would refuse another platform's package.
  const options = ["--prefix", folder, "--force", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const { status } = crossSpawn.sync("npm", ["install", `${name}@${BUN_VERSION}`, ...options], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  if (status !== 0) throw new Error(`npm could not install ${name}`);
  return runtime;
}

function extensionOf(platform) {
  return platform.startsWith("windows") ? ".exe" : "";
}
