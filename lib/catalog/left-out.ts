import { hasCode, SkillociError } from "../errors.ts";

/** A prefix, repository or version that could not be listed. */
export interface LeftOut {
  readonly reference: string;
  readonly error: SkillociError;
}

const SIGNER_HINT = "If its signer is one of yours, name them with --bundle-key FILE, --identity or the policy.";

export function describeLeftOut({ reference, error }: LeftOut): string {
  // The usual hint for a stranger's signature gives the flags of `pull`.
  const hint = hasCode(error, "untrusted-signer") ? SIGNER_HINT : hasCode(error, "unsigned") ? undefined : error.hint;
  return [`${reference}: ${error.message}.`, hint].filter(Boolean).join(" ");
}

/** Where there are several causes, the lowest exit code wins. */
export function nothingPublished(leftOut: readonly LeftOut[]): SkillociError {
  const [gravest] = leftOut.map(({ error }) => error).sort((a, b) => a.exitCode - b.exitCode);
  if (!gravest) {
    return new SkillociError("registry-not-found", "None of those repositories has a version", {
      hint: "Check the prefix, or push a bundle first.",
    });
  }
  return new SkillociError(gravest.code, "No catalogue was published, because these could not be listed", {
    details: leftOut.map(describeLeftOut),
    hint: "Settle those, or name other repositories.",
  });
}
