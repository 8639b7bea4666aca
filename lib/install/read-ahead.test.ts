import { chmodSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { scratch, writeTree } from "../../test/support/scratch.ts";
import { sha256 } from "../support/digest.ts";
import { Boundary } from "./boundary.ts";
import { readAhead } from "./read-ahead.ts";

const FILES = { "SKILL.md": "main", "scripts/run.sh": "run" };
const wanted = new Map(Object.entries(FILES).map(([name, text]) => [name, { sha256: sha256(text) }]));
const CHANGES = {
  edited: (folder) => writeFileSync(join(folder, "SKILL.md"), "mine"),
  added: (folder) => writeFileSync(join(folder, "scripts/more.sh"), ""),
  missing: (folder) => rmSync(join(folder, "scripts/run.sh")),
  mode: (folder) => chmodSync(join(folder, "scripts/run.sh"), 0o755),
  "linked file": (folder, intact) => {
    rmSync(join(folder, "SKILL.md"));
    symlinkSync(join(intact, "SKILL.md"), join(folder, "SKILL.md"));
  },
  "linked folder": (folder, intact) => {
    rmSync(folder, { recursive: true });
    symlinkSync(intact, folder);
  },
};

it("vouches for a folder inside the boundary, and only if it holds exactly the wanted files", async () => {
  const root = scratch();
  const folders = Array.from({ length: 200 }, (_, index) => join(root, String(index)));
  for (const folder of folders) writeTree(folder, FILES);
  const [intact, ...others] = folders;
  for (const [index, change] of Object.values(CHANGES).entries()) change(others[index], intact);

  const ledger = { owned: [["kit", { folders: new Map(folders.map((folder) => [folder, {}])) }]] };
  expect(readAhead(ledger, new Boundary([scratch()]))).toBeUndefined();
  const ahead = readAhead(ledger, new Boundary([root]));
  // The first folder is the last to be read.
  await vi.waitUntil(() => ahead.held(intact, wanted), { timeout: 60_000 });
  expect(folders.filter((folder) => !ahead.held(folder, wanted))).toEqual(others.slice(0, Object.keys(CHANGES).length));
  expect(ahead.held(intact, new Map([...wanted, ["SKILL.md", { sha256: sha256("next") }]]))).toBe(false);
  ahead.end();
});
