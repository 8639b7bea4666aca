import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { askGit, findWorkingTree, gitOutput } from "../git/worktree.ts";
import { withoutOwnSecrets } from "../launch/own-secrets.ts";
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

/** Where git cannot say what it tracks, every file in the folder was read, and a stray one would be published. */
export function requireGitListing({ root }: Source, context: Context): void {
  const tree = findWorkingTree(root);
  if (!tree || !existsSync(join(tree.gitFolder, "index"))) return;
  const { status, stderr, error } = askGit(root, ["rev-parse", "--git-dir"], context);
  if (status === 0) return;
  throw new SkillociError(
    "program-failed",
    `git cannot say which files of ${root} it tracks, so nothing was published`,
    {
      details: error ? ["git is not on PATH"] : stderr.split("\n").filter(Boolean),
      hint: "Correct that, or publish a copy of the source that is outside the repository.",
    },
  );
}

/** Undefined outside a repository, and without git. */
export function readGitState({ root, bundle }: Source, outer: Context): GitState | undefined {
  const context = { ...outer, env: withoutOwnSecrets(outer.env) };
  const git = (...args: string[]): string | undefined => gitOutput(root, args, context)?.replace(/\n$/, "");
  const prefix = git("rev-parse", "--show-prefix");
  if (prefix === undefined) return undefined;
  const commit = git("rev-parse", "--verify", "HEAD");
  const changes = git("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none");
  const ignored = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory");
  const flagged = git("ls-files", "-z", "-v");
  const remotes = git("remote") ?? "";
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
  const remote = git("config", "--get", `remote.${names.includes("origin") ? "origin" : names[0]}.url`);
  return {
    commit,
    clean: commit !== undefined && changes === "" && ignored !== undefined && !unwatched.some(covers),
    repository: remote && publicUrl(remote),
    path: prefix.replace(/\/$/, "") || undefined,
  };
}
