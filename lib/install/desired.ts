import type { Json, JsonObject } from "../support/json.ts";

/** What one bundle should have on disk. Every `path` and `file` here is absolute. */
export interface Desired {
  readonly folders: readonly DesiredFolder[];
  readonly files: readonly DesiredFile[];
  readonly entries: readonly DesiredEntry[];
}

/** Known by its hash, so that comparing needs no content. */
export interface FileContent {
  readonly size: number;
  readonly sha256: string;
  readonly executable?: true;
  /** A path of the bundle's inventory, or the bytes themselves. */
  readonly from: string | Buffer;
}

/** A folder that we own whole and replace in one step: a skill. */
export interface DesiredFolder {
  readonly path: string;
  /** By path inside the folder, with `/`. */
  readonly files: ReadonlyMap<string, FileContent>;
  /** Makes it a link to a working tree instead of a copy. */
  readonly linkTo?: string;
  /** The folder of the inventory that it copies. Default: the top. */
  readonly source?: string;
  /** For a command that is delivered as a skill, that command's file in the inventory. */
  readonly sourceFile?: string;
}

/** A file of ours in a folder that we share. */
export interface DesiredFile extends FileContent {
  readonly path: string;
  /** The command's or subagent's file in the inventory that it is made from. */
  readonly sourceFile?: string;
}

/** Our part of a file that is the user's. */
export type DesiredEntry = ConfigEntry & { readonly file: string };

export type ConfigEntry = DataEntry | BlockEntry;

export interface DataEntry {
  readonly format: "json" | "toml";
  /** `key`: we own the value at `at`. `item`: `at` is a list, and we own the item that equals `value`. */
  readonly kind: "key" | "item";
  readonly at: readonly string[];
  readonly value: Json;
  /** Fields that the file needs beside our entry. Added where missing; never compared. */
  readonly needs?: JsonObject;
  /** Keys of `value` that the harness drops when it rewrites the file. */
  readonly mayLose?: readonly string[];
}

/** Text between two marker comments. */
export interface BlockEntry {
  readonly format: "markdown" | "gitattributes" | "gitignore" | "shell";
  readonly id: string;
  readonly text: string;
}
