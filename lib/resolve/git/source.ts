import { posix, relative, sep } from "node:path";
import { SkillociError } from "../../errors.ts";
import type { TreeEntry } from "../../git/checkout.ts";
import { formatGitReference } from "../../git/reference.ts";
import type { Session } from "../../session.ts";
import type { Finding } from "../../source/findings.ts";
import { readSource, type Source } from "../../source/read.ts";
import { isWithin } from "../../support/files.ts";
import { modesOf } from "./marketplace.ts";
import type { Snapshot } from "./snapshot.ts";

/** Reads a folder of a fetched commit as `push` would read it in a clone, without its `sources:`. */
export async function readFetched(
  session: Session,
  {
    checkout,
    entry,
    locator: { path = ".", plugin },
  }: Pick<Snapshot, "checkout" | "entry"> & {
    readonly locator: Pick<Snapshot["locator"], "path" | "plugin">;
  },
): Promise<Source> {
  const { repository } = checkout.remote;
  const fallbackName = path === "." ? posix.basename(repository, ".git") : undefined;
  const options = { plugin, fallbackName, tracked: modesOf(checkout), placement: { folder: path, entry } };
  try {
    const source = await readSource(checkout.folder, options, session.context);
    const root = relative(checkout.folder, source.root).replaceAll(sep, "/") || ".";
    const needed = checkout.entries.filter(({ isUnused }) => !isUnused);
    return { ...source, findings: [...source.findings, ...absentFrom(needed, root)] };
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    // The scratch folder means nothing to the reader, and neither does advice for the source's author.
    const absent = absentFrom(checkout.entries, path).map(({ file, message }) => `${file}: ${message}`);
    const name = formatGitReference({ repository, path: path === "." ? undefined : path });
    throw new SkillociError(error.code, `${name} cannot be read`, {
      details: [error.message.replaceAll(checkout.folder, repository), ...absent, ...error.details],
      hint: "Check the reference, or name the folder that holds the skills. If the fault is in the repository, tell its author.",
      cause: error,
    });
  }
}

function absentFrom(entries: readonly TreeEntry[], root: string): Finding[] {
  return entries
    .filter(({ path, problem }) => problem && isWithin(root, path))
    .map(({ path, problem = "" }) => ({
      rule: "missing-file",
      severity: "error",
      file: posix.relative(`/${root}`, `/${path}`),
      message: problem,
    }));
}
