// A bundle's index in the cache. One file holds, for each segment, its texts and postings, and at its end a table of them.
import { randomUUID } from "node:crypto";
import { closeSync, fstatSync, fsyncSync, mkdirSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Content } from "../bundle/content.ts";
import type { BundleIndex } from "../bundle/model.ts";
import type { Context } from "../context.ts";
import { BUILD_ID } from "../support/build.ts";
import { sha256 } from "../support/digest.ts";
import { move, textOf } from "../support/files.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { proseOf, searchableOf } from "./chunks.ts";
import { type Searchable, type Segment, segmentOf, sumOf } from "./postings.ts";
import { sectionsOf } from "./sections.ts";

/** One section of one file of a skill. */
export interface KeptSection {
  readonly skill: string;
  readonly path: string;
  /** Among the file's sections. */
  readonly position: number;
  /** Where the index holds the file's bytes. */
  readonly offset: number;
}

export interface KeptIndex {
  readonly segments: readonly { readonly segment: Segment; readonly sections: readonly KeptSection[] }[];
  read(offset: number, size: number): Buffer;
}

type FileRow = [skill: string, path: string, sections: number, offset: number];
type SegmentRow = Omit<Segment, "postings"> & { readonly files: readonly FileRow[]; readonly offset: number };

/** Only so much text is indexed in memory at a time. */
const SEGMENT_BYTES = 4 * 1024 * 1024;
const SIZE_BYTES = 4;

export function searchCacheFolder({ dirs }: Context): string {
  return join(dirs.cache, "search");
}

export function indexPath(digest: string, context: Context): string {
  return join(searchCacheFolder(context), sha256(`${digest} ${BUILD_ID}`));
}

export async function writeIndex(path: string, bundle: BundleIndex, content: Content): Promise<void> {
  const skillsOf = new Map<string, string[]>();
  for (const skill of bundle.components.skills)
    for (const file of proseOf(bundle, skill))
      skillsOf.set(file.path, [...(skillsOf.get(file.path) ?? []), skill.name]);

  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const staged = `${path}.${randomUUID()}.tmp`;
  const descriptor = openSync(staged, "wx");
  let end = 0;
  const append = (bytes: Uint8Array): number => {
    writeFileSync(descriptor, bytes);
    end += bytes.length;
    return end - bytes.length;
  };
  const rows: string[] = [];
  let open = { start: 0, files: [] as FileRow[], documents: [] as Searchable[] };
  const closeSegment = (): void => {
    const { postings, ...table } = segmentOf(open.documents);
    const offset = append(new Uint8Array(postings(0, sumOf(table.counts)).buffer));
    rows.push(JSON.stringify({ ...table, files: open.files, offset } satisfies SegmentRow));
    open = { start: end, files: [], documents: [] };
    collectIfGrown();
  };
  try {
    await content(async (file, data) => {
      const skills = skillsOf.get(file.path);
      if (!skills) return;
      const bytes = Buffer.isBuffer(data) ? data : await buffer(data);
      const [offset, sections] = [append(bytes), sectionsOf(textOf(bytes))];
      for (const skill of skills) {
        open.files.push([skill, file.path, sections.length, offset]);
        for (const section of sections) open.documents.push(searchableOf({ ...section, skill, path: file.path }));
      }
      if (end - open.start > SEGMENT_BYTES) closeSegment();
    });
    closeSegment();
    const table = Buffer.from(`[${rows}]`);
    append(table);
    append(new Uint8Array(Uint32Array.of(table.length).buffer));
    fsyncSync(descriptor);
  } catch (error) {
    rmSync(staged, { force: true });
    throw error;
  } finally {
    closeSync(descriptor);
  }
  move(staged, path);
}

/** Undefined if it is missing or damaged. */
export function readIndex(path: string): KeptIndex | undefined {
  const read = (offset: number, size: number): Buffer => {
    const descriptor = openSync(path, "r");
    try {
      const bytes = Buffer.alloc(size);
      readSync(descriptor, bytes, 0, size, offset < 0 ? fstatSync(descriptor).size + offset : offset);
      return bytes;
    } finally {
      closeSync(descriptor);
    }
  };
  const numbers = (offset: number, count: number): Uint32Array => new Uint32Array(read(offset, count * 4).buffer);
  try {
    const [size = 0] = numbers(-SIZE_BYTES, 1);
    const rows = JSON.parse(read(-SIZE_BYTES - size, size).toString()) as SegmentRow[];
    const segments = rows.map(({ files, offset, ...table }) => ({
      segment: { ...table, postings: (start: number, count: number) => numbers(offset + start * 4, count) },
      sections: files.flatMap(([skill, path, length, offset]) =>
        Array.from({ length }, (_, position) => ({ skill, path, position, offset })),
      ),
    }));
    return { segments, read };
  } catch {
    return undefined;
  }
}
