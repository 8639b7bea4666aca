import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Bundle } from "../bundle/model.ts";
import { findFile } from "../bundle/paths.ts";
import { originOf } from "../bundle/references.ts";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { type Backup, backUp } from "../install/backup.ts";
import {
  compareOutput,
  extraFiles,
  type GeneratedChange,
  type GeneratedHashes,
  type OutputFile,
  readRecord,
  writeOutput,
} from "../plugin/output.ts";
import { type PackagingReport, POSSIBLY_AUTHORED, type SideBySide, sideBySide } from "../plugin/side-by-side.ts";
import { readComposed } from "../resolve/compose.ts";
import { withSession } from "../session.ts";
import { lintForLocalUse, requireClean } from "../source/lint.ts";
import type { Source } from "../source/read.ts";
import { sha256 } from "../support/digest.ts";
import { readJsonc } from "../support/documents.ts";
import { realPathOf } from "../support/files.ts";
import { isRecord } from "../support/values.ts";

export interface GenerateOptions extends CommonOptions {
  /** The source folder. Default: the working folder. */
  readonly dir?: string;
  /** One plugin of a marketplace. */
  readonly plugin?: string;
  /** Writes the content and the packagings into this folder. Default: only the packagings, into the source. */
  readonly out?: string;
  /** Writes nothing, and only reports the changes. */
  readonly check?: boolean;
  /** Backs up and replaces files that were edited or were never generated. */
  readonly force?: boolean;
}

export interface GenerateResult {
  readonly name: string;
  /** The one version of every packaging. */
  readonly version: string;
  /** Absolute. */
  readonly folder: string;
  readonly packagings: readonly PackagingReport[];
  /** Every generated file, relative to `folder`. */
  readonly files: readonly string[];
  /** How the folder differed. Without `check`, each was put right, except an `other-version`. */
  readonly changes: readonly GeneratedChange[];
  /** What `force` replaced. */
  readonly backups: readonly Backup[];
}

/** Writes each harness's native packaging from the one source. With `check`, differences are returned, not thrown. */
export function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const source = await readComposed(session, resolve(context.cwd, options.dir ?? "."), { plugin: options.plugin });
    requireClean(lintForLocalUse(source), context);
    const { bundle, root } = source;
    const folder = options.out === undefined ? root : realPathOf(resolve(context.cwd, options.out));
    const inPlace = folder === root;

    const written = readRecord(folder);
    const kept = inPlace ? authoredFiles(source, written) : [];
    const layout = sideBySide(bundle, inPlace, kept);
    const wanted = outputOf(bundle, layout, inPlace);
    const changes = compareOutput(folder, wanted, written);
    const { version, packagings } = layout;
    const result = { name: bundle.name, version, folder, packagings, files: [...wanted.keys()].sort(), backups: [] };
    const versions = otherVersions(source, packagings);
    if (options.check) {
      const isKnown = (path: string): boolean => wanted.has(path) || written.has(path) || kept.includes(path);
      return {
        ...result,
        changes: [...changes, ...extraFiles(folder, inPlace ? layout.folders : ["."], isKnown), ...versions],
      };
    }

    const inTheWay = changes.filter(({ state }) => state === "edited" || state === "foreign");
    if (inTheWay.length > 0 && !options.force) throw conflict(folder, inTheWay);
    const backups = inTheWay.map(({ path }) => backUp(context, join(folder, path), join(folder, path)));
    writeOutput(folder, wanted, written, changes);
    return { ...result, changes: [...changes, ...versions], backups };
  });
}

/** What the source was read from is input, even where a packaging has a file of the same name. */
function authoredFiles({ root, findings, bundle }: Source, written: GeneratedHashes): string[] {
  const unread = findings.filter(({ rule }) => rule === "unread-manifest").map(({ file }) => file);
  const inToml = bundle.components.commands
    .filter(({ path }) => !existsSync(join(root, path)))
    .map(({ path }) => path.replace(/md$/, "toml"));
  return [...POSSIBLY_AUTHORED, ...inToml].filter(
    (path) => existsSync(join(root, path)) && !written.has(path) && !unread.includes(path),
  );
}

function outputOf(bundle: Bundle, { files, copies }: SideBySide, inPlace: boolean): Map<string, OutputFile> {
  const output = new Map<string, OutputFile>();
  // What comes from the bundle's sources is not in the working tree.
  const content = bundle.files
    .filter(({ path }) => !inPlace || originOf(bundle, path) !== undefined)
    .map(({ path }) => [path, path] as const);
  for (const [path, from] of [...content, ...copies]) {
    const entry = findFile(bundle.files, from);
    if (entry) output.set(path, { ...entry, read: () => bundle.read(from) });
  }
  for (const { path, content } of files) output.set(path, { sha256: sha256(content), read: () => content });
  return output;
}

function otherVersions({ root, bundle }: Source, packagings: readonly PackagingReport[]): GeneratedChange[] {
  const authored = new Set(packagings.filter(({ authored }) => authored).map(({ manifest }) => manifest));
  return [...authored].flatMap((path) => {
    const manifest = readJsonc(readFileSync(join(root, path)), path);
    const differs = isRecord(manifest) && typeof manifest.version === "string" && manifest.version !== bundle.version;
    return differs ? [{ path, state: "other-version" }] : [];
  });
}

function conflict(folder: string, changes: readonly GeneratedChange[]): SkillociError {
  return new SkillociError("conflict", `Files in ${folder} are in the way, so nothing was written`, {
    details: changes.map(({ path, state }) => `${path}: ${state === "edited" ? "edited by hand" : "not generated"}`),
    hint: "Make the change in the source instead. --force backs these files up and replaces them.",
  });
}
