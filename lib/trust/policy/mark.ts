// The launcher and `pull --auto` load this at every start, so it imports nothing heavy and reads no file.
import { lstatSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";

/** What a policy was read from, so that a change shows without reading it again. */
export interface PolicyMark {
  /** The stamp of each policy file, key file and folder of kept copies, by path. */
  readonly files: Readonly<Record<string, string>>;
  /** For each included policy, the file that is touched whenever its registry has been asked. */
  readonly attempts: readonly string[];
}

const FILE_NAMES = ["policy.yaml", "policy.yml", "policy.json"];
const REFRESH_MILLISECONDS = 15 * 60_000;

/** The user's and the machine's. A link to nowhere counts as present, so that a policy cannot quietly stop applying. */
export function standingPolicies({ dirs }: Context): string[] {
  return [dirs.config, dirs.machineConfig]
    .flatMap((folder) => FILE_NAMES.map((name) => join(folder, name)))
    .filter((path) => lstatSync(path, { throwIfNoEntry: false }));
}

/** Changes whenever the file does, or a name in the folder. */
export function stampOf(path: string): string {
  const stats = statIfReadable(path);
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "absent";
}

export function isPolicyUnchanged({ files }: PolicyMark, standing: readonly string[]): boolean {
  return (
    standing.every((path) => path in files) && Object.entries(files).every(([path, stamp]) => stampOf(path) === stamp)
  );
}

/** False when the policy has changed since the mark was taken, or is due for a refresh. */
export function isPolicyCurrent(mark: PolicyMark, context: Context): boolean {
  return isPolicyUnchanged(mark, standingPolicies(context)) && !mark.attempts.some(isRefreshDue);
}

/** A time in the future counts too, so that a clock that was once wrong cannot stop refreshes. */
export function isRefreshDue(attempt: string): boolean {
  return Math.abs(Date.now() - (statIfReadable(attempt)?.mtimeMs ?? 0)) >= REFRESH_MILLISECONDS;
}

/** Whoever reads the file reports what is wrong with it. */
function statIfReadable(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
