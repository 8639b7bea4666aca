// landstrip ends with the program that it started, and whatever is still running can then open no file.
// So a hook runs under a shell, the keeper, which stays for as long as anything that the hook left in the background.
import { existsSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { type Child, quickSpawn } from "../../support/quick-spawn.ts";
import { namesIn } from "./paths.ts";

export const KEEPER_FD = 4;
/** The keeper makes this the standard input, since landstrip's own is taken: see substitution.ts. */
export const INPUT_FD = 5;

// It starts the hook once it gets a line, so a launcher that is killed before it has a watcher leaves nothing.
// It reports the hook's exit code, and ends when the other end of that socket is closed.
// Its own messages are dropped, since it would announce a hook that was killed.
const keeperScript = (inputFd: number): string => `
trap : HUP INT QUIT TERM
read _ <&4 || exit 1
exec <&${inputFd} 5>&2 2>&-
(export "$1"; shift; exec "$@" 2>&5 4>&- 5>&-)
code=$?
exec <&- >&- 5>&-
echo $code >&4
read _ <&4
exit $code`;
// A process shows no variables while it changes program, so one look is not enough.
const HOLDER = `
marked() { grep -qsF "$1" /proc/[0-9]*/environ; }
while marked "$1" || { sleep 0.2; marked "$1"; } || { sleep 0.5; marked "$1"; }; do sleep 2; done`;
const LAST_OUTPUT_MS = 20;
const FEW_PROCESSES = 200;

/** `mark` is a variable that all the hook's processes inherit. */
export function underKeeper(
  command: string,
  args: readonly string[],
  inputFd: number,
): { words: string[]; mark: string } {
  const mark = `SKILLOCI_CONFINED=${process.pid}-${Math.random().toString(36).slice(2)}`;
  return { words: ["/bin/sh", "-c", keeperScript(inputFd), "skilloci-keeper", mark, command, ...args], mark };
}

/** Makes `child` report its end when the hook ends, even if the sandbox has to stay. */
export function keepBackground(child: Child, mark: string): void {
  const socket = child.stdio[KEEPER_FD] as Socket;
  socket.on("error", () => {});
  queueMicrotask(() => socket.write("\n"));
  socket.once("data", (code: Buffer) => {
    if (!isAnyMarked(mark, Number(child.pid))) return void socket.end();
    quickSpawn("/bin/sh", ["-c", HOLDER, "skilloci-holder", mark], {
      stdio: ["ignore", "ignore", "ignore", socket],
      env: { PATH: "/usr/bin:/bin" },
      cwd: "/",
      detached: true,
    })
      .on("error", () => {})
      .unref();
    child.emit("exit", Number(code), null);
    setTimeout(() => child.emit("close", Number(code), null), LAST_OUTPUT_MS);
  });
}

/** Process ids rise, so only the later ones are read, unless they have started again from the bottom. */
function isAnyMarked(mark: string, first: number): boolean {
  const last = Number(read("/proc/loadavg")?.split(" ").at(-1));
  const mayBeMarked = (pid: number): boolean => {
    const variables = read(`/proc/${pid}/environ`);
    return variables === ""
      ? !/^State:\s[ZX]|^Kthread:\s1/m.test(read(`/proc/${pid}/status`) ?? "")
      : Boolean(variables?.includes(mark));
  };
  const isFew = last >= first && last - first <= FEW_PROCESSES;
  const pids = isFew
    ? Array.from({ length: last - first }, (_, index) => first + 1 + index)
    : namesIn("/proc").map(Number);
  return pids.some((pid) => pid > (last >= first ? first : 0) && existsSync(`/proc/${pid}`) && mayBeMarked(pid));
}

function read(file: string): string | undefined {
  try {
    return readFileSync(file, "latin1");
  } catch {
    return undefined;
  }
}
