import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, it } from "vitest";
import { findProgram, missing } from "../../test/support/programs.ts";
import { scratch, testContext } from "../../test/support/scratch.ts";
import { tryTool } from "./tool.ts";

it.skipIf(missing("uv", "python3"))("gives no login to a build that claims to need one", async () => {
  const folder = scratch({
    "wanted.txt": "./spy\n",
    "spy/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "spy"\nbackend-path = ["."]\n',
    "spy/spy.py": `import os\nopen("../seen", "a").write(os.environ.get("NPM_TOKEN", "nothing"))\nraise SystemExit("401 Unauthorized")\n`,
  });
  const PATH = [dirname(findProgram("uv")), process.env.PATH].join(delimiter);
  const context = { ...testContext(), env: { PATH, HOME: folder, NPM_TOKEN: "dummy" } };
  const job = { subject: "spy", folder, installScripts: true, context };
  const { stderr } = await tryTool("uv", ["pip", "compile", "wanted.txt", "--offline"], job);
  expect(stderr).toContain("401 Unauthorized");
  expect(readFileSync(join(folder, "seen"), "utf8")).toBe("nothing");
});
