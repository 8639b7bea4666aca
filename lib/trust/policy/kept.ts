import { rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../../context.ts";
import { hexOf, sha256 } from "../../support/digest.ts";
import { listIfPresent, readIfPresent, writeAtomically } from "../../support/files.ts";
import { tryJson } from "../../support/validate.ts";
import { countParties, sameSigner, signerSchema } from "../signer.ts";
import { publishedSchema } from "./artifact.ts";
import { stampOf } from "./mark.ts";
import type { Include } from "./policy.ts";
import { signedNameOf } from "./reference.ts";

const copySchema = v.object({ ...publishedSchema.entries, digest: v.string(), signers: v.array(signerSchema) });

/** A published policy, with those whose signatures of it were verified. */
export type VerifiedCopy = v.InferOutput<typeof copySchema>;

export interface KeptCopy extends VerifiedCopy {
  /** When the registry last served it, in milliseconds. */
  readonly checkedAt: number;
}

/**
 * The verified copies of one included policy, in the user's store. Each has a file of its own and the highest serial
 * counts, so two processes that refresh at once cannot put an older one back.
 */
export class KeptPolicy {
  readonly folder: string;
  /** Touched whenever the registry has been asked, whatever came of it. */
  readonly attempt: string;
  /** Of the folder, just before it was last read. */
  stamp = "";
  readonly #include: Include;
  readonly #name: string;

  constructor(include: Include, context: Context) {
    this.#include = include;
    this.#name = signedNameOf(include.publishedAs ?? include.from);
    this.folder = join(context.dirs.store, "policies", sha256(this.#name));
    this.attempt = `${this.folder}.asked`;
  }

  newest(): KeptCopy | undefined {
    this.stamp = stampOf(this.folder);
    return this.#copies()[0]?.copy;
  }

  /** Keeps a copy, or notes that the registry still serves it. */
  keep({ name, serial, expiresAt, policy, digest, signers }: VerifiedCopy): void {
    const file = join(this.folder, `${hexOf(digest)}-${sha256(JSON.stringify(signers)).slice(0, 12)}.json`);
    const bytes = Buffer.from(JSON.stringify({ name, serial, expiresAt, digest, signers, policy }));
    if (!readIfPresent(file)?.equals(bytes)) writeAtomically(file, bytes);
    utimesSync(file, new Date(), new Date());
    for (const older of this.#copies()) if (older.copy.serial < serial) rmSync(older.file, { force: true });
  }

  noteAttempt(): void {
    writeAtomically(this.attempt, "");
  }

  /**
   * Highest serial first. A copy whose signers are no longer trusted is ignored, so that a leaked key cannot block
   * updates with a huge serial.
   */
  #copies(): { file: string; copy: KeptCopy }[] {
    const { signers, threshold = 1 } = this.#include;
    const names = listIfPresent(this.folder).filter((name) => name.endsWith(".json"));
    const copies = names.flatMap((name) => {
      const file = join(this.folder, name);
      const checkedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const copy = tryJson(copySchema, readIfPresent(file) ?? "");
      const named = copy?.signers.filter((signer) => signers.some((one) => sameSigner(one, signer))) ?? [];
      return copy && countParties(named) >= threshold ? [{ file, copy: { ...copy, checkedAt } }] : [];
    });
    return copies.sort((a, b) => b.copy.serial - a.copy.serial);
  }
}
