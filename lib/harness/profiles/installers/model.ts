import type * as v from "valibot";
import type { DesiredEntry } from "../../../install/desired.ts";
import { readJsonc } from "../../../support/documents.ts";
import { readIfPresent } from "../../../support/files.ts";
import type { Json } from "../../../support/json.ts";
import { validate } from "../../../support/validate.ts";
import { formatOf, type Site } from "../../locations.ts";

/** A project, or the user's home. */
export type Where = Omit<Site, "profile">;

/** One thing that another installer put here, as its own records say. */
export interface OtherInstall {
  readonly installer: string;
  readonly name: string;
  readonly kind: "skill" | "skills" | "plugin";
  /** The harness whose own plugin it is. */
  readonly harness?: string;
  readonly source: RecordedSource | NoSource;
  /** The folder that holds a plugin's files. */
  readonly copy?: string;
  /** The folders of skills, or of a plugin, that have to go so that nothing loads twice. */
  readonly paths: readonly string[];
  /** The same for entries in config files, and in the installer's own records. */
  readonly entries: readonly DesiredEntry[];
  /** What the user has to do with the other installer afterwards. */
  readonly advice?: string;
}

export interface RecordedSource {
  /** `owner/repo`, or a URL as git takes it. It may hold a login. */
  readonly url: string;
  readonly ref?: string;
  readonly path?: string;
  readonly plugin?: string;
  readonly commit?: string;
  /** Where no commit was recorded: the hash of the folder's files, or its git tree. */
  readonly folderHash?: string;
}

export interface NoSource {
  /** Why it cannot be locked. */
  readonly reason: string;
}

export function fromFolder(folder: string): NoSource {
  return { reason: `it comes from the folder ${folder}, which \`skilloci link\` installs` };
}

export function keyEntry(file: string, at: readonly string[], value: unknown): DesiredEntry {
  return { file, format: formatOf(file) === "toml" ? "toml" : "json", kind: "key", at, value: value as Json };
}

export function readRecords<Schema extends v.GenericSchema>(
  file: string,
  schema: Schema,
  parse: (bytes: Buffer, file: string) => unknown = readJsonc,
): v.InferOutput<Schema> | undefined {
  const bytes = readIfPresent(file);
  return bytes?.length ? validate(schema, parse(bytes, file), { what: file, hint: "Correct that file." }) : undefined;
}
