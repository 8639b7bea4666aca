import { hash } from "node:crypto";
import { HashAlgorithm } from "@sigstore/protobuf-specs";
import { RekorWitness, TSAWitness, type Witness } from "@sigstore/sign";
import type { Services } from "./services.ts";
import { preAuthEncoding } from "./statement.ts";

export const FETCH = { retry: 2, timeout: 30_000 };

export function witnessesOf({ logs, timestamps }: Services): Witness[] {
  return [
    ...logs.map(({ url, majorApiVersion }) => {
      const log = new RekorWitness({ rekorBaseURL: url, majorApiVersion, fetchOnConflict: true, ...FETCH });
      return majorApiVersion === 1 ? log : loggingDigest(log);
    }),
    ...timestamps.map((url) => new TSAWitness({ tsaBaseURL: url, ...FETCH })),
  ];
}

/** Rekor v2 takes the digest of an envelope's signed bytes, and no longer the envelope that the library sends. */
function loggingDigest(log: Witness): Witness {
  return {
    testify(content, certificate) {
      if (content.$case !== "dsseEnvelope") return log.testify(content, certificate);
      const { payload, signatures } = content.dsseEnvelope;
      const messageSignature = {
        messageDigest: {
          algorithm: HashAlgorithm.SHA2_256,
          digest: hash("sha256", preAuthEncoding(payload), "buffer"),
        },
        signature: signatures[0]?.sig ?? Buffer.alloc(0),
      };
      return log.testify({ $case: "messageSignature", messageSignature }, certificate);
    },
  };
}
