// Loading Node's streams takes Bun a fifth of a hook call. A hook needs none, so the binary starts it with Bun's own API.
import { type SpawnOptions, spawn } from "node:child_process";
import { EventEmitter } from "node:events";

/** One of a child's pipes. It emits `data` and `error`. */
export interface Channel extends EventEmitter {
  destroy(): unknown;
}

export interface WritableChannel extends Channel {
  readonly writable: boolean;
  write(text: string): unknown;
  end(text?: string): unknown;
}

/** The part of Node's `ChildProcess` that both runtimes give. It emits `error`, `exit` and `close`. */
export interface Child extends EventEmitter {
  readonly pid?: number;
  readonly stdin: WritableChannel | null;
  readonly stdout: Channel | null;
  readonly stderr: Channel | null;
  /** A pipe after the first three is a socket, which can also be written to. */
  readonly stdio: readonly (Channel | null | undefined)[];
  kill(signal: NodeJS.Signals): unknown;
  unref(): void;
}

type Options = Pick<SpawnOptions, "cwd" | "env" | "stdio" | "detached">;

interface BunSink {
  write(text: string): unknown;
  flush(): unknown;
  end(): unknown;
  unref(): void;
}

interface BunSocket {
  write(bytes: Buffer): number;
  shutdown(): void;
  close(): void;
}

declare const Bun: {
  spawn(options: object): Pick<Child, "pid" | "kill" | "unref"> & {
    readonly stdin: BunSink;
    readonly stdout: ReadableStream<Uint8Array>;
    readonly stderr: ReadableStream<Uint8Array>;
    readonly stdio: readonly number[];
  };
  connect(options: object): Promise<BunSocket>;
};

/** As Node's `spawn`, for a caller that reads all output as it comes. */
export function quickSpawn(command: string, args: readonly string[], options: Options): Child {
  const isQuick = globalThis.SKILLOCI_IS_BINARY && process.platform === "linux";
  return isQuick ? spawnOnBun(command, args, options) : spawn(command, args, options);
}

function spawnOnBun(command: string, args: readonly string[], { cwd, env, detached, stdio = "pipe" }: Options): Child {
  const events = new EventEmitter();
  const kinds: readonly unknown[] = typeof stdio === "string" ? [stdio, stdio, stdio] : stdio;
  let awaited = 1;
  let ending: unknown[] = [];
  const settle = (): unknown => --awaited === 0 && events.emit("close", ...ending);
  let started: ReturnType<typeof Bun.spawn>;
  try {
    started = Bun.spawn({
      ...{ cmd: [command, ...args], cwd, env, detached, lazy: true },
      stdio: kinds.map((kind, fd) => (kind === "pipe" && fd > 2 ? "socket-fd" : descriptorOf(kind))),
      onExit(_: unknown, code: number | null, signal: string | number | null): void {
        ending = signal ? [null, signal] : [code, null];
        // Bun may call this before `spawn` has returned.
        queueMicrotask(() => {
          events.emit("exit", ...ending);
          settle();
        });
      },
    });
  } catch (error) {
    queueMicrotask(() => events.emit("error", error));
    return Object.assign(events, { stdin: null, stdout: null, stderr: null, stdio: [], kill() {}, unref() {} });
  }
  const output = (fd: number, name: "stdout" | "stderr"): Channel | null => {
    if (kinds[fd] !== "pipe") return null;
    awaited++;
    return reading(started[name], settle);
  };
  const stdin = kinds[0] === "pipe" ? writing(started.stdin) : null;
  const [stdout, stderr] = [output(1, "stdout"), output(2, "stderr")];
  const sockets = kinds.slice(3).map((kind, at) => (kind === "pipe" ? socketAt(Number(started.stdio[at + 3])) : null));
  return Object.assign(events, {
    ...{ pid: started.pid, stdin, stdout, stderr, stdio: [stdin, stdout, stderr, ...sockets] },
    kill: (signal: NodeJS.Signals) => started.kill(signal),
    unref: () => started.unref(),
  });
}

/** Another child's socket can be handed on. */
function descriptorOf(kind: unknown): unknown {
  return kind instanceof EventEmitter && "fd" in kind ? kind.fd : kind;
}

function reading(stream: ReadableStream<Uint8Array>, onEnd: () => void): Channel {
  const events = new EventEmitter();
  const reader = stream.getReader();
  const readAll = async (): Promise<void> => {
    for (let next = await reader.read(); !next.done; next = await reader.read())
      events.emit("data", Buffer.from(next.value.buffer, next.value.byteOffset, next.value.length));
  };
  readAll()
    .catch((error: unknown) => events.emit("error", error))
    .finally(onEnd);
  return Object.assign(events, { destroy: () => reader.cancel().catch(() => {}) });
}

function writing(sink: BunSink): WritableChannel {
  // Each of the sink's methods may throw, or give a promise that fails.
  const attempt = (work: () => unknown): void => {
    new Promise((resolve) => resolve(work())).catch((error: unknown) => channel.emit("error", error));
  };
  const channel = Object.assign(new EventEmitter(), {
    writable: true,
    write(text: string): void {
      attempt(() => sink.write(text));
      attempt(() => sink.flush());
    },
    end(text?: string): void {
      if (!channel.writable) return;
      channel.writable = false;
      if (text) attempt(() => sink.write(text));
      attempt(() => sink.end());
    },
    destroy(): void {
      channel.end();
      // Text that nobody reads must not keep this process waiting.
      attempt(() => sink.unref());
    },
  });
  return channel;
}

function socketAt(fd: number): WritableChannel {
  let socket: BunSocket | undefined;
  let unsent = Buffer.alloc(0);
  const send = (text?: string): void => {
    if (text) unsent = Buffer.concat([unsent, Buffer.from(text)]);
    if (socket && unsent.length > 0) unsent = unsent.subarray(Math.max(0, socket.write(unsent)));
    if (unsent.length === 0 && !channel.writable) socket?.shutdown();
  };
  const channel = Object.assign(new EventEmitter(), {
    fd,
    writable: true,
    write: send,
    end(text?: string): void {
      channel.writable = false;
      send(text);
    },
    // Not a shutdown, which would also end it for a child that was handed it.
    destroy: (): unknown => connected.then((opened) => opened?.close()),
  });
  const connected = Bun.connect({
    fd,
    socket: {
      open(opened: BunSocket): void {
        socket = opened;
        send();
      },
      drain: () => send(),
      data: (_: BunSocket, bytes: Buffer) => channel.emit("data", bytes),
      error: (_: BunSocket, error: Error) => channel.emit("error", error),
    },
  }).catch((error: unknown) => void channel.emit("error", error));
  return channel;
}
