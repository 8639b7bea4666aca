import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { isGitReference } from "../git/name.ts";
import { withoutLogins } from "../git/reference.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { resolveReference } from "../oci/versions.ts";
import { withSession } from "../session.ts";
import { attachStatement } from "../trust/attach.ts";
import { findNotices, latestOf, MAX_NOTICE_TEXT, noticeStatement } from "../trust/deprecation.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import { isSigned, requireSigning, type SigningOptions } from "../trust/sign.ts";

export interface DeprecateOptions extends CommonOptions, RegistryOptions, Omit<SigningOptions, "unsigned"> {
  /** One version, by its tag or digest. */
  readonly reference: string;
  /** Why it should no longer be used. */
  readonly message?: string;
  /** The reference to use instead. */
  readonly use?: string;
  /** Withdraw the deprecation. */
  readonly undo?: boolean;
}

export interface DeprecateResult {
  readonly repository: string;
  readonly tag?: string;
  readonly digest: string;
  /** Absent after `undo`. */
  readonly deprecated?: Deprecation;
  readonly signer: string;
}

const DAY_MILLISECONDS = 86_400_000;

/** Attaches a signed notice to one version. Registries rarely allow deletion, so `undo` attaches a later one. */
export function deprecate(options: DeprecateOptions): Promise<DeprecateResult> {
  return withSession(options, async ({ context }) => {
    const deprecated = deprecationFrom(options);
    const reference = parseReference(options.reference);
    const { repository } = reference;
    if (!reference.tag && !reference.digest)
      throw invalid("A deprecation is for one version", `Name its tag or digest, as in ${repository}:1.2.3.`);
    const signing = await requireSigning(options, context);
    return usingTarget(repository, context, { ...options, write: true }, async (target) => {
      const { manifest, tag } = await resolveReference(target, reference);
      const { digest } = manifest.descriptor;
      if (!(await isSigned(target, manifest, signing, context))) {
        throw new SkillociError("untrusted-signer", `${signing.description} has not signed ${repository}@${digest}`, {
          hint: "Only a bundle's own signers can deprecate it. Use the key that signed it, or run `skilloci sign REF` first.",
        });
      }
      // Another signer's clock may be ahead. A serial far in the future is a stranger's, which nobody obeys.
      const now = Date.now();
      const earlier = (await findNotices(target, digest)).map(({ notice }) => notice);
      const last = latestOf(earlier.filter(({ serial }) => serial < now + DAY_MILLISECONDS));
      const serial = Math.max(now, (last?.serial ?? 0) + 1);
      await attachStatement(target, manifest, noticeStatement(digest, { serial, deprecated }), signing, context);
      return { repository, tag, digest, deprecated, signer: signing.description };
    });
  });
}

function deprecationFrom({ message, use, undo }: DeprecateOptions): Deprecation | undefined {
  if (undo) {
    if (message === undefined && use === undefined) return undefined;
    throw invalid("--undo takes neither --message nor --use", "Leave those out.");
  }
  const line = message?.replace(/\s+/g, " ").trim();
  if (!line)
    throw invalid("A deprecation needs a message", "Say why with --message TEXT, or withdraw one with --undo.");
  if (Math.max(line.length, use?.length ?? 0) > MAX_NOTICE_TEXT)
    throw invalid(
      `--message and --use may have ${MAX_NOTICE_TEXT} characters each`,
      "Shorten it, and link to the rest.",
    );
  if (use === undefined) return { message: line };
  if (!isGitReference(use)) parseReference(use);
  return { message: line, use: withoutLogins(use.trim()) };
}

function invalid(message: string, hint: string): SkillociError {
  return new SkillociError("invalid-input", message, { hint });
}
