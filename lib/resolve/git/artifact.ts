import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { canonicalJson, checkConfig, codeIdOf, configDocument, decodeConfig } from "../../bundle/config.ts";
import { sha256Schema } from "../../bundle/config-schema.ts";
import { contentOf, indexOf } from "../../bundle/content.ts";
import type { Bundle, BundleIndex } from "../../bundle/model.ts";
import { findFile } from "../../bundle/paths.ts";
import { matchAll } from "../../bundle/pins/match.ts";
import type { LockedPins } from "../../bundle/pins.ts";
import { SkillociError } from "../../errors.ts";
import type { Locator } from "../../project/lockfile.ts";
import type { Session } from "../../session.ts";
import { type Records, readRecord, readStoredBlob, recordPath } from "../../store/records.ts";
import { sha256 } from "../../support/digest.ts";
import { compareText } from "../../support/json.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import type { Artifact } from "../artifact.ts";
import type { Snapshot } from "./snapshot.ts";

/**
 * A snapshot, parsed as a bundle. The store keeps it, so that an install is checked offline,
 * and stays good when a later skilloci would read the same files differently.
 */
export interface ParsedSnapshot {
  readonly path?: string;
  readonly plugin?: string;
  /** Shaped like a signed config. */
  readonly config: Buffer;
  /** Files of the bundle that the commit does not hold: repaired ones, and those of its `sources:`. */
  readonly added: readonly Buffer[];
}

const recordSchema = v.object({
  path: v.optional(v.string()),
  plugin: v.optional(v.string()),
  config: sha256Schema,
  added: v.array(sha256Schema),
});

export function parsedSnapshotOf({ locator: { path, plugin }, checkout }: Snapshot, bundle: Bundle): ParsedSnapshot {
  const config = { ...indexOf(bundle), adapters: [] };
  checkConfig(config);
  const fetched = new Set(checkout.entries.flatMap(({ hash, problem }) => (problem ? [] : hash)));
  const added = bundle.files.filter(({ sha256 }) => !fetched.has(sha256)).map((file) => bundle.read(file.path));
  return { path, plugin, config: Buffer.from(canonicalJson(configDocument(config))), added };
}

/** Undefined unless the store has all of it intact. */
export function storedParsedSnapshot({ context }: Session, locator: Locator): ParsedSnapshot | undefined {
  const record = readRecord(recordPath(context, "readings", keyOf(locator)), recordSchema);
  const [config, ...added] = record
    ? [record.config, ...record.added].map((hash) => readStoredBlob(context, hash))
    : [];
  return config && added.every((bytes) => bytes !== undefined) ? { ...record, config, added } : undefined;
}

export function parsedSnapshotRecord(
  { context }: Session,
  locator: Locator,
  { path, plugin, config, added }: ParsedSnapshot,
): Records {
  const record = { path, plugin, config: sha256(config), added: added.map((bytes) => sha256(bytes)) };
  return new Map([[recordPath(context, "readings", keyOf(locator)), Buffer.from(canonicalJson(record))]]);
}

/** `version` is the tag's or the lockfile's. `fetch` is called only if a file is wanted. */
export function artifactOf(
  { digest, serverPins: pins }: Locator,
  parsed: ParsedSnapshot,
  version: string | undefined,
  fetch: () => Promise<Snapshot>,
  source?: Bundle,
): Artifact {
  const { config, codeId } = decodeConfig(parsed.config, false);
  const { adapters, ...read } = config;
  const index = { ...(pins ? withLockedPins(read, pins) : read), version: version ?? read.version };
  const inPlace = async (): Promise<Bundle> => {
    const { folder, entries } = (await fetch()).checkout;
    const fetched = new Map(
      entries.flatMap(({ hash, path, problem }) => (problem ? [] : [[hash, join(folder, path)]])),
    );
    const added = new Map(parsed.added.map((bytes) => [sha256(bytes), bytes]));
    const read = (path: string): Buffer => {
      const hash = findFile(index.files, path)?.sha256 ?? "";
      // It has just been read, and most sources stay in memory.
      if (source && findFile(source.files, path)?.sha256 === hash) return source.read(path);
      const location = fetched.get(hash);
      const bytes = location ? readFileSync(location) : added.get(hash);
      if (bytes) return bytes;
      throw new SkillociError("digest-mismatch", `The store lists ${path}, which the locked commit does not hold`, {
        advice: (command) => `Run ${command("remove", "NAME")} and \`skilloci cache prune\`, then pull it again.`,
      });
    };
    return { ...index, read, stream: (path) => [read(path)] };
  };
  return {
    digest,
    format: "git",
    parseId: `${digest} ${sha256(parsed.config)} ${index.version ?? ""}${pins ? ` ${sha256(canonicalJson(pins))}` : ""}`,
    index,
    adapters,
    metadata: [parsed.config, ...parsed.added],
    content: async (visit) => contentOf(await inPlace())(visit),
    inPlace,
    adapterContent: async () => {},
    codeId: pins ? () => codeIdOf(index) : codeId,
  };
}

/** A lockfile's pins count only for servers whose code the source itself does not fix. */
function withLockedPins(index: BundleIndex, locked: LockedPins): BundleIndex {
  const loose = matchAll(index.components.mcpServers, index.pins).flatMap(({ name, request, code }) =>
    request && !code && Object.hasOwn(locked, name) ? [{ name, code: locked[name] ?? undefined }] : [],
  );
  const own = index.pins.servers.filter(({ name }) => !loose.some((pin) => pin.name === name));
  const servers = [...own, ...loose.filter(({ code }) => code)].sort((a, b) => compareText(a.name, b.name));
  const leftOut = loose.flatMap(({ name, code }) => (code ? [] : name));
  const advice = "could not be pinned; `skilloci update` tries again, and with --allow-unpinned takes it as it is";
  const components = defined({
    ...index.components,
    mcpServers: Object.fromEntries(
      Object.entries(index.components.mcpServers).filter(([name]) => !leftOut.includes(name)),
    ),
    omitted: unlessEmpty([...leftOut.map((name) => `server:${name}: ${advice}`), ...(index.components.omitted ?? [])]),
  });
  return { ...index, components, pins: { ...index.pins, servers } };
}

/** Includes the repository, because a bundle without a manifest takes its name from it. */
function keyOf({ repository, digest }: Locator): string {
  return `${repository} ${digest}`;
}
