import * as v from "valibot";
import type { Context } from "../context.ts";
import type { Descriptor, Target } from "../oci/target.ts";
import { DIGEST_PATTERN, hexOf } from "../support/digest.ts";
import { tryJson } from "../support/validate.ts";
import type { Statement } from "./attach.ts";
import { signerAmong } from "./attestations.ts";
import { contentApproving, envelopeOf, type SignedContent } from "./check.ts";
import type { Deprecation } from "./deprecation-model.ts";
import { findSignatures, MAX_REFERRERS, type Signature, signaturesAt } from "./signatures.ts";
import { type Signer, signerSchema } from "./signer.ts";

const PREDICATE_TYPE = "urn:skilloci:deprecation:v1";
export const MAX_NOTICE_TEXT = 1000;

const text = v.pipe(v.string(), v.maxLength(MAX_NOTICE_TEXT));
const deprecationSchema = v.object({ message: text, use: v.optional(text) });
const noticeSchema = v.object({
  /** Of one bundle's notices, the highest counts. */
  serial: v.pipe(v.number(), v.safeInteger()),
  /** Absent in a notice that withdraws the earlier ones. */
  deprecated: v.optional(deprecationSchema),
});
export const signedNoticeSchema = v.object({ ...noticeSchema.entries, signer: signerSchema });

const statementSchema = v.object({
  predicateType: v.literal(PREDICATE_TYPE),
  subject: v.tuple([v.object({ digest: v.object({ sha256: v.string() }) })]),
  predicate: noticeSchema,
});

export type Notice = v.InferOutput<typeof noticeSchema>;
export type SignedNotice = v.InferOutput<typeof signedNoticeSchema>;

export function noticeStatement(digest: string, predicate: Notice): Statement {
  const subject = [{ digest: { sha256: hexOf(digest) } }];
  const statement = { _type: "https://in-toto.io/Statement/v1", subject, predicateType: PREDICATE_TYPE, predicate };
  return { predicateType: PREDICATE_TYPE, bytes: Buffer.from(JSON.stringify(statement)) };
}

function mayBeNotice({ digest, annotations }: Descriptor): boolean {
  return DIGEST_PATTERN.test(digest) && annotations?.["dev.sigstore.bundle.predicateType"] === PREDICATE_TYPE;
}

/** Unverified: anyone who can push can attach one. */
export async function findNotices(
  target: Target,
  digest: string,
): Promise<{ notice: Notice; signature: Signature; content: SignedContent }[]> {
  const found = [];
  for (const referrer of (await target.referrers(digest)).filter(mayBeNotice).slice(0, MAX_REFERRERS)) {
    for await (const signature of signaturesAt(target, referrer.digest, digest)) {
      const content = envelopeOf(signature);
      const statement = content && tryJson(statementSchema, content.payload);
      if (content && statement?.subject[0].digest.sha256 === hexOf(digest))
        found.push({ notice: statement.predicate, signature, content });
    }
  }
  return found;
}

/** A notice counts when its signer is on each list, and has signed the bundle itself. */
export async function verifiedNotices(
  target: Target,
  digest: string,
  lists: readonly { readonly signers: readonly Signer[] }[],
  context: Context,
): Promise<SignedNotice[]> {
  const notices: SignedNotice[] = [];
  for (const { notice, signature, content } of await findNotices(target, digest)) {
    const found = await Promise.all(lists.map(({ signers }) => signerAmong(signers, signature, content, context)));
    const [signer] = found;
    if (signer && found.every(Boolean) && (await hasSigned(target, digest, signer, context)))
      notices.push({ ...notice, signer });
  }
  return notices;
}

export function latestOf<One extends Notice>(notices: readonly One[]): One | undefined {
  return notices.toSorted((a, b) => b.serial - a.serial)[0];
}

/** In words that follow the version's name. */
export function describeDeprecation({ message, use }: Deprecation): string {
  return `is deprecated: ${message}${use ? ` (use ${use})` : ""}`;
}

async function hasSigned(target: Target, digest: string, signer: Signer, context: Context): Promise<boolean> {
  for await (const signature of findSignatures(target, digest, [])) {
    const content = contentApproving(digest, signature);
    if (typeof content !== "string" && (await signerAmong([signer], signature, content, context))) return true;
  }
  return false;
}
