import { cutoffOf, tooNew } from "./age.ts";
import { type Output, type ToolJob, toolFailure, tryTool } from "./tool.ts";

const ANY_AGE = "9999-01-01T00:00:00Z";
const EXACT = /^([\w.-]+)\s*(?:\[[^\]]*\])?\s*===?\s*[\w.!+-]+\s*(?:;.*)?$/;
const UNDATED = /([\w.]+?)-\d\S* is missing an upload date/g;
/** A private index beside PyPI has a few packages with no date. A mirror may have no date for any. */
const MAX_EXEMPTIONS = 3;

/** Runs uv's resolver on `wanted`, with the age limit on all that those do not name exactly. */
export async function resolveOldEnough(
  args: readonly string[],
  wanted: readonly string[],
  job: ToolJob,
): Promise<string> {
  const run = (...limits: string[]): Promise<Output> => tryTool("uv", [...args, ...limits], job);
  const stdoutOf = ({ exitCode, stdout, stderr }: Output): string => {
    if (exitCode !== 0) throw toolFailure("uv", stderr, job);
    return stdout;
  };
  if (job.minPackageAge === undefined && job.context.env.UV_EXCLUDE_NEWER) return stdoutOf(await run());
  const cutoff = cutoffOf(job);
  if (!cutoff) return stdoutOf(await run());

  const exact = wanted.flatMap((line) => EXACT.exec(line)?.[1] ?? []);
  const undated = new Set<string>();
  const warnOf = (what: string): void =>
    job.context.warn(`uv cannot check the age of ${what}, so ${job.subject} may get a release of today`);
  for (let round = 0; round < MAX_EXEMPTIONS; round++) {
    const limits = [...exact.map((name) => `${name}=${ANY_AGE}`), ...[...undated].map((name) => `${name}=false`)];
    const exemptions = limits.map((limit) => `--exclude-newer-package=${limit}`);
    const output = await run(`--exclude-newer=${cutoff}`, ...exemptions);
    if (output.exitCode === 0) {
      if (undated.size > 0) warnOf([...undated].join(", "));
      return output.stdout;
    }
    // An older uv cannot exempt a package.
    if (/^error: (unexpected argument|invalid value)/m.test(output.stderr)) break;
    const known = undated.size;
    for (const [, name = ""] of output.stderr.matchAll(UNDATED)) undated.add(name);
    if (undated.size > known) continue;
    // Without the limit it shows whether something else is wrong.
    stdoutOf(await run());
    throw tooNew(job, toolFailure("uv", output.stderr, job));
  }
  warnOf("its packages");
  return stdoutOf(await run());
}
