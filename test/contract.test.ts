import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { COMMANDS, flagsOf } from "../cmd/catalog.ts";
import { FLAGS } from "../cmd/flags.ts";
import { spelling, usage } from "../cmd/help.ts";
import { dist } from "./support/cli.ts";
import { errorCodes } from "./support/code.ts";
import { execute } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

const root = resolve(import.meta.dirname, "..");
const { SkillociError, ...operations } = createRequire(import.meta.url)(join(dist, "index.cjs"));

// Adding to these is fine, with `vitest --update`. Changing or removing a line breaks someone.
describe("the frozen surface", () => {
  it("of the library", async () => {
    const out = scratch();
    const env = { ...process.env, SKILLOCI_DIST: out };
    expect(await execute(process.execPath, ["scripts/types.mjs"], { cwd: root, env })).toMatchObject({ code: 0 });
    // Without comments or file names, so that moving a type changes nothing.
    const declarations = readdirSync(out, { recursive: true })
      .filter((path) => path.endsWith(".d.ts"))
      .map((path) => readFileSync(join(out, path), "utf8").replace(/^ *\/\*\*.*?\*\/\n|import\("[^"]*"\)\./gms, ""))
      .flatMap((text) => text.split(/^(?=[a-z])/m))
      .filter((statement) => !/^(import|export) (type )?\{/.test(statement))
      .map((statement) => statement.replace(/^(export )?(declare )?/, ""));
    const exported = readFileSync(join(out, "types/index.d.ts"), "utf8").match(/(?<=\{ )\w+/g);
    const text = `exports:\n${exported
      .map((name) => `    ${name}\n`)
      .sort()
      .join("")}${declarations.sort().join("")}`;
    await expect(text).toMatchFileSnapshot("contract/library.txt");
  });

  it("of the command line", async () => {
    const flag = (name) => `  ${spelling(name)}${FLAGS[name].list ? "..." : ""}`;
    const commands = [...COMMANDS].flatMap(([name, spec]) => [usage(name, spec), ...flagsOf(spec).map(flag).sort()]);
    const exits = Object.entries(errorCodes()).map(([code, exit]) => `exit ${exit}: ${code}`);
    await expect(`${[...commands, ...exits].join("\n")}\n`).toMatchFileSnapshot("contract/commands.txt");
  });
});

it("the library exports one function for each file of lib/operations, and the error class", () => {
  const names = readdirSync(join(root, "lib/operations"))
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .map((file) => file.slice(0, -".ts".length).replace(/-(.)/g, (_, letter) => letter.toUpperCase()));
  expect(Object.keys(operations).sort()).toEqual(names.sort());
});

it.each(Object.keys(operations))("%s rejects with a SkillociError when the system refuses", async (name) => {
  // Nothing can be read or written below a link to itself.
  const cwd = scratch();
  const loop = join(cwd, "loop");
  symlinkSync(loop, loop, "junction");
  const [place, reference] = [join(loop, "x"), `oci:${join(loop, "x")}:1.0.0`];
  const options = {
    ...{ cwd, env: { HOME: loop, USERPROFILE: loop, SKILLOCI_KEY_PASSWORD: "" }, offline: true },
    ...{ dir: place, project: place, output: place, pluginDir: place, key: place },
    ...{ reference, source: reference, destination: reference, before: reference, after: reference },
    ...{ repository: `oci:${place}`, registry: "127.0.0.1:1", username: "user", password: "password" },
    ...{ name: "kit", query: "kit", harness: "claude", action: "add" },
    ...{ repositories: [`oci:${place}`], out: place, file: place, parts: ["skill:a"], harnesses: [`${place}.yaml`] },
  };
  const error = await operations[name](options).catch((error) => error);
  expect(error).toBeInstanceOf(SkillociError);
  expect(error.code, error.message).not.toBe("unexpected");
});
