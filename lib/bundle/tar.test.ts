import { execFileSync } from "node:child_process";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { pack } from "tar-stream";
import { expect, it } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { headerFor, paddingFor, TAR_END, TarReader } from "./tar.ts";

const part = fc.string({
  unit: fc.constantFrom("a", "b", "-", " ", "a", "b", "c", "é"),
  minLength: 1,
  maxLength: 120,
  size: "max",
});
const ascii = fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1, maxLength: 110, size: "max" });
const path = fc
  .oneof(...[part, ascii].map((one) => fc.array(one, { minLength: 1, maxLength: 4 })))
  .map((parts) => parts.join("/"));
const files = fc.array(
  fc.record({ path, data: fc.uint8Array({ maxLength: 1100, size: "max" }), executable: fc.boolean() }),
  { maxLength: 4 },
);

const written = (all) =>
  Buffer.concat([
    ...all.flatMap((file) => [headerFor({ ...file, size: file.data.length }), file.data, paddingFor(file.data.length)]),
    TAR_END,
  ]);

async function read(bytes, chunkSize = 700) {
  const chunks = async function* () {
    for (let start = 0; start < bytes.length; start += chunkSize) yield bytes.subarray(start, start + chunkSize);
  };
  const [tar, found] = [new TarReader(chunks()), []];
  for (let header = await tar.next(); header; header = await tar.next())
    found.push([header.name, header.type, [...(await tar.read(header.size))]]);
  return found;
}

it("writes the bytes that tar-stream writes, and reads them back in chunks of any size", () =>
  fc.assert(
    fc.asyncProperty(files, fc.integer({ min: 1, max: 2000 }), async (all, chunkSize) => {
      const theirs = pack();
      for (const { path, data, executable } of all)
        theirs.entry({ name: path, mode: executable ? 0o755 : 0o644, mtime: new Date(0) }, Buffer.from(data));
      theirs.finalize();
      expect(written(all).equals(await buffer(theirs))).toBe(true);
      expect(await read(written(all), chunkSize)).toEqual(all.map(({ path, data }) => [path, "file", [...data]]));
    }),
    { seed: 1, numRuns: 200 },
  ));

it.runIf(process.platform === "linux").each(["gnu", "pax", "ustar"])(
  "reads a long name as GNU tar writes it in the %s format",
  async (format) => {
    const name = `${"a".repeat(80)}/${"b".repeat(80)}`;
    const bytes = execFileSync("tar", ["--create", `--format=${format}`, name], { cwd: scratch({ [name]: "x" }) });
    expect(await read(bytes)).toEqual([[name, "file", [120]]]);
  },
);

it.each([
  ["a changed header", (bytes) => bytes.fill("b", 0, 1), "damaged"],
  ["a cut file", (bytes) => bytes.subarray(0, 513), "middle of a file"],
  ["a file after the end", (bytes) => Buffer.concat([bytes, bytes]), "expands"],
  ["endless padding", (bytes) => Buffer.concat([bytes, Buffer.alloc(100_000)]), "expands"],
])("refuses %s", async (_, damage, message) => {
  await expect(read(damage(written([{ path: "a", data: Buffer.from("text") }])))).rejects.toThrow(message);
});
