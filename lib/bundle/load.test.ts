import { readdirSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect, it } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { loadBundle } from "./load.ts";

it("gives every file's own bytes, whether it is held, shares a file on disk or has its own", async () => {
  const sizes = [...Array(35).fill(1_000_000), 3_000_000, 999_999, 0, 2_000_000, 900_000];
  const files = sizes.map((size, index) => ({ path: `f${index}`, size, bytes: Buffer.alloc(size, `${index},`) }));
  const pieces = async function* (bytes) {
    yield bytes;
  };
  const content = async (visit) => {
    for (const file of files) await visit(file, file.size > 1_000_000 ? pieces(file.bytes) : file.bytes);
  };
  const folder = scratch();
  const bundle = await loadBundle({ files }, content, () => folder);
  expect(readdirSync(folder)).toHaveLength(3);
  for (const { path, bytes } of files) {
    expect(bundle.read(path).equals(bytes), path).toBe(true);
    expect((await buffer(bundle.stream(path))).equals(bytes), path).toBe(true);
  }
});
