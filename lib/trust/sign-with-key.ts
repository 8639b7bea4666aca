import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { textOf } from "../support/files.ts";
import { flag } from "./identity.ts";
import { findPassword, openPrivateKey } from "./private-key.ts";
import { publicKeyOf } from "./public-key.ts";
import type { Signing, SigningOptions } from "./sign.ts";
import { describeSigner, keyFileName } from "./signer.ts";
import { readTrustFile } from "./trust-file.ts";

interface KeySource {
  readonly text: string;
  readonly what: string;
  readonly file?: string;
}

export function defaultKeyPrefix(context: Context): string {
  return join(context.dirs.config, "signing");
}

export async function loadKeySigning(options: SigningOptions, context: Context): Promise<Signing> {
  const { text, what, file } = findKey(options.key, context);
  // Decrypting takes a while on another thread, and the library loads meanwhile.
  const [key, { bundleSignedBy }] = await Promise.all([
    openPrivateKey(text, what, () => findPassword(options.password, context)),
    import("./build-bundle.ts"),
  ]);
  const signer = { publicKey: publicKeyOf(key, what) };
  const beside = file?.replace(/(\.key)?$/, ".pub");
  return {
    description: describeSigner(signer),
    trustFlags: flag("key", beside && existsSync(resolve(context.cwd, beside)) ? beside : "PUBLISHER.pub"),
    prepare: async (statement) => ({ signer, finish: () => bundleSignedBy(key, signer.publicKey, statement) }),
  };
}

function findKey(given: string | undefined, context: Context): KeySource {
  const read = (file: string, what: string, hint: string): KeySource => ({
    text: textOf(readTrustFile(resolve(context.cwd, file), what, hint)),
    what,
    file,
  });
  if (given !== undefined) {
    return read(
      given,
      keyFileName(given),
      "Check the path. A key in a KMS is given as its URI, such as hashivault://team.",
    );
  }
  const variable = context.env.SKILLOCI_KEY;
  if (variable?.includes("-----BEGIN")) return { text: variable, what: "SKILLOCI_KEY" };
  if (variable)
    return read(variable, "SKILLOCI_KEY", "Set it to the path of a .key file, or to that file's whole text.");
  const standard = `${defaultKeyPrefix(context)}.key`;
  if (existsSync(standard)) return read(standard, standard, "Make a new one with `skilloci keygen --force`.");
  throw new SkillociError("invalid-input", "There is no key to sign with", {
    hint: "Run `skilloci keygen` once. Or give --key FILE, set SKILLOCI_KEY, or use --keyless in CI.",
  });
}
