import canonicalize from "canonicalize";
import * as v from "valibot";
import { SkillociError } from "../../errors.ts";
import { sha256 } from "../../support/digest.ts";
import { compareText } from "../../support/json.ts";
import { validate } from "../../support/validate.ts";
import { isRecord } from "../../support/values.ts";
import type { SurfaceEntry, SurfaceKind, SurfaceLock, SurfaceSection } from "../pins.ts";
import { toolFields } from "./tool.ts";

// The hashes are SurfacePin's, profile surfacepin-jcs-v2: https://github.com/yellowgram/surfacepin/blob/main/SPEC.md

/** The items as a server lists them. */
export type Listing = Readonly<Record<SurfaceKind, readonly unknown[]>>;

export const SURFACE_KINDS: readonly SurfaceKind[] = ["tools", "resources", "prompts", "instructions"];

const PREFIXES: Readonly<Record<SurfaceKind, string>> = {
  tools: "surfacepin-v1",
  resources: "surfacepin-resources-v1",
  prompts: "surfacepin-prompts-v1",
  instructions: "surfacepin-instructions-v1",
};

const optionalText = v.nullish(v.string(), "");
const named = { name: v.string(), description: optionalText, title: v.nullish(v.string()) };
const anyObject = v.custom<object>(isRecord);
const argument = v.pipe(
  v.object({ ...named, required: v.nullish(v.boolean(), false) }),
  v.transform((fields) => withoutNulls(fields)),
);

const DESCRIPTORS: Readonly<Record<SurfaceKind, v.GenericSchema<unknown, Record<string, unknown>>>> = {
  tools: v.pipe(
    v.looseObject({ ...named, inputSchema: v.nullish(anyObject), outputSchema: v.nullish(anyObject) }),
    v.transform((tool) => toolFields(tool)),
  ),
  resources: v.object({ ...named, uri: v.string(), mimeType: optionalText }),
  prompts: v.object({
    ...named,
    arguments: v.nullish(v.array(argument), []),
  }),
  instructions: v.object({ name: v.string(), text: v.string() }),
};

/** `mask` takes this machine's paths and secrets out of each text before it is hashed. */
export function lockSurface(listing: Listing, mask: (text: string) => string = String): SurfaceLock {
  const section = (kind: SurfaceKind): SurfaceSection =>
    sectionOf(
      kind,
      listing[kind].map((item) => entryOf(kind, item, mask)),
    );
  const sections = {
    tools: section("tools"),
    resources: section("resources"),
    prompts: section("prompts"),
    instructions: section("instructions"),
  };
  const root = hashLines(["surfacepin-v2", ...SURFACE_KINDS.flatMap((kind) => [kind, sections[kind].root])]);
  return { version: 3, algorithm: "sha256", canonicalization: "surfacepin-jcs-v2", root, ...sections };
}

export function idOf(entry: SurfaceEntry): string {
  return entry.uri ?? entry.name ?? "";
}

function entryOf(kind: SurfaceKind, item: unknown, mask: (text: string) => string): SurfaceEntry {
  const descriptor = validate(DESCRIPTORS[kind], item, { what: `One of its ${kind}`, code: "program-failed" });
  const clean = (text: string): string => mask(text).replace(/\p{Cs}/gu, "\uFFFD");
  const canonical = canonicalize(mapText(withoutNulls(descriptor), clean)) ?? "";
  const surface = JSON.parse(canonical) as Record<string, unknown>;
  const id = kind === "resources" ? { uri: String(surface.uri) } : { name: String(surface.name) };
  return { ...id, digest: sha256(canonical), surface };
}

function sectionOf(kind: SurfaceKind, entries: SurfaceEntry[]): SurfaceSection {
  const ids = entries.sort((a, b) => compareText(idOf(a), idOf(b))).map(idOf);
  const repeated = ids.find((id, index) => id === ids[index - 1]);
  if (repeated !== undefined) throw new SkillociError("program-failed", `Two of its ${kind} are named ${repeated}`);
  return { root: hashLines([PREFIXES[kind], ...entries.flatMap((entry) => [idOf(entry), entry.digest])]), entries };
}

function hashLines(lines: readonly string[]): string {
  return sha256(`${lines.join("\n")}\n`);
}

function withoutNulls(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined));
}

function mapText(value: unknown, map: (text: string) => string): unknown {
  if (typeof value === "string") return map(value);
  if (Array.isArray(value)) return value.map((item) => mapText(item, map));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [map(key), mapText(item, map)]));
}
