import { execFile } from "node:child_process";
import { verify } from "node:crypto";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { readIfPresent, removeTree } from "../support/files.ts";
import { findProgram } from "../support/programs.ts";
import { tryJson } from "../support/validate.ts";
import { hintOf, parsePublicKey, publicKeyPem } from "./public-key.ts";
import type { Signing } from "./sign.ts";
import { describeSigner } from "./signer.ts";
import { BUNDLE_TYPE, PAYLOAD_TYPE, preAuthEncoding } from "./statement.ts";

type Cosign = (command: string, ...args: string[]) => Promise<string>;

/** Long enough for a person to approve a signature. */
const TIMEOUT_MS = 5 * 60_000;
const MAX_LINES_SHOWN = 8;
const INSTALL = "Install cosign 3 (https://docs.sigstore.dev/cosign/system_config/installation/) and put it on PATH.";

const bundleSchema = v.object({
  dsseEnvelope: v.object({ signatures: v.tuple([v.object({ sig: v.string() })]) }),
});
const subjectSchema = v.object({ subject: v.tuple([v.object({ digest: v.object({ sha256: v.string() }) })]) });

/** The user's cosign reaches the KMS, with their logins and plugins. It only signs: it is given no registry and no log. */
export async function loadKmsSigning(uri: string, context: Context): Promise<Signing> {
  // The rest of a plugin's URI may hold a secret.
  const what = `The ${uri.slice(0, uri.indexOf(":"))}:// key`;
  if (context.offline) {
    throw new SkillociError("offline", `${what} cannot be used offline`, {
      hint: "Drop --offline, or give a key file.",
    });
  }
  const program = await findProgram("cosign", context);
  if (!program)
    throw new SkillociError("program-failed", `${what} needs cosign, which is not on PATH`, { hint: INSTALL });
  const cosign: Cosign = (command, ...args) => run(program, [command, `--key=${uri}`, ...args], what, context);
  const signer = { publicKey: parsePublicKey(await cosign("public-key"), what) };

  async function finish(statement: Buffer): Promise<object> {
    const sig = await signatureOf(statement, cosign);
    if (!verify("sha256", preAuthEncoding(statement), publicKeyPem(signer.publicKey), Buffer.from(sig, "base64"))) {
      throw new SkillociError("untrusted-signer", `${what} made a signature that its public key does not verify`, {
        hint: "If the key was just rotated, run the command again.",
      });
    }
    return {
      mediaType: BUNDLE_TYPE,
      verificationMaterial: { publicKey: { hint: hintOf(signer.publicKey) } },
      dsseEnvelope: { payload: statement.toString("base64"), payloadType: PAYLOAD_TYPE, signatures: [{ sig }] },
    };
  }
  return {
    description: describeSigner(signer),
    trustFlags: "--key PUBLISHER.pub",
    prepare: async (statement) => ({ signer, finish: () => finish(statement) }),
  };
}

/** In base64; empty if cosign wrote none. */
async function signatureOf(statement: Buffer, cosign: Cosign): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "skilloci-"));
  const fileFlag = (name: string, content: Buffer | string): string => {
    writeFileSync(join(folder, name), content);
    return `--${name}=${join(folder, name)}`;
  };
  try {
    await cosign(
      "attest-blob",
      "--yes",
      fileFlag("statement", statement),
      `--hash=${v.parse(subjectSchema, JSON.parse(statement.toString())).subject[0].digest.sha256}`,
      // With these two empty, cosign asks no public service.
      fileFlag("signing-config", '{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json"}'),
      fileFlag("trusted-root", '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}'),
      `--bundle=${join(folder, "bundle")}`,
    );
    return tryJson(bundleSchema, readIfPresent(join(folder, "bundle")) ?? "")?.dsseEnvelope.signatures[0].sig ?? "";
  } finally {
    removeTree(folder);
  }
}

function run(program: string, args: string[], what: string, { cwd, env }: Context): Promise<string> {
  const options = { cwd, env, timeout: TIMEOUT_MS, maxBuffer: Number.POSITIVE_INFINITY, windowsHide: true };
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const lines = stripVTControlCharacters(stderr).split(/\r?\n/).filter(Boolean);
      reject(
        new SkillociError("program-failed", `${what} could not be used: \`cosign ${args[0]}\` failed`, {
          details: lines.slice(-MAX_LINES_SHOWN),
          hint: "Check the URI, your login to the KMS, and that cosign is version 3. A plugin is sigstore-kms-SCHEME on PATH.",
        }),
      );
    }).stdin?.end();
  });
}
