import { SkillociError } from "../errors.ts";
import { type PushOptions, type PushResult, publishSource } from "../publish/publish-source.ts";
import { withSession } from "../session.ts";

export type { PushOptions, PushResult };

/** Packs, signs and publishes. The tag is written last, so a version is never visible unsigned. */
export function push(options: PushOptions): Promise<PushResult> {
  return withSession(options, async (session) => {
    if (options.attest && options.unsigned) {
      throw new SkillociError(
        "invalid-input",
        "An attestation is signed, so --attest cannot be given with --unsigned",
        {
          hint: "Leave one of them out. `skilloci sbom REF` prints an SBOM without signing it.",
        },
      );
    }
    return publishSource(session, options);
  });
}
