import * as v from "valibot";
import { hexOf } from "../support/digest.ts";
import { tryJson } from "../support/validate.ts";

// What a signature says, in the words of cosign 3.
export const BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json";
export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
export const PREDICATE_TYPE = "https://sigstore.dev/cosign/sign/v1";

/** Where cosign keeps what `cosign sign -a KEY=VALUE` is given. */
const HOME_ANNOTATION = "dev.skilloci.repository";
const homeSchema = v.object({
  subject: v.looseTuple([v.object({ annotations: v.object({ [HOME_ANNOTATION]: v.string() }) })]),
});

const statementSchema = v.object({
  predicateType: v.literal(PREDICATE_TYPE),
  subject: v.array(v.object({ digest: v.object({ sha256: v.optional(v.string()) }) })),
});

const simpleSigningSchema = v.object({
  critical: v.object({
    type: v.literal("cosign container image signature"),
    image: v.object({ "docker-manifest-digest": v.string() }),
  }),
});

export function statementFor(manifestDigest: string, home?: string): Buffer {
  const subject = [{ digest: { sha256: hexOf(manifestDigest) }, annotations: { [HOME_ANNOTATION]: home } }];
  return Buffer.from(
    JSON.stringify({ _type: "https://in-toto.io/Statement/v1", subject, predicateType: PREDICATE_TYPE }),
  );
}

/** The bytes that a DSSE signature covers: https://github.com/secure-systems-lab/dsse/blob/master/protocol.md */
export function preAuthEncoding(statement: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${statement.length} `), statement]);
}

/** Undefined for any other kind of statement: attesting to something about a bundle is not approving it. */
export function digestsInStatement(payload: Buffer): string[] | undefined {
  return tryJson(statementSchema, payload)?.subject.map(({ digest }) => `sha256:${digest.sha256}`);
}

/** The name of the repository that the bundle was signed in, if the statement gives it. */
export function homeInStatement(payload: Buffer): string | undefined {
  return tryJson(homeSchema, payload)?.subject[0].annotations[HOME_ANNOTATION];
}

export function digestsInSimpleSigning(payload: Buffer): string[] | undefined {
  const claim = tryJson(simpleSigningSchema, payload);
  return claim && [claim.critical.image["docker-manifest-digest"]];
}
