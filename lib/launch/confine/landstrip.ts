// The one file that knows landstrip. It holds each call that its policy denies, and asks over a socket what to do.
import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Child, WritableChannel } from "../../support/quick-spawn.ts";
import { markSupervisor } from "../lifetime.ts";
import type { Spawn, StartOptions } from "../spawn.ts";
import { INPUT_FD, KEEPER_FD, keepBackground, underKeeper } from "./background.ts";
import { closeSocket } from "./closed-socket.ts";
import { real } from "./paths.ts";
import type { AccessRequest, Confinement, Rules } from "./sandbox.ts";
import { type Input, makeStandIn, removeStandIn, standInFiller } from "./substitution.ts";

export interface Landstrip {
  readonly program: string;
  /** A folder that no part can write to. */
  readonly folder: string;
}

interface Trap {
  readonly state?: "query" | "info";
  readonly query_id?: string;
  readonly operation?: "read" | "write" | "connect" | "bind";
  readonly syscall?: string;
  readonly path?: string;
  readonly requested_path?: string;
  readonly target?: string;
  readonly process?: { readonly pid: number };
}

const TRAP_FD = 3;
/** bash counts down from this number for `<(...)`, so the policy's file has those numbers: see substitution.ts. */
const POLICY_FD = 63;
const SUBSTITUTIONS = 8;
const DESCRIPTOR = /^\/dev\/fd\/(\d+)$/;

export function startInSandbox<Started extends Child = never>(
  { program, folder }: Landstrip,
  confinement: Confinement,
  [command, args, options]: readonly [string, readonly string[], StartOptions],
  start: Spawn<Started | ChildProcess> = spawn,
): Started | ChildProcess {
  const { stdio = "pipe", input } = options;
  const [stdin, ...outputs] = typeof stdio === "string" ? [stdio, stdio, stdio] : stdio.slice(0, 3);
  // The launcher's own input stays where it is: asked for descriptor 0 under another number, Bun gives a wrong one.
  const isMoved = confinement.outlives && stdin === "pipe";
  const keeper = confinement.outlives ? underKeeper(command, args, isMoved ? INPUT_FD : 0) : undefined;
  const { file: policy, standIn } = unnamedFile(folder);
  const { rules } = confinement;
  writeFileSync(policy, JSON.stringify(policyOf({ ...rules, hidden: [...rules.hidden, standIn] })));
  const flags = ["--policy", `/proc/self/fd/${POLICY_FD}`, "--policy-format", "json", "--trap", String(TRAP_FD)];
  const { env, words } = closeSocket(
    rules.closedSocket,
    dirname(standIn),
    keeper?.words ?? [command, ...args],
    options.env,
  );
  const rest = [
    ...(keeper ? ["--inherit", isMoved ? `${KEEPER_FD},${INPUT_FD}` : `${KEEPER_FD}`] : []),
    "--",
    ...words,
  ];
  const all = [
    isMoved ? policy : stdin,
    ...outputs,
    "pipe",
    keeper ? "pipe" : "ignore",
    isMoved ? "pipe" : "ignore",
    ...Array(POLICY_FD - INPUT_FD - SUBSTITUTIONS).fill("ignore"),
    ...Array(SUBSTITUTIONS).fill(policy),
  ];
  try {
    const child = start(program, ["run", ...flags, ...rest], { ...options, env, stdio: all });
    for (const event of ["exit", "error"]) child.once(event, () => removeStandIn(standIn));
    if (child.pid === undefined) return child;
    markSupervisor(child);
    const known = input === undefined ? undefined : { path: `/proc/${child.pid}/fd/${INPUT_FD}`, text: input };
    answerTraps(child.stdio[TRAP_FD] as WritableChannel, confinement, standIn, child.pid, known);
    if (keeper) keepBackground(child, keeper.mark);
    if (isMoved) Object.defineProperty(child, "stdin", { value: child.stdio.at(INPUT_FD) });
    return child;
  } finally {
    closeSync(policy);
  }
}

