import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import Ajv from "ajv";
import { beforeAll, describe, expect, it } from "vitest";
import { parse } from "yaml";
import { configSchema } from "../lib/bundle/config-schema.ts";
import { pinsFileSchema } from "../lib/bundle/pins.ts";
import { indexSchema } from "../lib/harness/adapter/format.ts";
import { profileSchema } from "../lib/harness/profile-schema.ts";
import { settingsSchema } from "../lib/oci/settings.ts";
import { lockfileSchema } from "../lib/project/lockfile.ts";
import { manifestSchema } from "../lib/source/manifest.ts";
import { policySchema } from "../lib/trust/policy/schema.ts";
import { example, newPublisher } from "./support/cli.ts";

const root = resolve(import.meta.dirname, "..");
const SCHEMAS = [
  ["manifest", "skilloci.yaml", manifestSchema],
  ["lockfile", "skilloci.lock.json", lockfileSchema],
  ["pins", "skilloci.pins.json", pinsFileSchema],
  ["bundle-config", "The config blob of a skilloci bundle", configSchema],
  ["policy", "A skilloci trust policy", policySchema],
  ["settings", "skilloci's config.yaml: registries and mirrors", settingsSchema],
  ["harness", "A skilloci harness profile", profileSchema],
  ["adapter", "The index of a skilloci adapter", indexSchema],
];

describe("schemas/", () => {
  it.each(SCHEMAS)("has %s as its validator gives it (`npm run schemas` rewrites it)", async (name, title, schema) => {
    // A check written as code has no JSON Schema form, so a schema may accept what skilloci refuses.
    const { $schema, ...rest } = toJsonSchema(schema, { errorMode: "ignore" });
    const text = `${JSON.stringify({ $schema, title, ...rest }, null, 2)}\n`;
    await expect(text).toMatchFileSnapshot(`../schemas/${name}.schema.json`);
  });

  it("holds nothing else", () => {
    expect(readdirSync(join(root, "schemas")).sort()).toEqual(SCHEMAS.map(([name]) => `${name}.schema.json`).sort());
  });
});

describe("real files", () => {
  const read = (...path) => parse(readFileSync(resolve(root, ...path), "utf8"), { merge: true });
  const inManual = (page, field) =>
    Array.from(readFileSync(join(root, "docs", page), "utf8").matchAll(/```yaml\n([^`]*)```/g), ([, text]) => text)
      .filter((text) => new RegExp(`^${field}:`, "m").test(text))
      .map((text) => parse(text));
  let files;

  beforeAll(async () => {
    const user = await newPublisher();
    const { digest } = await user.ok(["push", "oci:layout:1.0.0", example]);
    await user.ok(["pull", "oci:layout:1.0.0", "--key", user.publicKey, "--harness", "claude,codex,opencode"]);
    const blob = (name) => read(user.project, "layout/blobs", name.replace(":", "/"));
    const config = blob(blob(digest).config.digest);
    const indexes = config.adapters.filter(({ path }) => /^(claude|codex|opencode)\/.*adapter\.json$/.test(path));
    files = {
      manifest: [read(example, "skilloci.yaml"), ...inManual("reference/source-folder.md", "name")],
      lockfile: [read(user.project, "skilloci.lock.json")],
      pins: [read(example, "skilloci.pins.json")],
      "bundle-config": [config],
      policy: [...inManual("guides/policy.md", "rules"), ...inManual("guides/policy.md", "include")],
      settings: inManual("guides/registries.md", "mirrors"),
      harness: [read("testdata/profiles/acme.yaml")],
      adapter: indexes.map(({ sha256 }) => read(user.env.SKILLOCI_HOME, "store/blobs", sha256)),
    };
  });

  it.each([
    ["manifest", { hooks: [{ on: "never", run: "true" }] }],
    ["lockfile", { bundles: { kit: { repository: "oci:kit", wanted: "1.0.0", digest: "md5:0" } } }],
    ["pins", { servers: [1] }],
    ["bundle-config", { files: [{ path: "a", size: -1 }] }],
    ["policy", { rules: [{ prefix: "ghcr.io/org", signers: "all" }] }],
    ["settings", { registries: { "example.com": { plainHttp: "yes" } } }],
    ["harness", { colour: "blue" }],
    ["adapter", { files: [{ slot: "anywhere" }] }],
  ])("pass the %s schema, and fail it once damaged", (name, damage) => {
    const check = new Ajv({ strictTypes: false, validateFormats: false }).compile(read(`schemas/${name}.schema.json`));
    expect(files[name]).not.toHaveLength(0);
    for (const file of files[name]) {
      expect(check(file), JSON.stringify(check.errors)).toBe(true);
      expect(check({ ...file, ...damage })).toBe(false);
    }
  });
});
