import { randomUUID } from "node:crypto";
import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { backUp } from "../install/backup.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { BuildOptions } from "../publish/build.ts";
import { addPackages, type PackagesOptions, type PackagesResult, wantedPlatforms } from "../publish/packages.ts";
import { type PushResult, publishSource } from "../publish/publish-source.ts";
import { withSession } from "../session.ts";
import { move } from "../support/files.ts";
import type { SigningOptions } from "../trust/sign.ts";

/** The archive is signed only if `key` or `keyless` is given. */
export interface PackOptions
  extends CommonOptions,
    BuildOptions,
    PackagesOptions,
    RegistryOptions,
    Omit<SigningOptions, "unsigned"> {
  readonly output: string;
  readonly dryRun?: boolean;
  /** Back up and replace a file that is there. */
  readonly force?: boolean;
}

export interface PackResult extends Omit<PushResult, "repository" | "changed">, PackagesResult {
  readonly file: string;
}

/** Writes a bundle to one OCI archive, which `oci-archive:FILE` then names. */
export function pack(options: PackOptions): Promise<PackResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const platforms = wantedPlatforms(options, context);
    const file = resolve(context.cwd, options.output);
    if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
      throw new SkillociError("invalid-input", `${file} is a folder`, {
        hint: "Give --output a file, such as bundle.tar.",
      });
    }
    if (existsSync(file) && !options.force) {
      throw new SkillociError("conflict", `${file} exists`, {
        hint: "Choose another --output, or add --force to back it up and replace it.",
      });
    }
    // Not made from the given name, where a colon would be read as the start of a tag.
    const staged = join(dirname(file), `.skilloci-${randomUUID()}.tmp`);
    try {
      const unsigned = !options.key && !options.keyless;
      let carried: PackagesResult = {};
      const pushing = { ...options, reference: `oci-archive:${staged}`, unsigned };
      const pushed = await publishSource(session, pushing, async (destination, manifest, bundle) => {
        if (!platforms) return;
        const addition = { bundle, manifest, destination, platforms, kept: [], caFile: options.caFile };
        const { packages, notCarried } = await addPackages(session, addition);
        carried = { packages, notCarried };
      });
      const { repository: _, changed: __, ...result } = pushed;
      if (!options.dryRun && existsSync(file)) backUp(context, file, file);
      if (!options.dryRun) move(staged, file);
      return { file, ...result, ...carried };
    } finally {
      rmSync(staged, { force: true });
    }
  });
}
