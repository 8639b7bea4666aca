import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { execute, missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";

const read = (path) => readFileSync(resolve(import.meta.dirname, "..", path), "utf8");

describe.skipIf(missing("actionlint"))("the example workflows", () => {
  it.each(["publish.yml", "verify.yml", "update.yml"])(
    "%s and the action that it uses pass actionlint",
    async (name) => {
      // actionlint reads an action's metadata only when the action is local.
      const workflow = read(`docs/examples/${name}`).replace("uses: OWNER/skilloci@COMMIT", "uses: ./");
      expect(workflow).toContain("uses: ./");
      const cwd = scratch({
        ".git/HEAD": "",
        "action.yml": read("action.yml"),
        [`.github/workflows/${name}`]: workflow,
      });
      expect(await execute("actionlint", [], { cwd })).toMatchObject({ code: 0, stdout: "" });
    },
  );
});
