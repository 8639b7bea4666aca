import * as v from "valibot";
import type { FileEntry } from "../../bundle/model.ts";
import { pathProblem } from "../../bundle/paths.ts";
import type { Json } from "../../support/json.ts";
import { parseJson } from "../../support/validate.ts";
import { COMPONENTS, type Component, SCOPES, type Scope } from "../profile.ts";

/** Releases up to 0.2 install a signed adapter only if it has their own version, so they pass these over. */
export const ADAPTER_VERSION = 3;
export const ADAPTER_FOLDER = `install-${ADAPTER_VERSION}`;
export const ADAPTER_INDEX = `${ADAPTER_FOLDER}/adapter.json`;

/** A bundle in one harness's formats. */
export interface Adapter {
  /** Sorted by path. */
  readonly files: readonly FileEntry[];
  read(path: string): Buffer;
  /** A file of the bundle's content that the index lists under `texts`. */
  text?(path: string): Buffer;
}

interface AdapterItem {
  readonly component: Component;
  /** The command, subagent or server that it belongs to. */
  readonly item?: string;
  /** Default: both. */
  readonly scope?: Scope;
}

const FILE_SLOTS = [
  "commands",
  "agents",
  "command-skills",
  "skill-files",
  "rules",
  "router-plugin",
  "hook-plugin",
  "attached-hooks",
  "block",
  "workflows",
  "output-styles",
  "language-servers",
] as const;

/** `name` is a path inside the slot, and `from` is a file of the adapter. */
export type AdapterFile = AdapterItem & {
  readonly slot: (typeof FILE_SLOTS)[number];
  readonly name: string;
  readonly from: string;
  /** A command that only the user may start. */
  readonly userOnly?: true;
};

/** `name` is the server's, or the harness's name for the event. */
export type AdapterEntry = AdapterItem & {
  readonly slot: "hooks" | "servers";
  readonly name: string;
  readonly value: Json;
};

/** What could not be carried over whole. */
export type AdapterNote = AdapterItem & {
  readonly text: string;
  /** The item is not installed at all. */
  readonly skipped?: true;
};

/** Says what goes into which of a profile's slots, and never where a slot is. */
export interface AdapterIndex {
  readonly files: readonly AdapterFile[];
  readonly entries: readonly AdapterEntry[];
  readonly notes: readonly AdapterNote[];
  /** The files of the inventory that may have to be rewritten. All others are copied unread. */
  readonly texts: ReadonlySet<string>;
  /** The skills whose scripts work only inside the plugin's tree. */
  readonly rooted: readonly string[];
  /** The skills that only the user may start. */
  readonly userOnly: readonly string[];
}

const part = { component: v.picklist(COMPONENTS), item: v.optional(v.string()), scope: v.optional(v.picklist(SCOPES)) };
const name = v.pipe(
  v.string(),
  v.check((path) => pathProblem(path) === undefined && path !== "__proto__", "leaves its slot or is not portable"),
);
const value = v.custom<Json>((input) => typeof input === "object" && input !== null, "expected an object");

const yes = v.optional(v.literal(true));
const names = v.optional(v.array(v.string()), []);

export const indexSchema = v.object({
  files: v.optional(
    v.array(v.object({ ...part, slot: v.picklist(FILE_SLOTS), name, from: v.string(), userOnly: yes })),
    [],
  ),
  entries: v.optional(v.array(v.object({ ...part, slot: v.picklist(["hooks", "servers"]), name, value })), []),
  notes: v.optional(v.array(v.object({ ...part, text: v.string(), skipped: yes })), []),
  texts: names,
  rooted: names,
  userOnly: names,
});

const indexes = new WeakMap<Adapter["files"], AdapterIndex>();

/** The names in it come from a bundle's config, so they are outside data. */
export function readAdapterIndex(adapter: Adapter, harness: string): AdapterIndex {
  const known = indexes.get(adapter.files);
  if (known) return known;
  const what = `The adapter for ${harness}`;
  const origin = { what, code: "bad-artifact", hint: "Ask the publisher to push the bundle again." } as const;
  const parsed = parseJson(indexSchema, adapter.read(ADAPTER_INDEX), origin);
  const index = { ...parsed, texts: new Set(parsed.texts) };
  indexes.set(adapter.files, index);
  return index;
}
