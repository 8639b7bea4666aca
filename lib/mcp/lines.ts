// Lines of JSON-RPC, read so that no other reader can find something else in them.
import { Transform } from "node:stream";

const MAX_LINE_BYTES = 256 * 1024 * 1024;
const NEWLINE = 0x0a;
const decoder = new TextDecoder();

/** `pass` gets each line with its ending, and gives what goes on in its place. A line over the limit is dropped. */
export function eachLine(pass: (line: Buffer) => Buffer | string | undefined, onTooLong: () => void): Transform {
  let pieces: Buffer[] = [];
  let size = 0;
  const add = (piece: Buffer): void => {
    size += piece.length;
    if (size > MAX_LINE_BYTES) pieces = [];
    else pieces.push(piece);
  };
  const finish = (stream: Transform): void => {
    if (size > MAX_LINE_BYTES) onTooLong();
    const passed = pieces.length > 0 && pass(Buffer.concat(pieces));
    if (passed) stream.push(passed);
    [pieces, size] = [[], 0];
  };
  return new Transform({
    transform(chunk: Buffer, _, done) {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        add(chunk.subarray(start, end + 1));
        finish(this);
        start = end + 1;
      }
      if (start < chunk.length) add(chunk.subarray(start));
      done();
    },
    flush(done) {
      finish(this);
      done();
    },
  });
}

/**
 * The line with each of its messages put through `check`, which gives the message itself, another, or none.
 * Throws for a line that is not JSON, but in which a more lenient reader might find a message.
 */
export function checkLine(line: Buffer, check: (message: unknown) => unknown): Buffer | string | undefined {
  if (!line.includes("{")) return line;
  const text = decoder.decode(line);
  const parsed: unknown = JSON.parse(text);
  const messages: unknown[] = [parsed].flat(Infinity);
  const kept = messages.map(check);
  if (kept.every((message, index) => message === messages[index]) && !isAmbiguous(text, parsed)) return line;
  const rest = kept.filter((message) => message !== undefined);
  return rest.length > 0 ? `${JSON.stringify(Array.isArray(parsed) ? rest : rest[0])}\n` : undefined;
}

/** Some readers end a line at a carriage return, and some take the first of two equal keys. */
function isAmbiguous(text: string, parsed: unknown): boolean {
  return text.trim().includes("\r") || keysInText(text) !== keysIn(parsed);
}

function keysInText(json: string): number {
  let [count, isInString] = [0, false];
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === "\\") at++;
    else if (char === '"') isInString = !isInString;
    else if (char === ":" && !isInString) count++;
  }
  return count;
}

function keysIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const items = Object.values(value);
  return items.reduce<number>((count, item) => count + keysIn(item), Array.isArray(value) ? 0 : items.length);
}

/** Whether another key would be taken for one of these by a reader that ignores case, as Go's does, or broken bytes. */
export function hasLookalike(fields: object, keys: readonly string[]): boolean {
  const fold = (key: string): string => key.replaceAll("\uFFFD", "").toUpperCase().toLowerCase();
  return Object.keys(fields).some((key) => !keys.includes(key) && keys.some((known) => fold(known) === fold(key)));
}
