import type { Context } from "../context.ts";
import { capture } from "../pins/tool.ts";
import type { Source } from "../source/read.ts";
import { publicUrl } from "../support/public-url.ts";

/** Where a source stands in its git repository. */
export interface GitState {
  /** Absent before the first commit. */
  readonly commit?: string;
  /** False when the bundle may hold something that the commit does not. */
  readonly clean: boolean;
  /** The remote's address, without credentials. */
  readonly repository?: string;
  /** The source's folder in the repository. Absent at its top. */
  readonly path?: string;
}

/** Undefined outside a repository, and without git. */
export async function readGitState({ root, bundle }: Source, context: Context): Promise<GitState | undefined> {
  const git = async (...args: string[]): Promise<string | undefined> => {
    const output = await capture("git", ["--no-optional-locks", "-c", "core.fsmonitor=false", ...args], root, context);
    return output?.exitCode === 0 ? output.stdout.replace(/\n$/, "") : undefined;
  };
  const prefix = await git("rev-parse", "--show-prefix");
  if (prefix === undefined) return undefined;
  const [commit, changes, ignored, flagged, remotes = ""] = await Promise.all([
    git("rev-parse", "--verify", "HEAD"),
    git("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"),
    git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"),
    git("ls-files", "-z", "-v"),
    git("remote"),
  ]);
  // `status` is silent about a file that git ignores, or was told to take for unchanged, though it may be packed.
  const unwatched = [
    ...(ignored ?? "").split("\0"),
    ...(flagged ?? "").split("\0").flatMap((line) => (/^[a-zS] /.test(line) ? [line.slice(2)] : [])),
  ];
  const paths = [...bundle.files.map(({ path }) => path), "skilloci.yaml", "skilloci.pins.json"];
  const covers = (entry: string): boolean =>
    entry === "./" || paths.some((path) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
  const names = remotes.split("\n");
  // As configured, because `insteadOf` may put a token into the address that git uses.
  const remote = await git("config", "--get", `remote.${names.includes("origin") ? "origin" : names[0]}.url`);
  return {
    commit,
    clean: commit !== undefined && changes === "" && ignored !== undefined && !unwatched.some(covers),
    repository: remote && publicUrl(remote),
    path: prefix.replace(/\/$/, "") || undefined,
  };
}
