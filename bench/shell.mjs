import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";

const root = resolve(import.meta.dirname, "..");
/** The binary is measured in place of the npm package where SKILLOCI_BINARY names it. */
export const BINARY = process.env.SKILLOCI_BINARY && resolve(process.env.SKILLOCI_BINARY);

/** Runs shell lines in `folder`, with a throwaway home and the built CLI on PATH. */
export function shellIn(folder, extra = {}) {
  const env = {
    PATH: [join(folder, "bin"), dirname(process.execPath), join(root, ".tools/conda/bin"), "/usr/bin", "/bin"].join(
      delimiter,
    ),
    HOME: join(folder, "home"),
    COSIGN_PASSWORD: "",
    ...extra,
  };

  /** Gives the time until the end, or until the first output if `request` is sent, the CPU time, and the largest process's peak memory. */
  return async function run(line, { request } = {}) {
    const report = join(folder, "memory.txt");
    const started = performance.now();
    const child = spawn("/usr/bin/time", ["-f", "%M %U %S", "-o", report, "sh", "-ec", line], { cwd: folder, env });
    let output = "";
    let answered;
    child.stderr.on("data", (chunk) => {
      output += chunk;
    });
    child.stdout.on("data", (chunk) => {
      output += chunk;
      answered ??= performance.now();
      child.stdin.end();
    });
    child.stdin.on("error", () => {});
    if (request) child.stdin.write(request);
    else child.stdin.end();
    const [code] = await once(child, "close");
    const ms = (request ? answered : performance.now()) - started;
    if (code !== 0 || Number.isNaN(ms)) throw new Error(`${line}\n${output}`);
    const [kilobytes, user, system] = readFileSync(report, "utf8").split(" ").map(Number);
    return { ms, megabytes: kilobytes / 1024, cpuMs: (user + system) * 1000, output };
  };
}

export function putCliOnPath(folder) {
  for (const name of ["bin", "home"]) mkdirSync(join(folder, name));
  const script = resolve(process.env.SKILLOCI_DIST ?? join(root, "dist"), "skilloci.cjs");
  // A copy, as an install makes one. The file that the compiler has just written starts about 2 ms slower.
  if (BINARY) copyFileSync(BINARY, join(folder, "bin/skilloci"));
  else symlinkSync(script, join(folder, "bin/skilloci"));
}
