import type { BundleIndex } from "../bundle/model.ts";
import { type KnownSetting, knownSettings } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { hasCode, messageOf } from "../errors.ts";
import { configArgs, type Owner, type SettingState, statesOf } from "../settings/resolve.ts";

/** A setting that a bundle needs, and that has no value. */
export interface SettingQuestion extends Pick<KnownSetting, "key" | "description" | "secret" | "required" | "options"> {
  readonly bundle: string;
}

export interface SettingsOptions {
  /** Asked for each setting that is needed and has no value. An empty answer leaves it unset. */
  readonly askSetting?: (question: SettingQuestion) => Promise<string | undefined>;
  readonly dryRun?: boolean;
}

/** Where each setting's value comes from, once the user was asked for those that are missing. */
export async function settingsFor(
  owner: Owner & { readonly digest?: string },
  { components }: BundleIndex,
  { askSetting, dryRun }: SettingsOptions,
  context: Context,
): Promise<SettingState[]> {
  const settings = knownSettings(components);
  const states = await statesOf(owner, settings, context);
  // A plain variable may be set where the harness starts.
  const missing = states.filter(isMissing).filter(({ setting }) => !setting.fromEnvironment);
  if (!askSetting || dryRun || missing.length === 0) return states;
  const { saveValue } = await import("../settings/save.ts");
  for (const { setting } of missing) {
    const { key, description, secret, required, options } = setting;
    const value = await askSetting({ bundle: owner.name, key, description, secret, required, options });
    if (!value) continue;
    await saveValue(owner, setting, { value }, context).catch((error: unknown) => {
      if (!hasCode(error, "invalid-input")) throw error;
      context.warn(`${messageOf(error)}, so it stays unset`);
    });
  }
  return statesOf(owner, settings, context);
}

/** Bundles are rendered side by side, and a terminal holds one question. */
export function oneAtATime({ askSetting, dryRun }: SettingsOptions): SettingsOptions {
  let last: Promise<string | undefined> = Promise.resolve(undefined);
  const inTurn = (question: SettingQuestion): typeof last => {
    last = last.then(() => askSetting?.(question));
    return last;
  };
  return { dryRun, askSetting: askSetting && inTurn };
}

/** An extension does not say which of its variables it can do without, so each one is asked for. */
function isMissing({ setting, source }: SettingState): boolean {
  return source === "unset" && Boolean(setting.required || setting.exported);
}

export function howToSet(name: string, setting: KnownSetting): string {
  const line = `\`skilloci config ${configArgs({ name }, setting)}\``;
  return setting.fromEnvironment
    ? `Run ${line}, or set it in the environment that starts the harness.`
    : `Run ${line}.`;
}

export function missingLines(name: string, states: readonly SettingState[]): string[] {
  return states
    .filter(isMissing)
    .map(
      ({ setting }) => `${name} ${setting.required ? "needs" : "may need"} ${setting.key}. ${howToSet(name, setting)}`,
    );
}
