import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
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

// What the manual shows, and no more. Adding a line is fine. Changing or removing one breaks someone.
describe("the documented surface", () => {
  // Each line is a type, and the fields of it that the manual names.
  const documented = readFileSync(join(root, "test/contract/library.txt"), "utf8")
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(/:? |:$/).filter(Boolean));

  it("of the library: its functions", () => {
    const manual = readFileSync(join(root, "docs/reference/library.md"), "utf8");
    const table = manual.slice(manual.indexOf("## Operations")).split(/\r?\n\r?\n/)[1];
    expect(table.match(/(?<=`)\w+(?=`)/g).sort()).toEqual(Object.keys(operations).sort());
  });

  it("of the library: its types, options and result fields", async () => {
    const out = scratch();
    const env = { ...process.env, SKILLOCI_DIST: out };
    expect(await execute(process.execPath, ["scripts/types.mjs"], { cwd: root, env })).toMatchObject({ code: 0 });
    const uses = documented.flatMap(([type, ...fields]) => [
      `skilloci.${type}`,
      ...fields.map((field) => `skilloci.${type}["${field}"]`),
    ]);
    const program = [
      'import type * as skilloci from "./types/index.js";',
      `export type Uses = [${uses.join(",\n")}];`,
      "// @ts-expect-error The control: a field that is not there fails.",
      'export type Absent = skilloci.PullOptions["absent"];',
    ];
    writeFileSync(join(out, "program.ts"), program.join("\n"));
    const tsc = [join(root, "node_modules/typescript/bin/tsc"), "--noEmit", "--strict", "--module", "nodenext"];
    expect(await execute(process.execPath, [...tsc, "program.ts"], { cwd: out })).toMatchObject({
      code: 0,
      stdout: "",
    });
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
