import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BundleContents, contentsOf } from "../bundle/summary.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { backUp } from "../install/backup.ts";
import { withSession } from "../session.ts";
import { MANIFEST_FILES } from "../source/manifest.ts";
import { isEmpty, readSource } from "../source/read.ts";
import { starterManifest, starterSkill } from "../source/starter.ts";
import { writeAtomically } from "../support/files.ts";

export interface InitOptions extends CommonOptions {
  /** The source folder, made if it is missing. Default: the working folder. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Replaces an existing skilloci.yaml, after a backup. */
  readonly force?: boolean;
}

export interface InitResult extends BundleContents {
  readonly name: string;
  /** Absolute paths: the manifest, and a first skill if there was nothing to pack. */
  readonly written: readonly string[];
  /** Where the replaced manifest is kept. */
  readonly backup?: string;
}

const FIRST_SKILL = "my-skill";

/** Writes a commented skilloci.yaml from what is in the folder. */
export function init(options: InitOptions = {}): Promise<InitResult> {
  return withSession(options, async ({ context }) => {
    const folder = resolve(context.cwd, options.dir ?? ".");
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
    const source = await readSource(folder, { plugin: options.plugin, ignore: "manifest" }, context);
    const { bundle, root } = source;

    const existing = MANIFEST_FILES.map((name) => join(root, name)).find(existsSync);
    if (existing && !options.force) {
      throw new SkillociError("conflict", `${existing} already exists`, {
        hint: "Edit it, or run `skilloci init --force` to back it up and write a new one.",
      });
    }
    const backup = existing ? { backup: backUp(context, existing, existing).backup } : {};
    const manifest = existing ?? join(root, MANIFEST_FILES[0]);
    writeAtomically(manifest, starterManifest(bundle));

    const written = [manifest];
    const skill = join(root, "skills", FIRST_SKILL, "SKILL.md");
    if (isEmpty(source) && !existsSync(skill)) {
      writeAtomically(skill, starterSkill(FIRST_SKILL));
      written.push(skill);
    }
    return { name: bundle.name, ...contentsOf(bundle), written, ...backup };
  });
}
