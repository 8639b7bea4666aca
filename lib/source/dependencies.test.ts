import { describe, expect, it } from "vitest";
import { scratch, testContext } from "../../test/support/scratch.ts";
import { readSource } from "./read.ts";

const integrity = "sha512-AAAA";
const read = (locks) => {
  const files = {
    ".mcp.json": { s: { command: "node", args: ["${PLUGIN_ROOT}/server/main.js"] } },
    "server/main.js": {},
    "server/package.json": { dependencies: { "@x/a": "^1" }, devDependencies: { dev: "1" } },
    ...locks,
  };
  const texts = Object.entries(files).map(([path, content]) => [
    path,
    typeof content === "string" ? content : JSON.stringify(content),
  ]);
  return readSource(scratch(Object.fromEntries(texts)), {}, testContext());
};
const a = { version: "1.0.0", integrity, resolved: "https://mirror.example/@x/a/-/a-1.0.0.tgz" };
const b = { version: "2.0.0", integrity };
const pnpm = (version) => ({
  lockfileVersion: "9.0",
  importers: { ".": { dependencies: { "@x/a": { version } }, devDependencies: { dev: { version: "1.0.0" } } } },
  packages: Object.fromEntries(["@x/a@1.0.0", "b@2.0.0", "dev@1.0.0"].map((id) => [id, { resolution: { integrity } }])),
  snapshots: { [`@x/a@${version}`]: { dependencies: { b: "2.0.0" } }, "b@2.0.0": {}, "dev@1.0.0": {} },
});
const yarn = `# yarn lockfile v1

"@x/a@^1", "@x/a@^1.0.0":
  version "1.0.0"
  resolved "${a.resolved}#${"0".repeat(40)}"
  integrity ${integrity}
  dependencies:
    b "2"

b@2:
  version "2.0.0"
  integrity ${integrity}
`;

describe("a source's npm dependencies", () => {
  it.each([
    [
      "package-lock.json",
      {
        packages: {
          "node_modules/@x/a": { ...a, dependencies: { b: "2" } },
          "node_modules/@x/a/node_modules/b": b,
          "node_modules/dev": b,
        },
      },
    ],
    [
      "npm-shrinkwrap.json",
      { lockfileVersion: 1, dependencies: { "@x/a": { ...a, requires: { b: "2" }, dependencies: { b } }, dev: b } },
    ],
    [
      "bun.lock",
      {
        packages: {
          "@x/a": ["@x/a@1.0.0", "", { dependencies: { b: "2" } }, integrity],
          "@x/a/b": ["b@2.0.0", "", {}, integrity],
          dev: ["dev@1.0.0", "", {}, integrity],
        },
      },
    ],
  ])("are read from %s, without those for development or a registry's address", async (name, lock) => {
    const [{ folder, code }] = (await read({ [`server/${name}`]: lock })).bundle.pins.dependencies;
    expect([folder, code.packages]).toEqual([
      "server",
      {
        "node_modules/@x/a": { version: "1.0.0", integrity, dependencies: { b: "*" } },
        "node_modules/@x/a/node_modules/b": b,
      },
    ]);
  });

  it.each([
    ["pnpm-lock.yaml", pnpm("1.0.0(b@2.0.0)")],
    ["yarn.lock", yarn],
  ])("are laid out from %s, which gives no folders", async (name, lock) => {
    const [{ code }] = (await read({ [`server/${name}`]: lock })).bundle.pins.dependencies;
    expect(code.packages).toEqual({
      "node_modules/@x/a": { version: "1.0.0", integrity, dependencies: { b: "*" } },
      "node_modules/b": b,
    });
  });

  it("are for one platform where Yarn's optional package is named after it", async () => {
    const lock = yarn.replace("  dependencies", "  optionalDependencies").replace(/\bb(?=[ @])/g, "b-darwin-arm64");
    const [{ code }] = (await read({ "server/yarn.lock": lock })).bundle.pins.dependencies;
    expect(code.packages["node_modules/b-darwin-arm64"]).toMatchObject({
      optional: true,
      os: ["darwin"],
      cpu: ["arm64"],
    });
  });

  it.each([
    ["package-lock.json", { packages: {} }, "does not lock @x/a"],
    [
      "package-lock.json",
      { packages: { "node_modules/@x/a": { link: true, resolved: "../a" } } },
      "no hash fixes @x/a",
    ],
    ["yarn.lock", "__metadata:\n  version: 8\n", "record no hash"],
    ["pnpm-lock.yaml", pnpm("1.0.0(patch_hash=f)"), "no hash fixes @x/a"],
  ])("are named as missing where %s is %j", async (name, lock, cause) => {
    const { bundle, findings } = await read({ [`server/${name}`]: lock });
    expect([bundle.pins.dependencies, findings]).toMatchObject([
      undefined,
      [{ message: expect.stringContaining(cause) }],
    ]);
  });
});
