import { bundleFromJSON } from "@sigstore/bundle";
import { TrustedRoot } from "@sigstore/protobuf-specs";
import { toSignedEntity, toTrustMaterial, Verifier } from "@sigstore/verify";
import { describe, expect, it } from "vitest";
import { newKey } from "../../test/support/key-pair.ts";
import { memoryTarget } from "../../test/support/memory-target.ts";
import { testContext } from "../../test/support/scratch.ts";
import { attach, bundleBy, pushSubject } from "../../test/support/sigstore-bundles.ts";
import { SkillociError } from "../errors.ts";
import { digestOf } from "../support/digest.ts";
import { applyPolicy } from "./policy/policy.ts";
import { ensureSigned, isSigned, loadSigning } from "./sign.ts";
import { findSignatures } from "./signatures.ts";
import { verifySignatures } from "./verify.ts";

const [team, other] = [newKey(), newKey()];
const context = testContext();

async function published() {
  const target = memoryTarget();
  const manifest = await pushSubject(target);
  const { digest } = manifest.descriptor;
  const verify = ({ signers = [team.signer], hints = [], from = target, unsigned = false } = {}) => {
    const acceptance = applyPolicy(undefined, { repository: "registry.example/skills", digest, signers, unsigned });
    return verifySignatures(digest, findSignatures(from, digest, hints), acceptance);
  };
  return { target, manifest, digest, verify, attach: (bundle) => attach(target, manifest, bundle) };
}

/** The target, with some methods replaced. */
function altered(target, methods) {
  return new Proxy(target, { get: (_, name) => methods[name] ?? target[name]?.bind?.(target) ?? target[name] });
}

describe("signing with a key", () => {
  it("signs once for each signer", async () => {
    const { target, manifest, digest, verify } = await published();
    const signing = await loadSigning({ key: team.key }, context);
    expect(await isSigned(target, manifest, signing)).toBe(false);
    const first = await ensureSigned(target, manifest, signing, context);
    expect(await isSigned(target, manifest, signing)).toBe(true);
    expect(await ensureSigned(target, manifest, signing, context)).toEqual({ digest: first.digest, created: false });
    await ensureSigned(target, manifest, await loadSigning({ key: other.key }, context), context);

    expect(await target.referrers(digest)).toHaveLength(2);
    expect(await verify()).toMatchObject({ signed: true, signer: team.signer, signature: { digest: first.digest } });
  });

  it("writes a bundle that @sigstore/verify accepts for that key only", async () => {
    const { target, manifest, verify } = await published();
    await ensureSigned(target, manifest, await loadSigning({ key: team.key }, context), context);
    const entity = toSignedEntity(bundleFromJSON((await verify()).signature.bundle));
    const check = ({ pair }) => {
      const material = toTrustMaterial(TrustedRoot.fromJSON({}), () => ({
        publicKey: pair.publicKey,
        validFor: () => true,
      }));
      return new Verifier(material, { tlogThreshold: 0, ctlogThreshold: 0, timestampThreshold: 0 }).verify(entity);
    };
    expect(check(team).key).toBe(team.pair.publicKey);
    expect(() => check(other)).toThrow("signature verification failed");
  });

  it("fails when the registry does not list the new signature", async () => {
    const { target, manifest } = await published();
    const forgetful = altered(target, { referrers: async () => [] });
    const signing = await loadSigning({ key: team.key }, context);
    await expect(ensureSigned(forgetful, manifest, signing, context)).rejects.toMatchObject({ code: "registry-error" });
  });
});

describe("verifySignatures", () => {
  const swapPayload = (bundle, from) => ({
    ...bundle,
    dsseEnvelope: { ...bundle.dsseEnvelope, payload: from.dsseEnvelope.payload },
  });

  it.each([
    ["another key", (digest) => bundleBy(other, digest), "not a trusted signer"],
    ["another digest", () => bundleBy(team, digestOf("other")), "signs another digest"],
    [
      "another predicate",
      (digest) => bundleBy(team, digest, { predicateType: "https://spdx.dev/Document" }),
      "attestation",
    ],
    ["another payload type", (digest) => bundleBy(team, digest, { payloadType: "text/plain" }), "format"],
    [
      "a swapped payload",
      (digest) => swapPayload(bundleBy(team, digestOf("other")), bundleBy(team, digest)),
      "did not make it",
    ],
    [
      "two kinds of content",
      (digest) => ({ ...bundleBy(team, digest), messageSignature: { signature: "" } }),
      "format",
    ],
  ])("refuses %s, and says why", async (_, make, reason) => {
    const { digest, attach, verify } = await published();
    await attach(make(digest));
    await expect(verify()).rejects.toMatchObject({
      code: "untrusted-signer",
      details: [expect.stringContaining(reason), expect.stringContaining("trusted: key")],
    });
  });

  it("trusts nobody until a signer is named, and shows the flag", async () => {
    const { digest, attach, verify } = await published();
    await attach(bundleBy(team, digest));
    await expect(verify({ signers: [] })).rejects.toMatchObject({
      code: "untrusted-signer",
      hint: expect.stringContaining("--key"),
    });
  });

  it("skips junk, and finds the one good signature among it", async () => {
    const { digest, attach, verify } = await published();
    const badCertificate = { ...bundleBy(team, digest), verificationMaterial: { certificate: { rawBytes: "AAAA" } } };
    for (const junk of ["not JSON", "null", {}, badCertificate, "x".repeat(300_000)]) await attach(junk);
    await expect(verify()).rejects.toMatchObject({ code: "unsigned" });
    await attach(bundleBy(other, digest));
    const good = await attach(bundleBy(team, digest));
    expect((await verify({ hints: [digestOf("gone"), digest] })).signature.digest).toBe(good);
  });

  it("lists nothing when a hint is good, and reads nothing when unsigned was chosen", async () => {
    const { target, digest, attach, verify } = await published();
    const hints = [await attach(bundleBy(team, digest))];
    expect(await verify({ hints, from: altered(target, { referrers: expect.unreachable }) })).toMatchObject({
      signed: true,
    });
    expect(await verify({ signers: [], unsigned: true, from: {} })).toEqual({ signed: false });
  });

  it("checks a named signer even beside `unsigned`", async () => {
    await expect((await published()).verify({ unsigned: true })).rejects.toMatchObject({ code: "unsigned" });
  });

  it.each(["referrers", "resolve", "fetch"])("never reports a failed %s as unsigned", async (method) => {
    const { target, digest, attach, verify } = await published();
    await attach(bundleBy(team, digest));
    const fail = () => {
      throw new SkillociError("registry-auth", "denied");
    };
    await expect(verify({ from: altered(target, { [method]: fail }) })).rejects.toMatchObject({
      code: "registry-auth",
    });
  });

  it("reads a bounded number of referrers, and says that it could not check the rest", async () => {
    const { target, verify } = await published();
    const flood = Array.from({ length: 5000 }, (_, index) => ({ digest: digestOf(String(index)) }));
    let reads = 0;
    const from = altered(target, { referrers: async () => flood, resolve: async () => void reads++ });
    await expect(verify({ from })).rejects.toMatchObject({ code: "registry-error" });
    expect(reads).toBe(201);
  });
});
