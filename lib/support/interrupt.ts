const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const pending = new Set<() => void>();

/** If a signal ends this process during `work`, `cleanUp` runs first. The innermost runs before the others. */
export async function undoIfInterrupted<Result>(cleanUp: () => void, work: () => Promise<Result>): Promise<Result> {
  if (pending.size === 0) for (const signal of SIGNALS) process.on(signal, interrupt);
  pending.add(cleanUp);
  try {
    return await work();
  } finally {
    pending.delete(cleanUp);
    if (pending.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

function interrupt(signal: NodeJS.Signals): void {
  // A program that embeds this library, and handles the signal itself, may mean to go on.
  if (process.listenerCount(signal) > 1) return;
  for (const cleanUp of [...pending].reverse()) {
    try {
      cleanUp();
    } catch {
      // The others still have to run.
    }
  }
  process.off(signal, interrupt);
  process.kill(process.pid, signal);
}
