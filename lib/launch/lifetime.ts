// Ends a part's processes with the launcher. Native plugins carry this file, so it imports no library.
import { type Child, quickSpawn } from "../support/quick-spawn.ts";

/** A part is started `detached`, so that its process group holds all that it starts. Windows has a job object instead. */
export const OWN_GROUP = process.platform !== "win32";

export interface Lifetime {
  /** Signals the process and all that it started. What is still there two seconds later is killed. */
  end(signal: NodeJS.Signals): void;
  /** What it left in the background may stay. */
  release(): void;
}

// No handler sees SIGKILL, so a shell waits on a pipe that only the launcher holds. A line names a signal to send, an
// empty line lets the processes go, and the pipe's end means that the launcher is gone.
const WATCHER = `
read signal || signal=TERM
[ "$signal" ] || exit 0
family() {
  echo "$1"
  for child in $(cat /proc/"$1"/task/*/children || pgrep -P "$1"); do family "$child"; done
}
all=$(family "$1")
spared=$2
send() {
  sent=1
  for pid in $all; do
    if [ -z "$spared" ] || [ "$1" = KILL ] || [ "$1" = 0 ]; then kill -s "$1" -- "-$pid" && sent=0
    elif [ "$pid" != "$spared" ]; then kill -s "$1" "$pid"; fi
  done
  return $sent
}
send "$signal"
for _ in 1 2 3 4 5 6 7 8 9 10; do send 0 || exit 0; sleep 0.2; done
send KILL`;

const supervisors = new WeakSet<Child>();

/** The part needs this process in order to end cleanly, so it gets no signal but the last. */
export function markSupervisor(child: Child): void {
  supervisors.add(child);
}

/** Unless it is released, the child and all that it started end when this process does, however that happens. */
export function tieToLauncher(child: Child): Lifetime {
  const watcher =
    OWN_GROUP && child.pid !== undefined
      ? quickSpawn(
          "/bin/sh",
          ["-c", WATCHER, "skilloci-watcher", String(child.pid), supervisors.has(child) ? String(child.pid) : ""],
          {
            stdio: ["pipe", "ignore", "ignore"],
            env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
            cwd: "/",
            detached: true,
          },
        )
      : undefined;
  watcher?.on("error", () => {}).unref();
  const pipe = watcher?.pid === undefined ? undefined : watcher.stdin?.on("error", () => {});
  return {
    end(signal) {
      if (!pipe) child.kill(signal);
      else if (pipe.writable) pipe.end(`${signal.slice("SIG".length)}\n`);
    },
    release() {
      if (pipe?.writable) pipe.end("\n");
    },
  };
}
