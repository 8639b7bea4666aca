import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** A folder of public test files, which are kept beside the project in ../shared/data. */
export function publicData(name) {
  return resolve(import.meta.dirname, "../../../shared/data", name);
}

/** For `skipIf`: a missing folder skips visibly, and fails in CI. */
export function missingData(folder) {
  if (existsSync(folder)) return false;
  if (process.env.CI === "true") throw new Error(`CI needs the public test files in ${folder}`);
  console.warn(`Skipping tests that need: ${folder}`);
  return true;
}
