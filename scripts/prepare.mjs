// npm runs this after `npm ci`, before `npm pack`, and when it installs from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { env } = process;
const isTemporaryClone = /[\\/]_cacache[\\/]tmp[\\/]git-clone[^\\/]*$/.test(process.cwd());
const isGlobal = env.npm_config_global === "true" || env.npm_config_location === "global";

// For a git URL, npm runs `npm install` in a clone, and then packs the clone. Each step runs this script.
// The first inherits --global, so it installs no dev dependencies, and links the global folder to the clone.
if (isTemporaryClone && isGlobal) {
  if (env._PACOTE_NO_PREPARE_) process.exit(0);
  unlinkGlobalFolder();
}
if (!existsSync("node_modules/esbuild")) installDevDependencies();
await import("./build.mjs");
await import("./types.mjs");

/** npm would unpack the package through the link, into the clone that it then deletes. */
function unlinkGlobalFolder() {
  const folder = join(env.npm_config_global_prefix, process.platform === "win32" ? "" : "lib", "node_modules/skilloci");
  const isLink = lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || realpathSync(folder) !== realpathSync(".")) return;
  unlinkSync(folder);
  mkdirSync(folder);
}

function installDevDependencies() {
  const here = ["--global=false", "--location=project", "--prefix", "."];
  const options = ["--include=dev", "--include=optional", "--ignore-scripts", "--no-audit", "--no-fund"];
  // Standard output is left to npm, where `npm pack` names its tarball.
  execFileSync(process.execPath, [env.npm_execpath, "ci", ...here, ...options], { stdio: ["ignore", 2, 2] });
}
