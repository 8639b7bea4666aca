import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { missingData, publicData } from "../../test/support/public-data.ts";
import { verifyCertified } from "./certificate.ts";
import { checkSigner } from "./check.ts";
import { parsePublicKey } from "./public-key.ts";
import { preAuthEncoding } from "./statement.ts";

// From sigstore/sigstore-conformance (Apache-2.0): bundles over a text file, made by the real services.
const data = publicData("sigstore");
const read = (path) => readFileSync(resolve(data, path));

function load(name) {
  const bundle = JSON.parse(read(`${name}/bundle.sigstore.json`));
  const root = existsSync(resolve(data, name, "trusted_root.json"))
    ? JSON.parse(read(`${name}/trusted_root.json`))
    : undefined;
  const signed = bundle.dsseEnvelope
    ? preAuthEncoding(Buffer.from(bundle.dsseEnvelope.payload, "base64"))
    : read("a.txt");
  return { bundle, root, signed };
}

describe.skipIf(missingData(data))("bundles from real Sigstore services, offline", () => {
  it.each(["happy-path-v0.3", "happy-path-intoto-in-dsse-v3", "rekor2-dsse-happy-path"])("%s", (name) => {
    const { bundle, root, signed } = load(name);
    expect(verifyCertified(bundle, signed, root)).toMatchObject({
      issuer: "https://token.actions.githubusercontent.com",
      sourceRepository: "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon",
    });
    expect(() => verifyCertified(bundle, Buffer.from("other"), root)).toThrow("other bytes");
    const unlogged = { ...bundle, verificationMaterial: { ...bundle.verificationMaterial, tlogEntries: [] } };
    expect(() => verifyCertified(unlogged, signed, root)).toThrow(/expected 1 (tlog entries|timestamps)/);
  });

  it("a staging certificate fails against the shipped root", () => {
    const { bundle, signed } = load("rekor2-dsse-happy-path");
    expect(() => verifyCertified(bundle, signed, undefined)).toThrow();
  });

  it("managed-key-happy-path", async () => {
    const { bundle, signed } = load("managed-key-happy-path");
    const signer = { publicKey: parsePublicKey(String(read("managed-key-happy-path/key.pub")), "key.pub") };
    const value = Buffer.from(bundle.messageSignature.signature, "base64");
    expect(await checkSigner(signer, { bundle }, { bytes: signed, value })).toEqual({ valid: true });
    expect(await checkSigner(signer, { bundle }, { bytes: Buffer.from("other"), value })).toMatchObject({
      valid: false,
    });
  });
});
