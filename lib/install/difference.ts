import type { Advice } from "../errors.ts";

export type Problem =
  /** Signed, and not there. */
  | "missing"
  /** Neither the signed content nor anything that we wrote. */
  | "modified"
  /** The signed content but for CRLF, as git's autocrlf makes it. */
  | "line-endings"
  | "mode"
  /** Not ours, inside a folder that is. */
  | "added"
  /** Not ours, where ours belongs. */
  | "in-the-way"
  /** Ours, from another version of the bundle or of skilloci, or with other settings. */
  | "outdated"
  /** Ours, and not wanted any more. */
  | "stale"
  | "debris";

/** One way in which the disk departs from the signed bundles. */
export interface Difference {
  readonly bundle: string;
  readonly path: string;
  /** The entry concerned, for a config file. */
  readonly entry?: string;
  readonly problem: Problem;
}

const WORDING: Readonly<Record<Problem, string>> = {
  missing: "is missing",
  modified: "was edited",
  "line-endings": "has other line endings (git's autocrlf does this; `skilloci pull --vendor` prevents it)",
  mode: "has the wrong executable bit",
  added: "was added, and is not signed",
  "in-the-way": "is in the way, and was not written by skilloci",
  outdated: "is outdated: the bundle, a setting or skilloci has changed since it was written",
  stale: "is left over: no locked bundle wants it",
  debris: "is runtime debris",
};

export const OFFER_PATCH: Advice = (command) =>
  `To keep an edit of a skill, command or subagent, run ${command("patch", "PART")}; ${command("diff")} shows your edits.`;

export function describeDifference({ path, entry, problem }: Difference, shorten: (path: string) => string): string {
  return `${shorten(path)}${entry ? `: ${entry}` : ""} ${WORDING[problem]}`;
}

/** Whether putting it right would cost the user something. */
export function isConflict({ problem }: Pick<Difference, "problem">): boolean {
  return problem === "modified" || problem === "in-the-way";
}

export function isEditedFile({ problem, entry }: Difference): boolean {
  return problem === "modified" && entry === undefined;
}
