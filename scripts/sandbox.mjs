// landstrip, the sandbox program. It is shipped unchanged, and run as a program of its own.
// `npm ci` brings this machine's build: `@landstrip/landstrip` only chooses the platform, and `overrides` pins the program.
// Usage: node scripts/sandbox.mjs   fetches the other processor's too, as a release needs
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import crossSpawn from "cross-spawn";

/** skilloci confines only on Linux. */
export const PROCESSORS = ["x64", "arm64"];

const packageOf = (processor) => `@landstrip/landstrip-linux-${processor}`;
const lockedOf = (processor) =>
  JSON.parse(readFileSync("package-lock.json", "utf8")).packages[`node_modules/${packageOf(processor)}`];
const VERSION = JSON.parse(readFileSync("package.json", "utf8")).overrides[packageOf("x64")];
const FETCHED = resolve(".tools", `landstrip-${VERSION}`);

/** As lib/launch/confine/program.ts looks for it. */
export const sandboxName = (processor) => `landstrip-${VERSION}-${processor}.bin`;

export function findSandbox(processor) {
  return [resolve("."), FETCHED]
    .map((folder) => join(folder, "node_modules", packageOf(processor), "bin/landstrip"))
    .find(existsSync);
}

/** Through a lockfile, so that npm checks the hash that ours holds. */
export function fetchSandbox(processor) {
  if (findSandbox(processor)) return findSandbox(processor);
  const dependencies = Object.fromEntries(PROCESSORS.map((one) => [packageOf(one), VERSION]));
  const packages = PROCESSORS.map((one) => [
    `node_modules/${packageOf(one)}`,
    { version: VERSION, integrity: lockedOf(one).integrity },
  ]);
  const lock = { lockfileVersion: 3, packages: { "": { dependencies }, ...Object.fromEntries(packages) } };
  mkdirSync(FETCHED, { recursive: true });
  writeFileSync(join(FETCHED, "package.json"), JSON.stringify({ dependencies }));
  writeFileSync(join(FETCHED, "package-lock.json"), JSON.stringify(lock));
  // --force, since npm would refuse another platform's package.
  const options = ["--prefix", FETCHED, "--force", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  crossSpawn.sync("npm", ["ci", ...options], { stdio: ["ignore", "ignore", "inherit"] });
  if (!findSandbox(processor)) throw new Error(`npm could not install ${packageOf(processor)}`);
  return findSandbox(processor);
}

/** The LGPL is a set of additions to the GPL, so both are given. */
export function sandboxLicence() {
  return [
    `=== landstrip ${VERSION} (LGPL-3.0-or-later) ===`,
    "A separate program, shipped unchanged. Its source: https://github.com/landstrip/landstrip",
    ...["LGPL-3.0", "GPL-3.0"].map((name) => readFileSync(`scripts/licences/${name}.txt`, "utf8").trimEnd()),
  ].join("\n\n");
}

if (process.argv[1] === import.meta.filename) PROCESSORS.forEach(fetchSandbox);
