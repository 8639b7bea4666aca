import { createPrivateKey, type KeyObject, randomBytes, scrypt } from "node:crypto";
import { secretbox } from "@noble/ciphers/salsa.js";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { tryJson } from "../support/validate.ts";
import { readPem, writePem } from "./public-key.ts";

export type Password = string | (() => Promise<string>);

const LABEL = "ENCRYPTED SIGSTORE PRIVATE KEY";
const ENCRYPTED_LABELS = [LABEL, "ENCRYPTED COSIGN PRIVATE KEY"];
/** The costs that cosign accepts. */
const COSTS = { low: 32768, standard: 65536, high: 131072 } as const;

const base64 = v.pipe(v.string(), v.base64());
const sealedKeySchema = v.object({
  kdf: v.object({
    name: v.literal("scrypt"),
    params: v.object({ N: v.picklist(Object.values(COSTS)), r: v.literal(8), p: v.literal(1) }),
    salt: base64,
  }),
  cipher: v.object({ name: v.literal("nacl/secretbox"), nonce: base64 }),
  ciphertext: base64,
});

/** An empty variable counts as set, as it does for cosign. */
export async function findPassword(given: Password | undefined, { env }: Context): Promise<string | undefined> {
  if (typeof given === "string") return given;
  return env.SKILLOCI_KEY_PASSWORD ?? env.COSIGN_PASSWORD ?? (await given?.());
}

/** The text of a key file in cosign's format. */
export async function sealPrivateKey(key: KeyObject, password: string): Promise<string> {
  // Cost slows down guessing, and an empty password needs no guessing.
  const N = password ? COSTS.standard : COSTS.low;
  const [salt, nonce] = [randomBytes(32), randomBytes(24)];
  const box = secretbox(await deriveKey(password, salt, N), nonce);
  const sealed: v.InferOutput<typeof sealedKeySchema> = {
    kdf: { name: "scrypt", params: { N, r: 8, p: 1 }, salt: salt.toString("base64") },
    cipher: { name: "nacl/secretbox", nonce: nonce.toString("base64") },
    ciphertext: Buffer.from(box.seal(key.export({ format: "der", type: "pkcs8" }))).toString("base64"),
  };
  return writePem({ label: LABEL, body: Buffer.from(JSON.stringify(sealed)) });
}

/** Reads cosign's key file, or a plain PKCS#8 or SEC 1 one. */
export async function openPrivateKey(
  text: string,
  what: string,
  askPassword: () => Promise<string | undefined>,
): Promise<KeyObject> {
  const pem = readPem(text);
  if (pem?.label === "PUBLIC KEY") {
    throw new SkillociError("invalid-input", `${what} is a public key`, {
      hint: "Signing takes the private half: the .key file that was made with it.",
    });
  }
  if (!pem || !ENCRYPTED_LABELS.includes(pem.label)) return openPlainKey(text, what);

  const sealed = tryJson(sealedKeySchema, pem.body);
  if (!sealed) throw unreadable(what);
  const { kdf, cipher, ciphertext } = sealed;
  const password = await askPassword();
  const secret = await deriveKey(password ?? "", Buffer.from(kdf.salt, "base64"), kdf.params.N);
  try {
    const der = secretbox(secret, Buffer.from(cipher.nonce, "base64")).open(Buffer.from(ciphertext, "base64"));
    return createPrivateKey({ key: Buffer.from(der), format: "der", type: "pkcs8" });
  } catch {
    throw new SkillociError("invalid-input", password ? `Wrong password for ${what}` : `${what} needs a password`, {
      hint: "It is read from SKILLOCI_KEY_PASSWORD, else COSIGN_PASSWORD, else a prompt on a terminal.",
    });
  }
}

function openPlainKey(text: string, what: string): KeyObject {
  try {
    // The empty passphrase keeps OpenSSL from prompting.
    return createPrivateKey({ key: text, passphrase: "" });
  } catch {
    throw unreadable(what);
  }
}

function unreadable(what: string): SkillociError {
  return new SkillociError("invalid-input", `${what} is damaged, or is not a private key that skilloci can read`, {
    hint: "Use the whole .key file from `skilloci keygen` or `cosign generate-key-pair`, saved as UTF-8.",
  });
}

function deriveKey(password: string, salt: Buffer, N: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password, salt, 32, { N, r: 8, p: 1, maxmem: 256 * 1024 * 1024 }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
