// Where each setting's value comes from. The launcher loads this, so what is heavy loads only when it is used.
import { join } from "node:path";
import type { KnownSetting } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import { readIfPresent } from "../support/files.ts";
import { KEYCHAINS, readSecret } from "./keychain.ts";
import { outputOf } from "./program.ts";
import { withHome } from "./types.ts";
import { isPlain, readValues, type StoredValue } from "./values.ts";

/** The bundle that values belong to. */
export interface Owner {
  /** What `skilloci config` calls it. */
  readonly name: string;
  /** See `bundleKey`. */
  readonly key: string;
}

export type ValueSource = "user" | "file" | "keychain" | "command" | "environment" | "machine" | "default" | "unset";

export interface SettingState {
  readonly setting: KnownSetting;
  readonly source: ValueSource;
  /** Only where it is no secret, and known without running anything. */
  readonly value?: string;
  readonly stored?: StoredValue;
}

/** A harness waits about half a minute for a server. */
const COMMAND_SECONDS = 20;

/** It opens no keychain and runs no command. */
export async function statesOf(
  owner: Owner,
  settings: readonly KnownSetting[],
  context: Context,
): Promise<SettingState[]> {
  if (settings.length === 0) return [];
  const { values } = readValues(context, owner.key);
  const mayHaveDefaults =
    settings.some(({ id, secret, fromEnvironment }) => !values[id] && (!secret || fromEnvironment)) &&
    [context.dirs.machineConfig, context.dirs.config].some((folder) =>
      readIfPresent(join(folder, "config.yaml"))?.includes("settings"),
    );
  const defaults = mayHaveDefaults
    ? await (await import("./machine.ts")).machineDefaults(owner, settings, context)
    : undefined;
  return settings.map((setting): SettingState => {
    const { id, name, secret, fromEnvironment, type } = setting;
    const stored = values[id];
    if (stored && isPlain(stored) && !secret) return { setting, source: "user", value: stored.value, stored };
    if (stored)
      return { setting, source: "command" in stored ? "command" : "keychain" in stored ? "keychain" : "file", stored };
    if (fromEnvironment && isSetIn(context.env, name)) return { setting, source: "environment" };
    const given = defaults?.get(id) ?? setting.default;
    if (given === undefined || (given === "" && setting.required)) return { setting, source: "unset" };
    const value = type === "file" || type === "directory" ? withHome(given, context.home) : given;
    return { setting, source: defaults?.has(id) ? "machine" : "default", value };
  });
}

/** For an unset variable, a harness passes an empty text or the placeholder that we wrote in its config. */
export function isSetIn(env: Context["env"], variable: string): boolean {
  const value = env[variable];
  const unset = ["", `\${${variable}}`, `\${${variable}:-}`, `\${env:${variable}}`, `{env:${variable}}`];
  return typeof value === "string" && !unset.includes(value);
}

/** Undefined where it is unset, or left to the environment. */
export async function fetchValue(
  owner: Owner,
  { setting, value, stored }: SettingState,
  context: Context,
  seconds = COMMAND_SECONDS,
): Promise<string | undefined> {
  if (!stored) return value;
  if ("value" in stored) return stored.value;
  const isCommand = "command" in stored;
  const limit = Math.min(seconds, COMMAND_SECONDS);
  try {
    const found = isCommand
      ? (await outputOf({ run: stored.command, seconds: limit }, context)).trim()
      : await readSecret(stored.keychain, context, limit);
    if (found === "" || found.includes("\0")) throw new Error("gave no text");
    return found;
  } catch (error) {
    const what = isCommand
      ? `Your command for ${setting.key} of ${owner.name}`
      : `${setting.key} of ${owner.name} is in ${KEYCHAINS[stored.keychain.kind].title}, which`;
    const first = isCommand ? "Check that it prints the value without asking" : "Unlock it";
    throw new SkillociError("program-failed", `${what} ${messageOf(error)}`, {
      hint: `${first}, or set the value again with \`skilloci config ${configArgs(owner, setting)}\`.`,
    });
  }
}

/** Without a value, the command asks for one. */
export function configArgs({ name }: Pick<Owner, "name">, { key }: KnownSetting): string {
  return `${name} ${key}`;
}
