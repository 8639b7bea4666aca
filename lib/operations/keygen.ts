import { generateKeyPair } from "node:crypto";
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import type { CommonOptions, Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { ignoreKey } from "../follow/ignore-key.ts";
import { type Backup, backUp } from "../install/backup.ts";
import { withSession } from "../session.ts";
import { readIfPresent, writeAtomically } from "../support/files.ts";
import { findPassword, sealPrivateKey } from "../trust/private-key.ts";
import { publicKeyOf, publicKeyPem } from "../trust/public-key.ts";
import { defaultKeyPrefix } from "../trust/sign-with-key.ts";
import { describeSigner } from "../trust/signer.ts";

export interface KeygenOptions extends CommonOptions {
  /** Writes `OUTPUT.key` and `OUTPUT.pub`. Default: the user's default key, which `push` finds by itself. */
  readonly output?: string;
  /** Replace files that exist, after copying them to the backups. */
  readonly force?: boolean;
  /** Empty for none. A function is asked only when neither password variable is set. */
  readonly password?: string | (() => Promise<string>);
}

export interface KeygenResult {
  readonly privateKeyFile: string;
  readonly publicKeyFile: string;
  /** As the lockfile and a policy hold it. */
  readonly publicKey: string;
  /** As messages name this key. */
  readonly signer: string;
  /** Whether the private key is inside a git repository, which now ignores it. */
  readonly ignoredByGit: boolean;
  /** Where the files that were replaced are kept. */
  readonly backups: readonly Backup[];
}

export function keygen(options: KeygenOptions = {}): Promise<KeygenResult> {
  return withSession(options, async ({ context }) => {
    const prefix = prefixOf(options.output, context);
    const [privateKeyFile, publicKeyFile] = [`${prefix}.key`, `${prefix}.pub`];
    const inTheWay = (): string[] => {
      const files = [privateKeyFile, publicKeyFile].filter(readIfPresent);
      if (files.length === 0 || options.force) return files;
      throw new SkillociError("conflict", `${files[0]} already exists`, {
        hint: "Use that key, choose another --output, or add --force to replace it and keep a backup.",
      });
    };
    inTheWay();

    // The synchronous form can deadlock on Node 20, if its job is garbage-collected while the key is being exported.
    const { privateKey } = await promisify(generateKeyPair)("ec", { namedCurve: "P-256" });
    const publicKey = publicKeyOf(privateKey, "The new key");
    const password = await newPassword(options, context);
    const sealed = await sealPrivateKey(privateKey, password);

    // Looked at again, since a prompt can stay open for a long time.
    const backups = inTheWay().map((file) => backUp(context, realpathSync(file), file));
    const ignoredByGit = ignoreKey(privateKeyFile, password !== "", context);
    writeAtomically(privateKeyFile, sealed, 0o600);
    writeAtomically(publicKeyFile, publicKeyPem(publicKey));
    return {
      privateKeyFile,
      publicKeyFile,
      publicKey,
      signer: describeSigner({ publicKey }),
      ignoredByGit,
      backups,
    };
  });
}

function prefixOf(output: string | undefined, context: Context): string {
  if (output === undefined) return defaultKeyPrefix(context);
  if (/(^|[\\/])\.{0,2}$/.test(output)) {
    throw new SkillociError("invalid-input", "--output names a folder", {
      hint: "Add a name for the key, as in keys/team.",
    });
  }
  return resolve(context.cwd, output.replace(/(?<=[^\\/])\.(key|pub)$/, ""));
}

async function newPassword(options: KeygenOptions, context: Context): Promise<string> {
  const password = await findPassword(options.password, context);
  if (password !== undefined) return password;
  throw new SkillociError("invalid-input", "The new key needs a password, and there is no terminal to ask on", {
    hint: "Set SKILLOCI_KEY_PASSWORD. An empty value leaves the key unprotected.",
  });
}
