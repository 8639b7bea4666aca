import { appendFileSync, closeSync, createReadStream, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { SkillociError } from "../errors.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { type Content, extract } from "./content.ts";
import type { Bundle, BundleIndex } from "./model.ts";

const MAX_HELD_BYTES = 32 * 1024 * 1024;
const COLLECT_AFTER_BYTES = 2 * 1024 * 1024;

/** Where a file's bytes lie on disk. */
interface Span {
  readonly file: string;
  readonly start: number;
  readonly size: number;
}

/**
 * The bundle with its files readable. What does not fit into memory goes to a new folder.
 * Small files share one file there, since thousands take seconds to create and delete.
 */
export async function loadBundle(index: BundleIndex, content: Content, newFolder: () => string): Promise<Bundle> {
  const places = new Map<string, Buffer | Span>();
  let [room, spilled] = [MAX_HELD_BYTES, 0];
  let folder: string | undefined;
  const inFolder = (name: string): string => {
    folder ??= newFolder();
    return join(folder, name);
  };
  const large: Content = (visit) =>
    content((entry, data) => {
      if (!Buffer.isBuffer(data)) return visit(entry, data);
      if (data.length <= room) {
        room -= data.length;
        places.set(entry.path, data);
      } else {
        const file = inFolder("small");
        appendFileSync(file, data);
        places.set(entry.path, { file, start: spilled, size: data.length });
        spilled += data.length;
      }
      return undefined;
    });
  await extract(large, ({ path, size }) => {
    const file = inFolder(`large-${places.size}`);
    places.set(path, { file, start: 0, size });
    return [file];
  });

  const placeOf = (path: string): Buffer | Span => {
    const place = places.get(path);
    if (!place) throw new SkillociError("unexpected", `${path} is not in the bundle`);
    return place;
  };
  return {
    ...index,
    read(path) {
      const place = placeOf(path);
      return Buffer.isBuffer(place) ? place : readSpan(place);
    },
    stream(path) {
      const place = placeOf(path);
      if (Buffer.isBuffer(place)) return [place];
      return createReadStream(place.file, { start: place.start, end: place.start + place.size - 1 });
    },
  };
}

function readSpan({ file, start, size }: Span): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  const descriptor = openSync(file, "r");
  try {
    if (readSync(descriptor, bytes, 0, size, start) === size) return bytes;
  } finally {
    closeSync(descriptor);
  }
  throw new SkillociError("file-system", `${file} was cut short`, { hint: "Run the command again." });
}

/** For work that reads thousands of files in one turn of the event loop, where no timer frees them. */
export function collecting(bundle: Bundle): Bundle {
  let unchecked = 0;
  const read = (path: string): Buffer => {
    if (unchecked > COLLECT_AFTER_BYTES) {
      collectIfGrown();
      unchecked = 0;
    }
    const bytes = bundle.read(path);
    unchecked += bytes.length;
    return bytes;
  };
  return { ...bundle, read };
}
