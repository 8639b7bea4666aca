import fc from "fast-check";
import { expect, test } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { parseManifest } from "../oci/manifest.ts";
import { readBlob } from "../oci/read.ts";
import { codeIdOf, decodeConfig } from "./config.ts";
import { inventoryOf } from "./content.ts";
import { layoutOf } from "./layout.ts";
import { NO_COMPONENTS } from "./model.ts";
import { packBundle } from "./pack.ts";
import { collisions, pathProblem } from "./paths.ts";
import { NO_PINS } from "./pins.ts";
import { splitIntoLayers } from "./split.ts";
import { unpack } from "./unpack.ts";

function bundleOf(files, skills = []) {
  const read = (path) => files.find((file) => file.path === path).content;
  const components = { ...NO_COMPONENTS, skills };
  return { name: "kit", components, pins: NO_PINS, files: inventoryOf(files), read, stream: (path) => [read(path)] };
}

const segment = fc.oneof(
  fc.string({ unit: "grapheme", minLength: 1, maxLength: 8 }),
  fc.constantFrom("a", "__proto__", "x".repeat(120)),
);
const file = fc.record({
  path: fc.array(segment, { minLength: 1, maxLength: 4 }).map((parts) => parts.join("/")),
  content: fc.oneof(
    fc.uint8Array({ maxLength: 1500 }).map(Buffer.from),
    fc.constantFrom(0, 512, 70_000, 1_100_000).map((size) => Buffer.alloc(size, 7)),
  ),
  executable: fc.constantFrom(true, undefined),
});
const tree = fc
  .array(file, { maxLength: 8 })
  .map((files) => files.filter(({ path }) => !pathProblem(path)))
  .filter((files) => collisions(files.map(({ path }) => path)).length === 0);

test("unpacking gives back what was packed, in either shape", async () => {
  const property = fc.asyncProperty(tree, fc.constantFrom("artifact", "image"), async (files, shape) => {
    const bundle = bundleOf(files);
    const packed = await packBundle(bundle, [], shape, scratch());
    const layout = layoutOf(parseManifest(packed.manifest));
    const { config, codeId } = decodeConfig(await readBlob(packed, layout.config, 1e6), layout.shape === "image");
    const seen = [];
    await unpack(packed, layout.content, config.files, async ({ path, executable }, data) => {
      const pieces = [];
      for await (const piece of Buffer.isBuffer(data) ? [data] : data) pieces.push(piece);
      seen.push({ path, executable, content: Buffer.concat(pieces) });
    });
    expect(inventoryOf(seen)).toEqual(bundle.files);
    expect([layout.shape, codeId()]).toEqual([shape, codeIdOf(bundle)]);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a file that changes while it is packed stops the pack", async () => {
  const bundle = { ...bundleOf([{ path: "a", content: Buffer.from("one") }]), stream: () => [Buffer.from("two")] };
  await expect(packBundle(bundle, [], "artifact", scratch())).rejects.toThrow("a changed while it was being packed");
});

test("adding a skill to a large bundle changes one of its 32 layers", () => {
  const layersOf = (count) => {
    const skills = Array.from({ length: count }, (_, index) => ({ name: `s${index}`, path: `skills/s${index}` }));
    const files = skills.flatMap(({ path }) =>
      ["SKILL.md", "z.md"].map((name) => ({ path: `${path}/${name}`, size: 25_000 })),
    );
    files.sort((a, b) => (a.path < b.path ? -1 : 1));
    return splitIntoLayers({ components: { skills }, files }).map((layer) => JSON.stringify(layer));
  };
  const [before, after] = [layersOf(500), layersOf(501)];
  expect([after.length, after.filter((layer) => !before.includes(layer)).length, layersOf(3).length]).toEqual([
    32, 1, 1,
  ]);
});
