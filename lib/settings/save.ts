import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { KnownSetting } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { messageOf } from "../errors.ts";
import { authFilePaths, readAuthFile } from "../oci/credentials/auth-file.ts";
import { helperProgram } from "../oci/credentials/helper.ts";
import { findProgram } from "../support/programs.ts";
import { eraseSecret, KEYCHAINS, type KeychainEntry, type KeychainKind, storeSecret } from "./keychain.ts";
import type { Owner } from "./resolve.ts";
import { checkedValue } from "./types.ts";
import { readValues, type StoredValue, saveValues } from "./values.ts";

/** Undefined unsets. */
export type NewValue = { readonly value: string } | { readonly command: string } | undefined;

export async function saveValue(
  { key, digest }: Owner & { readonly digest?: string },
  setting: KnownSetting,
  given: NewValue,
  context: Context,
): Promise<void> {
  // A damaged file is reported before a keychain gets an entry that nothing would name.
  readValues(context, key);
  const stored = given && "value" in given ? await keep(key, setting, given.value, context) : given;
  const before = readValues(context, key);
  const { [setting.id]: old, ...others } = before.values;
  const setFor = stored ? digest : before.setFor;
  saveValues(context, key, { values: stored ? { ...others, [setting.id]: stored } : others, setFor });
  if (!old || !("keychain" in old)) return;
  const { kind, account } = old.keychain;
  await eraseSecret(old.keychain, context).catch((error: unknown) =>
    context.warn(`The earlier value stays in ${KEYCHAINS[kind].title}, as ${account}: it ${messageOf(error)}`),
  );
}

async function keep(key: string, setting: KnownSetting, given: string, context: Context): Promise<StoredValue> {
  const value = checkedValue(setting, given, context);
  if (!setting.secret) return { value };
  // A name of its own, so that a failure leaves the earlier value whole.
  const account = `${key}/${setting.name}-${randomUUID().slice(0, 8)}`;
  for (const keychain of await keychainsHere(account, context)) {
    try {
      await storeSecret(keychain, value, context);
      return { keychain };
    } catch (error) {
      context.warn(`${setting.key} was not put into ${KEYCHAINS[keychain.kind].title}, which ${messageOf(error)}`);
    }
  }
  return { value, secret: true };
}

/** The system's own come first. */
async function keychainsHere(account: string, context: Context): Promise<KeychainEntry[]> {
  const { env, home, platform } = context;
  const hasBus = env.DBUS_SESSION_BUS_ADDRESS || (env.XDG_RUNTIME_DIR && existsSync(join(env.XDG_RUNTIME_DIR, "bus")));
  const hasPasswordStore = existsSync(join(env.PASSWORD_STORE_DIR || join(home, ".password-store"), ".gpg-id"));
  const { credsStore } = readAuthFile(authFilePaths(context)[0]);
  const candidates: [KeychainKind, string | false | undefined][] = [
    ["macos", platform === "darwin" && "security"],
    ["secret-service", Boolean(hasBus) && "secret-tool"],
    ["pass", hasPasswordStore && "pass"],
    ["credential-helper", credsStore && /^\w[\w.-]*$/.test(credsStore) ? helperProgram(credsStore) : undefined],
  ];
  const entries: KeychainEntry[] = [];
  for (const [kind, name] of candidates) {
    const program = name && (await findProgram(name, context));
    const variables = KEYCHAINS[kind].variables.flatMap((one) => (env[one] ? [[one, env[one]]] : []));
    if (program) entries.push({ kind, program, account, env: Object.fromEntries(variables) });
  }
  return entries;
}
