import { canonicalJson } from "../bundle/config.ts";
import type { Session } from "../session.ts";
import { blobRecords, type Records, readRecord, recordPath } from "../store/records.ts";
import { applyPolicy, type TrustRequest } from "../trust/policy.ts";
import { findSignatures, type Signature, signatureSchema } from "../trust/signatures.ts";
import { describeSigner, type Signer } from "../trust/signer.ts";
import { type Verdict, verifySignatures } from "../trust/verify.ts";
import type { Artifact, Repository } from "./artifact.ts";

/** An artifact that a trusted signer signed, or that was accepted unsigned on purpose. */
export interface Verified {
  readonly artifact: Artifact;
  readonly verdict: Verdict;
  /** Null when it is unsigned. */
  readonly signer: string | null;
  readonly records: Records;
}

export async function checkSignature(
  session: Session,
  repository: Repository,
  request: TrustRequest,
  hints: readonly string[],
): Promise<Verdict> {
  const acceptance = applyPolicy(await session.policy(), request);
  const stored = (request.signers ?? []).flatMap(
    (signer) =>
      readRecord(recordPath(session.context, "signatures", signatureKey(request.digest, signer)), signatureSchema) ??
      [],
  );
  const candidates = async function* (): AsyncIterable<Signature> {
    yield* stored;
    yield* findSignatures(await repository.target(), request.digest, hints);
  };
  return verifySignatures(request.digest, candidates(), acceptance);
}

/** Every bundle passes here, whatever it was resolved from. */
export async function admit(session: Session, artifact: Artifact, verdict: Verdict): Promise<Verified> {
  const records = new Map(blobRecords(session.context, artifact.metadata));
  if (!verdict.signed) return { artifact, verdict, signer: null, records };
  const path = recordPath(session.context, "signatures", signatureKey(artifact.digest, verdict.signer));
  records.set(path, Buffer.from(canonicalJson(verdict.signature)));
  return { artifact, verdict, signer: describeSigner(verdict.signer), records };
}

/** One record for each signer, because two projects may trust different signers of one digest. */
function signatureKey(digest: string, signer: Signer): string {
  return `${digest} ${canonicalJson(signer)}`;
}
