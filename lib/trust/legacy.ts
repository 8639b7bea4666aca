import * as v from "valibot";
import type { Descriptor } from "../oci/target.ts";
import { sha256 } from "../support/digest.ts";
import { tryJson } from "../support/validate.ts";
import { readPem } from "./public-key.ts";
import type { SigstoreBundle } from "./signatures.ts";

const logPromiseSchema = v.object({
  SignedEntryTimestamp: v.string(),
  Payload: v.object({ body: v.string(), integratedTime: v.number(), logIndex: v.number(), logID: v.string() }),
});

/**
 * Restates one layer of a `.sig` manifest as a Sigstore bundle, so that there is one verifier.
 * https://github.com/sigstore/cosign/blob/main/specs/SIGNATURE_SPEC.md
 */
export function bundleOfLegacy({ annotations = {} }: Descriptor, message: Buffer): SigstoreBundle | undefined {
  const signature = annotations["dev.cosignproject.cosign/signature"];
  if (!signature) return undefined;
  const certificate = readPem(annotations["dev.sigstore.cosign/certificate"] ?? "");
  return {
    mediaType: "application/vnd.dev.sigstore.bundle+json;version=0.1",
    verificationMaterial: certificate
      ? {
          x509CertificateChain: { certificates: [{ rawBytes: certificate.body.toString("base64") }] },
          tlogEntries: logEntries(annotations["dev.sigstore.cosign/bundle"] ?? ""),
        }
      : { publicKey: {} },
    messageSignature: { messageDigest: { algorithm: "SHA2_256", digest: hexToBase64(sha256(message)) }, signature },
  };
}

function logEntries(annotation: string): object[] {
  const promise = tryJson(logPromiseSchema, annotation);
  if (!promise) return [];
  const { body, integratedTime, logIndex, logID } = promise.Payload;
  return [
    {
      logIndex: String(logIndex),
      logId: { keyId: hexToBase64(logID) },
      kindVersion: { kind: "hashedrekord", version: "0.0.1" },
      integratedTime: String(integratedTime),
      inclusionPromise: { signedEntryTimestamp: promise.SignedEntryTimestamp },
      canonicalizedBody: body,
    },
  ];
}

function hexToBase64(hex: string): string {
  return Buffer.from(hex, "hex").toString("base64");
}
