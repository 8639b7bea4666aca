import { asVariableName, type KnownSetting, SECRET_NAME } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { loadSettings } from "../oci/settings.ts";
import { bundleKey } from "../store/key.ts";
import type { Owner } from "./resolve.ts";

/** What config.yaml gives under `settings:`, by the setting's id. An entry for the repository wins over one for the name. */
export async function machineDefaults(
  { key }: Owner,
  settings: readonly KnownSetting[],
  context: Context,
): Promise<Map<string, string>> {
  const { defaults } = await loadSettings(context);
  const name = key.replace(/_[a-f0-9]{24}$/, "");
  const entries = [
    ...defaults.filter(([bundle]) => bundle === name),
    ...defaults.filter(([bundle]) => bundleKey(name, bundle, context.cwd) === key),
  ].flatMap(([, values]) => Object.entries(values));
  // Every user can read that file.
  const open = settings.filter((one) => (one.fromEnvironment ? !SECRET_NAME.test(one.name) : !one.secret));
  return new Map(
    entries.flatMap(([given, value]) =>
      open
        .filter((setting) => asVariableName(setting.key) === asVariableName(given))
        .map(({ id }): [string, string] => [id, String(value)]),
    ),
  );
}
