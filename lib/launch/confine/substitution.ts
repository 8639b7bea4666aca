// bash passes the output of `<(...)` as /dev/fd/63, and landstrip looks that path up among its own descriptors.
// So its descriptor 63 leads to a stand-in file, which is filled from the part's pipe while landstrip waits for an answer.
// For a hook, its descriptor 0 leads there too, which serves /dev/stdin.
import {
  closeSync,
  createReadStream,
  openSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { namesIn } from "./paths.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const KEPT_PIPES = 4;
const O_PATH = 0o10000000;

/** `path` is the file that landstrip holds open, and that was unlinked. The kernel then gives it this name. */
export function makeStandIn(path: string): string {
  const standIn = `${path} (deleted)`;
  writeFileSync(standIn, "", { flag: "wx", mode: 0o600 });
  return standIn;
}

export function removeStandIn(standIn: string): void {
  rmSync(standIn, { force: true });
}

/** A hook's standard input is a socket, which cannot be opened again. */
export interface Input {
  readonly path: string;
  readonly text: string;
}

/**
 * Gives a function to call for each open of the stand-in. It says whether the file that landstrip is about to open
 * holds all that came through that pipe. The end of `<(...)` often interrupts the shell, which then opens it again.
 */
export function standInFiller(
  standIn: string,
  landstripPid: number,
  input?: Input,
): (pipePath: string) => Promise<boolean> {
  const drained = new Map<number, Promise<Buffer>>();
  let last = { pipe: -1, filled: Promise.resolve(false), waiting: 0 };
  const fill = async (pipePath: string): Promise<boolean> => {
    const pipe = statSync(pipePath, { throwIfNoEntry: false })?.ino ?? -2;
    const holders = last.waiting > 0 ? 0 : holdersOf(standIn, landstripPid);
    // This open came before the stand-in was replaced, so it has the last one's bytes.
    if (holders === 0) {
      last.waiting--;
      return last.pipe === pipe && last.filled;
    }
    const file = openSync(standIn, "r+");
    renameSync(makeStandIn(`${standIn}.next`), standIn);
    const waiting = holdersOf(`/proc/self/fd/${file}`, landstripPid) - 1;
    const bytes =
      drained.get(pipe) ??
      (input && isSameFile(pipePath, input.path) ? Promise.resolve(Buffer.from(input.text)) : drain(pipePath));
    drained.set(pipe, bytes);
    for (const old of [...drained.keys()].slice(0, -KEPT_PIPES)) drained.delete(old);
    const filled = bytes.then((all) => writeFileSync(file, all)).finally(() => closeSync(file));
    last = { pipe, waiting, filled: filled.then(() => true) };
    return last.filled;
  };
  return (pipePath) => fill(pipePath).catch(() => false);
}

function holdersOf(file: string, pid: number): number {
  const { ino, dev } = statSync(file);
  return namesIn(`/proc/${pid}/fd`)
    .map((name) => statSync(`/proc/${pid}/fd/${name}`, { throwIfNoEntry: false }))
    .filter((stats) => stats?.ino === ino && stats.dev === dev).length;
}

function isSameFile(first: string, second: string): boolean {
  const [one, other] = [statSync(first), statSync(second)];
  return one.ino === other.ino && one.dev === other.dev;
}

async function drain(path: string): Promise<Buffer> {
  // Anything else would be read with the launcher's rights, and a named pipe could keep it waiting.
  const handle = openSync(path, O_PATH);
  const chunks: Buffer[] = [];
  try {
    if (!readlinkSync(`/proc/self/fd/${handle}`).startsWith("pipe:")) throw new Error("It is no pipe");
    const source = createReadStream(`/proc/self/fd/${handle}`);
    for await (const chunk of source) {
      if (source.bytesRead > MAX_BYTES) throw new Error("It is too long");
      chunks.push(chunk);
    }
  } finally {
    closeSync(handle);
  }
  return Buffer.concat(chunks);
}
