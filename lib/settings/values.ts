// One file for each bundle, which only this user can read. The launcher loads this, so it imports nothing heavy.
import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { readIfPresent, textOf, writeAtomically } from "../support/files.ts";
import { isRecord } from "../support/values.ts";
import type { KeychainEntry } from "./keychain.ts";

/** A value that was given as a secret stays one, even if a later version stops calling it so. */
export type StoredValue =
  | { readonly value: string; readonly secret?: true }
  | { readonly command: string }
  | { readonly keychain: KeychainEntry };

export interface StoredValues {
  /** By the setting's id. */
  readonly values: Readonly<Record<string, StoredValue>>;
  /** The digest of the release that the user last set a value for. */
  readonly setFor?: string;
}

function settingsFolder({ dirs }: Pick<Context, "dirs">): string {
  return join(dirname(dirs.store), "settings");
}

/** `key` is the bundle's key. */
export function valuesPath(context: Context, key: string): string {
  return join(settingsFolder(context), `${key}.json`);
}

export function readValues(context: Context, key: string): StoredValues {
  const path = valuesPath(context, key);
  const bytes = readIfPresent(path);
  if (!bytes) return { values: {} };
  try {
    const stored: unknown = JSON.parse(textOf(bytes));
    if (isRecord(stored) && isRecord(stored.values) && Object.values(stored.values).every(isStoredValue))
      return stored as unknown as StoredValues;
  } catch {
    // The parser's message would quote the file.
  }
  throw new SkillociError("invalid-input", `${path} is damaged`, {
    hint: "Delete it, and set the bundle's values again with `skilloci config`.",
  });
}

export function saveValues(context: Context, key: string, stored: StoredValues): void {
  const path = valuesPath(context, key);
  if (Object.keys(stored.values).length === 0) {
    rmSync(path, { force: true });
    return;
  }
  mkdirSync(dirname(path), { recursive: true });
  chmodSync(dirname(path), 0o700);
  writeAtomically(path, `${JSON.stringify(stored, null, 2)}\n`, 0o600);
}

export function isPlain(stored: StoredValue): stored is { readonly value: string } {
  return "value" in stored && !stored.secret;
}

function isStoredValue(stored: unknown): boolean {
  return isRecord(stored) && (typeof (stored.value ?? stored.command) === "string" || isRecord(stored.keychain));
}
