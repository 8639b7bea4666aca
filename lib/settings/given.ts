// What a hook or a server is given when it starts.
import type { Hook, McpServer } from "../bundle/model.ts";
import {
  asVariableName,
  type Configurable,
  givenTo,
  isSystemVariable,
  type KnownSetting,
  knownSettings,
  namedBy,
  OPTION_PREFIX,
  spellingsOf,
} from "../bundle/settings.ts";
import type { Context, Environment } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { configArgs, fetchValue, type Owner, statesOf } from "./resolve.ts";

export interface ServerValues {
  /** What `skilloci config` calls the bundle. */
  readonly bundle?: string;
  /** By what stands between `${` and `}`. A setting that has no value is there, as undefined. */
  readonly placeholders: ReadonlyMap<string, string | undefined>;
  /** Each by its key, for masking what a server prints. */
  readonly secrets: readonly [string, string][];
  /** Undefined takes an inherited variable away. */
  readonly env: Environment;
}

/** What `pin` gives a server for a required setting that has no value. */
export const STAND_IN = "not-set";

export const NO_VALUES: ServerValues = { placeholders: new Map(), secrets: [], env: {} };

interface Fetched {
  readonly setting: KnownSetting;
  readonly value: string | undefined;
  readonly isUnset: boolean;
}

/** `standIn` takes the place of a required setting that has no value. Without it, that is an error. */
export async function serverValues(
  owner: Owner,
  bundle: Configurable,
  [name, server]: readonly [string, McpServer],
  context: Context,
  standIn?: string,
): Promise<ServerValues> {
  const all = knownSettings({ ...bundle, mcpServers: { ...bundle.mcpServers, [name]: server } });
  const fetched = await fetchAll(owner, givenTo(server, all), context);
  const lacks = ({ setting, isUnset }: Fetched): boolean => isUnset && setting.required === true;
  // Whether a plain variable is needed is up to each of its placeholders.
  const declared = fetched.filter(({ setting }) => !setting.fromEnvironment);
  if (standIn === undefined) requireValues(`The MCP server ${name}`, owner, declared.filter(lacks));
  const set = fetched.filter((one) => declared.includes(one) || one.value !== undefined);
  return {
    bundle: owner.name,
    placeholders: new Map(
      set.flatMap((one) => spellingsOf(one.setting).map((spelling) => [spelling, lacks(one) ? standIn : one.value])),
    ),
    secrets: set.flatMap(({ setting, value }): [string, string][] =>
      setting.secret && value ? [[setting.key, value]] : [],
    ),
    env: Object.fromEntries(
      declared.flatMap(({ setting: { exported, secret, variable }, value }) =>
        // The shell's variable of the same name was never meant for this server.
        variable && (exported || (secret && !isSystemVariable(variable))) ? [[variable, exported && value]] : [],
      ),
    ),
  };
}

/** The variables that hold a hook's settings. `seconds` is how long a keychain or a command may take. */
export async function hookValues(
  owner: Owner,
  bundle: Configurable,
  hook: Hook & { readonly name: string },
  context: Context,
  seconds: number,
): Promise<Environment> {
  const all = knownSettings({ ...bundle, hooks: [...bundle.hooks, hook] });
  const fetched = await fetchAll(owner, givenTo(hook, all), context, seconds);
  // One that the line does not name may be for a server alone.
  const named = namedBy(hook);
  const lacking = fetched.filter(({ setting, isUnset }) => isUnset && setting.required && named.includes(setting.name));
  requireValues(`The hook ${hook.name}`, owner, lacking);
  const inherited = Object.keys(context.env).filter((name) => name.startsWith(OPTION_PREFIX));
  return Object.fromEntries([
    ...inherited.map((name) => [name, undefined]),
    ...fetched.flatMap(({ setting: { name, exported, variable }, value }) => [
      [OPTION_PREFIX + asVariableName(name), value],
      ...(exported ? [[variable, value]] : []),
    ]),
  ]);
}

async function fetchAll(
  owner: Owner,
  settings: readonly KnownSetting[],
  context: Context,
  seconds?: number,
): Promise<Fetched[]> {
  return Promise.all(
    (await statesOf(owner, settings, context)).map(async (state) => ({
      setting: state.setting,
      value: await fetchValue(owner, state, context, seconds),
      isUnset: state.source === "unset",
    })),
  );
}

function requireValues(part: string, owner: Owner, lacking: readonly Fetched[]): void {
  if (lacking.length === 0) return;
  const keys = lacking.map(({ setting }) => setting.key).join(", ");
  const lines = lacking.map(({ setting }) => `\`skilloci config ${configArgs(owner, setting)}\``);
  throw new SkillociError("invalid-input", `${part} needs ${keys}, which ${lines[1] ? "are" : "is"} not set`, {
    hint: `Run ${lines.join(" and ")}.`,
  });
}