function policyOf({ read, hidden, write, sealed, patterns, pinned, network }: Rules): object {
  const isOpen = read.includes("/");
  return {
    filesystem: {
      allowRead: isOpen ? ["/"] : read,
      denyRead: isOpen ? hidden : ["/", ...hidden],
      // landstrip refuses to rename a folder that holds such a path, whether or not the path exists.
      denyReadAlways: pinned
        .filter((path) => !pinned.some((one) => one.startsWith(`${path}/`)))
        .map((path) => join(path, ".skilloci-pinned")),
      allowWrite: write,
      denyWrite: [
        ...sealed.flatMap((path) => (/[*?[\]]/.test(path) ? [literal(path), `${literal(path)}/**`] : path)),
        ...patterns,
      ],
    },
    network:
      network === "open" ? { allowNetwork: true } : { httpProxyPort: network.proxyPort, allowUnixSockets: write },
  };
}

/** A path as a glob that matches only itself. */
export function literal(path: string): string {
  return path.replace(/[*?[]/g, "[$&]");
}

function answerTraps(
  socket: WritableChannel,
  { decide, refused }: Confinement,
  standIn: string,
  pid: number,
  input?: Input,
): void {
  const fill = standInFiller(standIn, pid, input);
  const take = async (trap: Trap): Promise<void> => {
    const { state, query_id, operation, path, requested_path: spelled = "" } = trap;
    const request = path === standIn ? ({ kind: "descriptor", target: spelled } as const) : requestOf(trap);
    const [, number] =
      (path === standIn && operation === "read" && DESCRIPTOR.exec(spelled.replace("/stdin", "/fd/0"))) || [];
    const isAllowed =
      state === "query" &&
      request !== undefined &&
      (number ? await fill(`/proc/${trap.process?.pid}/fd/${number}`) : decide(request));
    if (request && !isAllowed) refused(request);
    if (state === "query") socket.write(`${JSON.stringify({ query_id, action: isAllowed ? "allow" : "deny" })}\n`);
  };
  let rest = Buffer.alloc(0);
  socket.on("error", () => {});
  socket.on("data", (bytes: Buffer) => {
    const all = Buffer.concat([rest, bytes]);
    const end = all.lastIndexOf("\n") + 1;
    rest = all.subarray(end);
    for (const line of all.toString("utf8", 0, end).split("\n").slice(0, -1)) void take(JSON.parse(line) as Trap);
  });
}

function requestOf({
  operation,
  syscall = "",
  path = "",
  requested_path = "",
  target = "",
  process,
}: Trap): AccessRequest | undefined {
  if (operation === "connect" || operation === "bind")
    return { kind: operation === "bind" ? "listen" : operation, target };
  if (!operation) return undefined;
  if (/^\/proc\/\d+\/fd\/|^\/dev\/std(out|err)$/.test(path)) return { kind: "descriptor", target: requested_path };
  // Of the two paths of a rename or a hard link, landstrip tells only the first that it denies.
  const effect = /^(rename|link)/.test(syscall) ? "move" : syscall.startsWith("symlink") ? "link" : undefined;
  return { kind: effect ? "write" : operation, target: path, effect, pid: process?.pid };
}

/** Nothing else can open it, so nothing can change the policy before landstrip reads it. */
function unnamedFile(folder: string): { file: number; standIn: string } {
  const create = (parent: string): { file: number; standIn: string } => {
    const path = join(real(parent), `.policy-${process.pid}-${Math.random().toString(36).slice(2)}`);
    mkdirSync(parent, { recursive: true });
    const file = openSync(path, "wx", 0o600);
    unlinkSync(path);
    return { file, standIn: makeStandIn(path) };
  };
  try {
    return create(folder);
  } catch {
    // The home may be read-only.
    return create(tmpdir());
  }
}
