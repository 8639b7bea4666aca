import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { version } from "undici/package.json";
import { expect, test } from "vitest";

test("undici is the version whose private modules were checked", () => {
  const steps =
    "Check the imports of undici.ts and the modules that scripts/build.mjs empties, run the proxy tests, " +
    "and see whether importing all of undici has become cheap. Then write the new version here.";
  expect(version, steps).toBe("7.30.5");
});

test("only one source file imports them", () => {
  const lib = join(import.meta.dirname, "../..");
  const importers = readdirSync(lib, { recursive: true })
    .filter((path) => /(?<!\.test|\.d)\.ts$/.test(path))
    .filter((path) => readFileSync(join(lib, path), "utf8").includes('"undici/'));
  expect(importers.map((path) => basename(path))).toEqual(["undici.ts"]);
});
