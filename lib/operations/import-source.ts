import { randomUUID } from "node:crypto";
import { basename, dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { BUILT_IN_PROFILES, loadProfiles } from "../harness/catalog.ts";
import { findOthers } from "../harness/profiles/installers/index.ts";
import { findHandWritten } from "../import/hand-written.ts";
import { sourceFilesOf } from "../import/write-source.ts";
import { removeIfEmpty } from "../install/journal.ts";
import { withProject } from "../project/project.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { MANIFEST_FILE } from "../source/manifest.ts";
import { listIfPresent, move, removeTree, writeAtomically } from "../support/files.ts";
import { unlessEmpty } from "../support/values.ts";

export interface ImportSourceOptions extends CommonOptions, ScopeOptions {
  /** A new or empty folder. */
  readonly out: string;
  /** Read only these harnesses' files. Default: those of all. */
  readonly harnesses?: readonly string[];
  readonly dryRun?: boolean;
}

export interface ImportSourceResult {
  readonly dryRun: boolean;
  readonly out: string;
  readonly name: string;
  readonly parts: readonly string[];
  readonly files: readonly string[];
  /** The keys of the settings that stand for secrets. No value is copied. */
  readonly settings: readonly string[];
  readonly leftOut: readonly string[];
}

/** Writes hand-written skills, hooks and servers as a source. The originals stay as they are. */
export function importSource(options: ImportSourceOptions): Promise<ImportSourceResult> {
  return withProject({ ...options, dryRun: true }, async (project) => {
    const { context, workspace } = project;
    const { dryRun = false, harnesses } = options;
    const out = resolve(context.cwd, options.out);
    if (listIfPresent(out).length > 0)
      throw new SkillociError("conflict", `${out} is not empty`, { hint: "Name a new folder with --out." });
    const profiles = harnesses?.length ? await loadProfiles(harnesses, context) : BUILT_IN_PROFILES;
    const others = findOthers({ scope: workspace.scope, project: workspace.root, context }).installs;
    const { files, parts, settings, leftOut } = sourceFilesOf(project, findHandWritten(project, profiles, others));
    if (parts.length === 0) {
      throw new SkillociError(
        "invalid-input",
        `No hand-written skill, hook or server in ${workspace.root} can be taken`,
        {
          details: leftOut,
          hint: "Run it in the project that has them, or add --global for those in your home.",
        },
      );
    }
    const name =
      basename(out)
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "-")
        .replace(/^-|-$/g, "") || "mine";
    const declared = [...settings].map(([key, description]) => [key, { description, secret: true, required: true }]);
    const manifest = { name, version: "0.1.0", settings: unlessEmpty(Object.fromEntries(declared)) };
    files.set(MANIFEST_FILE, { bytes: stringify(manifest) });
    if (!dryRun) {
      const staged = join(dirname(out), `.skilloci-${randomUUID().slice(0, 8)}`);
      try {
        for (const [path, { bytes, mode }] of files) writeAtomically(join(staged, path), bytes, mode);
        removeIfEmpty([out]);
        move(staged, out);
      } finally {
        removeTree(staged);
      }
    }
    return { dryRun, out, name, parts, files: [...files.keys()].sort(), settings: [...settings.keys()], leftOut };
  });
}
