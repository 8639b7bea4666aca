import { spawn } from "node:child_process";
import { networkInterfaces } from "node:os";
import { delimiter, resolve } from "node:path";
import which from "which";

/** PATH, with the programs that .ci/run installs in front. */
export const toolPath = [
  ...["conda", "extra"].map((name) => resolve(import.meta.dirname, `../../.tools/${name}/bin`)),
  process.env.PATH,
].join(delimiter);

export function findProgram(name) {
  return which.sync(name, { path: toolPath, nothrow: true });
}

/** For `describe.skipIf`: a missing program skips visibly, and fails in CI. */
export function missing(...names) {
  // cosign contacts public hosts by default, so it runs only where there is nothing but loopback.
  const isolated = Object.values(networkInterfaces())
    .flat()
    .every(({ internal }) => internal);
  const absent = names.filter((name) => !findProgram(name) || (name === "cosign" && !isolated));
  if (absent.length === 0) return false;
  if (process.env.CI === "true") throw new Error(`CI needs these programs: ${absent.join(", ")}`);
  console.warn(`Skipping tests that need: ${absent.join(", ")}`);
  return true;
}

/** Runs a program with only the given environment, without blocking servers in this process. */
export function execute(command, args, { input = "", env = {}, ...options } = {}) {
  const child = spawn(command, args, { env: { PATH: toolPath, ...env }, ...options });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  const done = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  return Object.assign(done, { child });
}
