import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

const BLOCK_END = "--- end of block ---";

it.skipIf(missing("docker-registry", "bash"))("the commands of docs/guides/incidents.md run as written", async () => {
  const { host } = await startRegistry();
  const page = readFileSync(new URL("../docs/guides/incidents.md", import.meta.url), "utf8").replaceAll(
    "localhost:5000",
    host,
  );
  const steps = Array.from(page.matchAll(/^```sh\n([^`]*)```\n(?:\n```console\n([^`]*)```)?/gm));
  expect(steps).toHaveLength(page.split("```sh").length - 1);

  const script = ["exec 2>&1\n", ...steps.map(([, commands]) => `${commands}echo '${BLOCK_END}'\n`)].join("");
  const { code, stdout } = await execute("bash", ["-euc", script], { cwd: scratch(), env: newUser().env });
  expect(code, stdout).toBe(0);
  const outputs = stdout.split(BLOCK_END);
  for (const [index, [, , prints = ""]] of steps.entries())
    for (const line of prints.split("\n").filter(Boolean)) expect(outputs[index].split("\n")).toContain(line);
});
