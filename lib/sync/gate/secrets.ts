import type { Project } from "../../project/project.ts";
import type { ResolvedEntry } from "../../resolve/lock-entry.ts";
import { isPlain, readValues } from "../../settings/values.ts";
import { bundleKey } from "../../store/key.ts";
import type { Question } from "./questions.ts";

const CARRIERS = ["signer", "secret", "setting", "host"];

/**
 * Whether a stored secret would go to a signer, host or part that this user never gave it to.
 * A lockfile can put any content under a repository's name, so not even a script installs that unasked.
 */
export function reachesSecrets(
  { context, workspace }: Project,
  { locked, verified: { artifact } }: ResolvedEntry,
  { capabilities, review }: Pick<Question, "capabilities" | "review">,
): boolean {
  const { values, setFor } = readValues(context, bundleKey(artifact.index.name, locked.repository, workspace.folder));
  if (setFor === artifact.digest || Object.values(values).every(isPlain)) return false;
  const { added = [], changed = [] } = review?.diff.capabilities ?? {};
  return (
    capabilities !== undefined ||
    added.some(({ kind }) => CARRIERS.includes(kind)) ||
    changed.some(({ kind }) => CARRIERS.includes(kind) || kind === "server")
  );
}
