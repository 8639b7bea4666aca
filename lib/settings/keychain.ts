// A keychain is reached through its own program, which the user has already allowed to open it.
import { delimiter, dirname } from "node:path";
import type { Context } from "../context.ts";
import { outputOf } from "./program.ts";

export type KeychainKind = "secret-service" | "macos" | "pass" | "credential-helper";

/** Where one secret is kept. */
export interface KeychainEntry {
  readonly kind: KeychainKind;
  /** Absolute, since a harness that was opened from the desktop has a bare PATH. */
  readonly program: string;
  readonly account: string;
  /** What the program finds the keychain by, for a harness that passes no variables on. */
  readonly env: Readonly<Record<string, string>>;
}

interface Keychain {
  readonly title: string;
  readonly variables: readonly string[];
  /** Each gives the arguments, and then the input. */
  store(account: string, secret: string): KeychainCall;
  read(account: string): KeychainCall;
  erase(account: string): KeychainCall;
  decode?(output: string): string;
}

type KeychainCall = [args: string[], input?: string];

const BUS = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];
const GPG = ["PASSWORD_STORE_DIR", "GNUPGHOME", "XDG_RUNTIME_DIR"];
/** `.invalid` is never a registry's name. */
const addressOf = (account: string): string => `https://skilloci.invalid/${account}`;

export const KEYCHAINS: Readonly<Record<KeychainKind, Keychain>> = {
  "secret-service": {
    title: "the Secret Service",
    variables: BUS,
    store: (account, secret) => [["store", `--label=skilloci ${account}`, "skilloci", account], secret],
    read: (account) => [["lookup", "skilloci", account]],
    erase: (account) => [["clear", "skilloci", account]],
  },
  macos: {
    title: "the macOS keychain",
    variables: [],
    // `-i` reads the command from the input. Base64 needs no quoting there.
    store: (account, secret) => [
      ["-i"],
      `add-generic-password -U -s skilloci -a ${account} -w ${Buffer.from(secret).toString("base64")}\n`,
    ],
    read: (account) => [["find-generic-password", "-s", "skilloci", "-a", account, "-w"]],
    erase: (account) => [["delete-generic-password", "-s", "skilloci", "-a", account]],
    decode: (output) => Buffer.from(output, "base64").toString(),
  },
  pass: {
    title: "pass",
    variables: GPG,
    store: (account, secret) => [["insert", "--multiline", "--force", `skilloci/${account}`], secret],
    read: (account) => [["show", `skilloci/${account}`]],
    erase: (account) => [["rm", "--force", `skilloci/${account}`]],
  },
  "credential-helper": {
    title: "Docker's credential helper",
    variables: [...BUS, ...GPG],
    store: (account, secret) => [
      ["store"],
      JSON.stringify({ ServerURL: addressOf(account), Username: "skilloci", Secret: secret }),
    ],
    read: (account) => [["get"], addressOf(account)],
    erase: (account) => [["erase"], addressOf(account)],
    decode: (output) => JSON.parse(/"Secret"\s*:\s*("(?:[^"\\]|\\.)*")/.exec(output)?.[1] ?? '""') as string,
  },
};

/** Long enough for a person to unlock a keychain. */
const UNLOCK_SECONDS = 60;

export async function readSecret(entry: KeychainEntry, context: Context, seconds = UNLOCK_SECONDS): Promise<string> {
  const { read, decode } = KEYCHAINS[entry.kind];
  const output = await call(entry, read(entry.account), context, seconds);
  return decode ? decode(output) : output;
}

/** It is read back, since some programs drop or cut what they cannot keep, and report no error. */
export async function storeSecret(entry: KeychainEntry, secret: string, context: Context): Promise<void> {
  await call(entry, KEYCHAINS[entry.kind].store(entry.account, secret), context);
  if ((await readSecret(entry, context)) === secret) return;
  await eraseSecret(entry, context).catch(() => {});
  throw new Error("gave back something else");
}

export async function eraseSecret(entry: KeychainEntry, context: Context): Promise<void> {
  await call(entry, KEYCHAINS[entry.kind].erase(entry.account), context);
}

function call(
  entry: KeychainEntry,
  [args, input]: KeychainCall,
  context: Context,
  seconds = UNLOCK_SECONDS,
): Promise<string> {
  const { program } = entry;
  const key = Object.keys(context.env).find((name) => /^path$/i.test(name)) ?? "PATH";
  const path = [dirname(program), context.env[key]].filter(Boolean).join(delimiter);
  // The bus may change with each login, while a password store stays where it was.
  const session = BUS.flatMap((name) => (context.env[name] ? [[name, context.env[name]]] : []));
  const env = { ...context.env, ...entry.env, ...Object.fromEntries(session), [key]: path };
  return outputOf({ run: [program, ...args], input, seconds }, { ...context, env });
}
