import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { scratch } from "../../test/support/scratch.ts";
import { FileWriter } from "./file-writer.ts";

describe.each([true, false])("in the background: %s", (inBackground) => {
  // More than the queue holds, so that both threads write.
  const names = Array.from({ length: 400 }, (_, index) => String(index));
  const contentOf = (name) => Buffer.from(name.repeat(5000));

  async function writeAll(folder) {
    const writer = new FileWriter(inBackground);
    try {
      for (const name of names) await writer.create([join(folder, name)], contentOf(name), 0o666);
    } finally {
      await writer.end();
    }
  }

  it("every file is whole at the end", async () => {
    const folder = scratch();
    await writeAll(folder);
    expect(names.filter((name) => !readFileSync(join(folder, name)).equals(contentOf(name)))).toEqual([]);
  });

  it.each(["0", "399"])("a file that is already at %s is kept, and the failure is not lost", async (name) => {
    const folder = scratch();
    writeFileSync(join(folder, name), "mine");
    await expect(writeAll(folder)).rejects.toMatchObject({ code: "EEXIST" });
    expect(readFileSync(join(folder, name), "utf8")).toBe("mine");
    const partial = readdirSync(folder).filter((one) => !readFileSync(join(folder, one)).equals(contentOf(one)));
    expect(partial).toEqual([name]);
  });
});
