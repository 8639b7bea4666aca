import { describe, expect, it } from "vitest";
import { newKey } from "../../../test/support/key-pair.ts";
import { bundleBy } from "../../../test/support/sigstore-bundles.ts";
import { digestOf } from "../../support/digest.ts";
import { countParties } from "../signer.ts";
import { verifySignatures } from "../verify.ts";
import { readPolicy } from "./file.ts";
import { applyPolicy } from "./policy.ts";

const [first, second, third, stranger] = [newKey(), newKey(), newKey(), newKey()];
const digest = digestOf("bundle");

async function verify(signedBy, { locked = [first], revoked = [] } = {}) {
  const signers = [first, first, second, third].map(({ signer }) => signer);
  const document = { rules: [{ prefix: "*", signers, threshold: 2 }], revoked: { keys: revoked } };
  const policy = [await readPolicy(document, { path: "policy.yaml" })];
  const request = { repository: "ghcr.io/org/a", digest, signers: locked.map(({ signer }) => signer) };
  const signatures = signedBy.map((key) => ({ digest, bundle: bundleBy(key, digest) }));
  return verifySignatures(digest, signatures, applyPolicy(policy, request));
}

describe("a threshold of two", () => {
  it("is met by two listed keys in any order, one of which the lockfile names", async () => {
    for (const signedBy of [
      [first, second],
      [third, stranger, first],
    ])
      expect(await verify(signedBy)).toMatchObject({ signed: true, signer: first.signer });
    await expect(verify([second, third])).rejects.toThrow("not signed by a trusted signer");
  });

  it("counts neither a second signature by one key, nor a stranger's, nor a revoked key's", async () => {
    await expect(verify([first, first])).rejects.toThrow("and has 1");
    await expect(verify([first, stranger], { locked: [first, stranger] })).rejects.toThrow("and has 1");
    await expect(verify([first, second], { revoked: [second.signer] })).rejects.toThrow("and has 1");
  });

  it("counts one workflow once, whatever ref it ran on", () => {
    const workflow = (path) => ({ identity: `https://github.com/org/a/${path}`, issuer: "https://issuer.example" });
    expect(countParties(["a.yml@refs/tags/*", "a.yml@refs/heads/main", "b.yml@refs/tags/*"].map(workflow))).toBe(2);
  });
});
