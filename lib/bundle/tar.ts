import { LIMITS } from "./limits.ts";
import type { FileEntry } from "./model.ts";

// A layer holds only regular files of known sizes. General tar libraries make a stream for each file, which for
// thousands of small files costs more than the disk does. The format: POSIX ustar, with pax records for long names.

export interface TarHeader {
  readonly name: string;
  readonly type: string;
  readonly size: number;
}

const BLOCK = 512;
const ZEROS = Buffer.alloc(2 * BLOCK);
const TYPES = ["file", "link", "symlink", "character-device", "block-device", "directory", "fifo"];
const MAX_EXTENSION_BYTES = 4 * LIMITS.pathBytes;
/** The end marker, and the padding of tools that write whole records. */
const MAX_END_BYTES = 64 * 1024;

export const TAR_END = ZEROS;

export function paddingFor(size: number): Buffer {
  return ZEROS.subarray(0, -size & (BLOCK - 1));
}

/** With no clock, owner or umask in it. */
export function headerFor({ path, size, executable }: FileEntry): Buffer {
  const mode = executable ? 0o755 : 0o644;
  const cut = path.length > 100 ? path.indexOf("/", path.length - 101) : -1;
  const fits = /^[ -~]*$/.test(path) && (path.length <= 100 || (cut > 0 && cut <= 155));
  if (fits) return block(path.slice(cut + 1), path.slice(0, Math.max(cut, 0)), mode, size, "0");
  // A record begins with its own length, those digits included.
  const rest = Buffer.byteLength(` path=${path}\n`);
  const record = Buffer.from(`${rest + String(rest + String(rest).length).length} path=${path}\n`);
  const stand = (length: number, type: string): Buffer => block("PaxHeader", "", mode, length, type);
  return Buffer.concat([stand(record.length, "x"), record, paddingFor(record.length), stand(size, "0")]);
}

function block(name: string, prefix: string, mode: number, size: number, type: string): Buffer {
  const octal = (value: number, digits: number): string => `${value.toString(8).padStart(digits, "0")} `;
  const bytes = Buffer.alloc(BLOCK);
  bytes.write(name, 0, "latin1");
  bytes.write(`${octal(mode, 6)}\0${octal(0, 6)}\0${octal(0, 6)}\0${octal(size, 11)}${octal(0, 11)}`, 100, "latin1");
  bytes.write(type, 156, "latin1");
  bytes.write("ustar\u000000", 257, "latin1");
  bytes.write(`${octal(0, 6)}\0${octal(0, 6)}\0${prefix}`, 329, "latin1");
  bytes.write(octal(checksumOf(bytes), 6), 148, "latin1");
  return bytes;
}

/** The checksum field itself counts as spaces in the sum. */
function checksumOf(header: Buffer): number {
  let sum = 0;
  for (let index = 0; index < BLOCK; index++) sum += index >= 148 && index < 156 ? 32 : (header[index] as number);
  return sum;
}

/** Reads no more than it is asked for, so nothing can expand far past what the inventory admits. */
export class TarReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #chunk: Buffer = Buffer.alloc(0);
  #offset = 0;
  #padding = 0;

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Undefined at the end. The content of the entry before must have been read. */
  async next(longName?: string): Promise<TarHeader | undefined> {
    if (this.#padding > 0) await this.read(this.#padding);
    if (!(await this.#fill())) return undefined;
    const bytes = await this.read(BLOCK);
    if (bytes[0] === 0) return this.#end(bytes);
    const text = (start: number, length: number): string => {
      const end = bytes.indexOf(0, start);
      return bytes.toString("utf8", start, end < 0 ? start + length : Math.min(end, start + length));
    };
    const [size, flag] = [Number.parseInt(text(124, 12), 8), text(156, 1)];
    if (Number.parseInt(text(148, 8), 8) !== checksumOf(bytes) || !(size >= 0)) throw new Error("a header is damaged");
    this.#padding = -size & (BLOCK - 1);

    if ((flag === "x" || flag === "L") && longName === undefined && size <= MAX_EXTENSION_BYTES) {
      const extension = (await this.read(size)).toString();
      return this.next(flag === "L" ? extension.replace(/\0+$/, "") : (/^\d+ path=(.*)$/m.exec(extension)?.[1] ?? ""));
    }
    const prefix = text(257, 6) === "ustar" && text(345, 155);
    const name = longName || (prefix ? `${prefix}/${text(0, 100)}` : text(0, 100));
    return { name, size, type: TYPES[Number(flag)] ?? "special file" };
  }

  async read(size: number): Promise<Buffer> {
    if (this.#offset + size <= this.#chunk.length) return this.#take(size);
    const pieces: Buffer[] = [];
    for await (const piece of this.pieces(size)) pieces.push(piece);
    return Buffer.concat(pieces, size);
  }

  async *pieces(size: number): AsyncGenerator<Buffer> {
    for (let left = size; left > 0; ) {
      if (!(await this.#fill())) throw new Error("it ends in the middle of a file");
      const piece = this.#take(left);
      left -= piece.length;
      yield piece;
    }
  }

  /** Reading on to the very end also lets the layer's digest be checked. */
  async #end(marker: Buffer): Promise<undefined> {
    for (let [rest, seen] = [marker, 0]; ; rest = this.#take(this.#chunk.length)) {
      seen += rest.length;
      if (seen > MAX_END_BYTES || rest.some(Boolean)) throw new Error("it expands past its declared size");
      if (!(await this.#fill())) return undefined;
    }
  }

  #take(most: number): Buffer {
    const piece = this.#chunk.subarray(this.#offset, this.#offset + most);
    this.#offset += piece.length;
    return piece;
  }

  async #fill(): Promise<boolean> {
    while (this.#offset === this.#chunk.length) {
      const { done, value } = await this.#chunks.next();
      if (done) return false;
      [this.#chunk, this.#offset] = [value, 0];
    }
    return true;
  }
}
