import { canonicalJson } from "../../bundle/config.ts";
import type { Context } from "../../context.ts";
import { type Records, readRecord, recordPath } from "../../store/records.ts";
import { findAttestations, verifyAttestation } from "../../trust/attestations.ts";
import { denied } from "../../trust/policy/policy.ts";
import { signatureSchema } from "../../trust/signatures.ts";
import type { Signer } from "../../trust/signer.ts";
import type { Checked } from "../signature.ts";

const NOUNS = { sbom: "an SBOM", provenance: "provenance" } as const;

/** Applies `require`, and gives the attestations as store records, so that `verify` needs no registry. */
export async function requireAttestations(
  digest: string,
  { acceptance, repository }: Checked,
  context: Context,
): Promise<Records> {
  const records = new Map<string, Buffer>();
  for (const rule of acceptance.rules ?? []) {
    // Any of the rule's own signers may attest. Under `signers: any`, it is whoever may sign the bundle.
    const own = acceptance.lists.filter(({ policyFile }) => policyFile === rule.policyFile);
    const lists = own.length > 0 ? own : acceptance.lists;
    for (const kind of rule.require?.filter((one) => one === "sbom" || one === "provenance") ?? []) {
      const pathOf = (signer: Signer): string =>
        recordPath(context, "signatures", `${digest} ${kind} ${canonicalJson(signer)}`);
      const stored = (lists[0]?.signers ?? []).flatMap((signer) => readRecord(pathOf(signer), signatureSchema) ?? []);
      const found =
        (await verifyAttestation(digest, kind, stored, lists, { ...context, offline: true })) ??
        (await verifyAttestation(
          digest,
          kind,
          findAttestations(await repository.target(), digest, kind),
          lists,
          context,
        ));
      if (!found) {
        const message = `${acceptance.repository}@${digest} lacks ${NOUNS[kind]} from a trusted signer, which the policy requires`;
        throw denied(rule, message, [], "Ask the publisher to push it again with `skilloci push REF --attest`.");
      }
      records.set(pathOf(found.signer), Buffer.from(canonicalJson(found.signature)));
    }
  }
  return records;
}
