import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { execute } from "./programs.ts";
import { scratch } from "./scratch.ts";

const root = resolve(import.meta.dirname, "../..");
const read = (path) => readFileSync(join(root, path), "utf8");

const BINARIES = ["linux", "macos", "windows"].flatMap((system) =>
  ["x64", "arm64"].map((processor) => `skilloci-${system}-${processor}${system === "windows" ? ".exe" : ""}`),
);

/** Runs a step of the release workflow as GitHub's runner would. */
export function runReleaseStep(id, options) {
  const steps = Object.values(parse(read(".github/workflows/release.yml")).jobs).flatMap((job) => job.steps);
  return execute("bash", ["-eo", "pipefail", "-c", steps.find((step) => step.id === id).run], options);
}

/** An unsigned release, as the workflow collects it. Each binary is a script that prints its name and logs that it ran. */
export async function newRelease(ending = "") {
  const standIn = (name) => `#!/bin/sh\necho ${name} >> "$HOME/ran"\necho ${name}\n${ending}`;
  const cwd = scratch({
    ...Object.fromEntries(BINARIES.map((name) => [`build/${name}`, standIn(name)])),
    ...Object.fromEntries(["LICENSE", "scripts/install.sh", "scripts/install.ps1"].map((path) => [path, read(path)])),
    "build/THIRD-PARTY-LICENSES.txt": "",
  });
  const output = join(cwd, "output");
  const { code, stderr } = await runReleaseStep("collect", { cwd, env: { GITHUB_OUTPUT: output } });
  if (code !== 0) throw new Error(stderr);
  return { folder: join(cwd, "release"), sha256: /^sha256=(\w+)$/m.exec(readFileSync(output, "utf8"))[1] };
}
