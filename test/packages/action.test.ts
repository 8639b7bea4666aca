import { cpSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { execute, missing } from "../support/programs.ts";
import { newRelease } from "../support/release.ts";
import { scratch } from "../support/scratch.ts";

const root = resolve(import.meta.dirname, "../..");
const [building, installing] = parse(readFileSync(join(root, "action.yml"), "utf8")).runs.steps;

it("the action's script builds a fresh checkout and puts skilloci on PATH", async () => {
  const [checkout, temp] = [scratch(), scratch()];
  for (const name of ["cmd", "embedded", "lib", "scripts", "package.json", "package-lock.json", "tsconfig.json"]) {
    cpSync(join(root, name), join(checkout, name), { recursive: true });
  }
  const runner = {
    GITHUB_ACTION_PATH: checkout,
    GITHUB_PATH: join(temp, "path"),
    RUNNER_TEMP: temp,
    RUNNER_OS: "Linux",
  };
  const env = { ...process.env, ...runner, SKILLOCI_DIST: undefined };
  const build = await execute("bash", ["-eo", "pipefail", "-c", building.run], { cwd: temp, env });
  expect(build.code, build.stderr).toBe(0);

  const PATH = [readFileSync(runner.GITHUB_PATH, "utf8").trim(), process.env.PATH].join(delimiter);
  const made = await execute("skilloci", ["keygen", "--json"], { env: { PATH, HOME: temp, COSIGN_PASSWORD: "" } });
  expect(JSON.parse(made.stdout)).toMatchObject({ ok: true, signer: expect.stringMatching(/^key /) });
});

it.skipIf(missing("pwsh")).each([
  ["Linux", "skilloci", `skilloci-linux-${process.arch}`],
  ["Windows", "skilloci.exe", "skilloci-windows-x64.exe"],
])("on %s it puts a release's binary on PATH, given the right checksum", async (RUNNER_OS, program, file) => {
  const { folder, sha256 } = await newRelease();
  const temp = scratch();
  const runner = { GITHUB_ACTION_PATH: root, GITHUB_PATH: join(temp, "path"), RUNNER_TEMP: temp, RUNNER_OS };
  const powerShell = { PROCESSOR_ARCHITECTURE: "AMD64", POWERSHELL_TELEMETRY_OPTOUT: "1" };
  const install = (SHA256) =>
    execute("bash", ["-eo", "pipefail", "-c", installing.run], {
      env: { ...runner, ...powerShell, HOME: temp, RELEASE: folder, SHA256 },
    });

  expect([(await install("0".repeat(64))).code, existsSync(runner.GITHUB_PATH)]).toEqual([3, false]);
  expect(await install(sha256)).toMatchObject({ code: 0 });
  const env = { PATH: readFileSync(runner.GITHUB_PATH, "utf8").trim(), HOME: temp };
  expect(await execute(program, ["--version"], { env })).toMatchObject({ stdout: `${file}\n` });
});
