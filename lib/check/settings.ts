import { secretsOf } from "../bundle/placeholders.ts";
import { givenTo, isBridged, knownSettings, ofSource } from "../bundle/settings.ts";
import type { Context } from "../context.ts";
import { asSkillociError } from "../errors.ts";
import { fetchValue, isSetIn, type SettingState, statesOf } from "../settings/resolve.ts";
import type { DesiredState } from "../sync/compare.ts";
import { howToSet } from "../sync/settings.ts";
import type { CheckDraft } from "./checks.ts";
import { type Installed, withLinked } from "./linked.ts";

/** Reports names, never values. It opens the keychain and runs the user's commands, as the launcher would. */
export async function checkSettings(desired: DesiredState, context: Context): Promise<CheckDraft[]> {
  const checks: CheckDraft[] = [];
  for (const rendered of withLinked(desired, context)) {
    for (const state of await statesOf(rendered, knownSettings(rendered.bundle.components), context))
      checks.push(await checkSetting(rendered, state, context));
    checks.push(...checkDirectServers(rendered, context));
  }
  return checks;
}

async function checkSetting(owner: Installed, state: SettingState, context: Context): Promise<CheckDraft> {
  const { setting, source } = state;
  const servers = Object.entries(owner.bundle.components.mcpServers)
    .filter(([, server]) => givenTo(server, [setting]).length > 0)
    .map(([name]) => name);
  const check = checkOf(setting.key, servers.join(", ") || owner.name, source !== "unset", setting.required);
  if (source === "unset") return { ...check, fix: howToSet(owner.name, setting) };
  try {
    await fetchValue(owner, state, context);
    return check;
  } catch (error) {
    const { message, hint } = asSkillociError(error);
    return { ...check, status: "failed", message, fix: hint };
  }
}

/** The harness fills these in itself. */
function checkDirectServers({ bundle: { components } }: Installed, { env }: Context): CheckDraft[] {
  const { mcpServers, settings = [] } = components;
  return Object.entries(mcpServers).flatMap(([name, server]) =>
    (server.type === "stdio" || isBridged(server, settings) ? [] : secretsOf(server))
      .filter(({ variable }) => !ofSource(settings, server).some((one) => one.variable === variable))
      .map(({ variable, fallback }) => {
        const check = checkOf(variable, name, isSetIn(env, variable), fallback === undefined);
        const fix = `Set ${variable} in the environment that starts the harness.`;
        return check.status === "ok" ? check : { ...check, fix };
      }),
  );
}

function checkOf(key: string, user: string, isSet: boolean, required = false): CheckDraft {
  if (isSet) return { kind: "secret", status: "ok", message: `${key} is set, for ${user}` };
  return required
    ? { kind: "secret", status: "failed", message: `${key} is not set, and ${user} needs it` }
    : { kind: "secret", status: "note", message: `${key} is not set; it is optional for ${user}` };
}
