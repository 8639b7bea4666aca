import { beforeAll, describe, expect, it } from "vitest";
import { packagesOf } from "../lib/bundle/pins/exact.ts";
import { pin } from "../lib/operations/pin.ts";
import { newUser } from "./support/cli.ts";
import { pinsText, sourceWith } from "./support/mcp-bundles.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { missing } from "./support/programs.ts";
import { startPythonIndex } from "./support/python-index.ts";
import { writeTree } from "./support/scratch.ts";

const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000);
const RELEASES = [
  ["1.0.0", hoursAgo(1000)],
  ["1.1.0", hoursAgo(30)],
  ["1.2.0", hoursAgo(2)],
];

async function pinned(env, command, spec, minPackageAge) {
  const dir = sourceWith({});
  const mcpServers = { demo: { command, args: [spec], surface: false } };
  writeTree(dir, { "skilloci.yaml": JSON.stringify({ name: "tools", minPackageAge, mcpServers }) });
  await pin({ env: newUser(env).env, dir });
  return packagesOf(JSON.parse(pinsText(dir)).servers[0].code).join(" ");
}

describe.each(["npx", "uvx"])("pin, for %s,", (command) => {
  describe.skipIf(missing(command === "npx" ? "npm" : "uv"))("leaves the last day's releases alone", () => {
    let registry;
    beforeAll(async () => {
      registry = await (command === "npx" ? startNpmRegistry() : startPythonIndex());
      const publish = (name, version, time, needs = []) =>
        command === "npx"
          ? registry.publish(
              {
                name,
                version,
                bin: { [name]: "cli.js" },
                dependencies: Object.fromEntries(needs.map((one) => [one, "^1"])),
              },
              {},
              { time },
            )
          : registry.publish({ name, version, time, code: "", requires: needs, program: name });
      for (const [version, time] of RELEASES) {
        await publish("demo", version, time, ["leaf"]);
        await publish("leaf", version, time);
      }
      await publish("newborn", "1.0.0", hoursAgo(1));
      await publish("undated", "1.0.0", null, ["leaf"]);
    });

    it.each([
      ["demo", undefined, "demo@1.1.0 leaf@1.1.0"],
      ["demo@1.2.0", undefined, "demo@1.2.0 leaf@1.1.0"],
      ["demo@latest", "7d", "demo@1.0.0 leaf@1.0.0"],
      ["demo", 0, "demo@1.2.0 leaf@1.2.0"],
      ["undated", undefined, "leaf@1.1.0 undated@1.0.0"],
    ])("%s with minPackageAge %s is %s", async (spec, age, expected) => {
      expect(await pinned(registry.env, command, spec, age)).toBe(expected);
    });

    it.runIf(command === "uvx")("but for an exact version that has no date", async () => {
      expect(await pinned(registry.env, command, "undated==1.0.0")).toBe("leaf@1.1.0 undated@1.0.0");
    });

    it("and says so where there is no other", async () => {
      const refusal = { code: "unpinned", hint: expect.stringContaining("minPackageAge") };
      await expect(pinned(registry.env, command, "newborn")).rejects.toMatchObject(refusal);
    });
  });
});
