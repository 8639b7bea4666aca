import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { backUp } from "../../install/backup.ts";
import { compareOutput, type OutputFile, readRecord, writeOutput } from "../../plugin/output.ts";
import { digestOf, hexOf, sha256 } from "../../support/digest.ts";

/** A site while it is being made. Its files wait in scratch space, so that a large one takes little memory. */
export class SiteFiles {
  readonly #scratch: string;
  readonly #files = new Map<string, OutputFile>();

  constructor(scratch: string) {
    this.#scratch = scratch;
  }

  add(path: string, text: string): void {
    writeFileSync(this.stagedAt(path), text);
    this.addStaged(path, digestOf(text));
  }

  stagedAt(path: string): string {
    return join(this.#scratch, sha256(path));
  }

  addStaged(path: string, digest: string): void {
    this.#files.set(path, { sha256: hexOf(digest), read: () => readFileSync(this.stagedAt(path)) });
  }

  /** Replaces and deletes only what an earlier run wrote there and nobody has edited since. */
  writeTo(folder: string, options: { readonly force?: boolean; readonly dryRun?: boolean }, context: Context): void {
    const written = readRecord(folder);
    const changes = compareOutput(folder, this.#files, written);
    const inTheWay = changes.filter(({ state }) => state === "edited" || state === "foreign");
    if (inTheWay.length > 0 && !options.force) {
      throw new SkillociError("conflict", `Files in ${folder} are in the way, so nothing was written`, {
        details: inTheWay.map(({ path, state }) => `${path}: ${state === "edited" ? "edited by hand" : "not ours"}`),
        hint: "Choose another folder with --out. --force backs these files up and replaces them.",
      });
    }
    if (options.dryRun) return;
    for (const { path } of inTheWay) backUp(context, join(folder, path), join(folder, path));
    writeOutput(folder, this.#files, written, changes);
  }
}
