import type { BundleIndex } from "../bundle/model.ts";
import {
  asVariableName,
  dottedPath,
  givenTo,
  isBridged,
  type KnownSetting,
  knownSettings,
} from "../bundle/settings.ts";
import type { CommonOptions, Context } from "../context.ts";
import { hintFrom, SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { type Project, withProject } from "../project/project.ts";
import { scopeFlags } from "../project/scope-flags.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { verifyLocked } from "../resolve/verified.ts";
import { KEYCHAINS } from "../settings/keychain.ts";
import { type Owner, type SettingState, statesOf, type ValueSource } from "../settings/resolve.ts";
import { type NewValue, saveValue } from "../settings/save.ts";
import { isPlain, readValues, valuesPath } from "../settings/values.ts";
import { bundleKey, linkKey } from "../store/key.ts";
import type { SettingsOptions } from "../sync/settings.ts";

export interface ConfigOptions
  extends CommonOptions,
    ScopeOptions,
    RegistryOptions,
    Pick<SettingsOptions, "askSetting"> {
  /** As the lockfile names it. A bundle that the project lacks is looked for in the global install. */
  readonly bundle: string;
  /** Without it, all settings are listed. */
  readonly key?: string;
  readonly value?: string;
  /** A shell line that prints the value. It runs each time that a hook or server needs it. */
  readonly command?: string;
  readonly unset?: boolean;
}

export interface SettingSummary extends Pick<KnownSetting, "key" | "description" | "type" | "options"> {
  readonly secret: boolean;
  readonly required: boolean;
  readonly source: ValueSource;
  /** Never a secret. */
  readonly value?: string;
  /** The keychain or the file that holds a secret. */
  readonly place?: string;
}

export interface ConfigResult {
  readonly bundle: string;
  readonly settings: readonly SettingSummary[];
  readonly changed: boolean;
  readonly next: readonly string[];
}

interface Configured extends Owner {
  readonly bundle: BundleIndex;
  readonly digest?: string;
}

/** Lists or sets this user's values for one bundle. They hold in every project and harness. */
export async function config(options: ConfigOptions): Promise<ConfigResult> {
  const { bundle: name, key, value, command, unset, global, project } = options;
  const ways = [value, command, unset || undefined].filter((way) => way !== undefined);
  if (ways.length > (key === undefined ? 0 : 1) || command?.trim() === "") {
    throw new SkillociError("invalid-input", "Name one setting, and one of a value, --stdin, --command and --unset", {
      hint: `For example: \`skilloci config ${name} KEY --command "gh auth token"\`.`,
    });
  }
  const names: string[] = [];
  for (const scope of global || project ? [options] : [options, { ...options, global: true }]) {
    const result = await withProject(scope, async (opened) => {
      names.push(...opened.state.lock.bundles.keys(), ...opened.state.project.bundles.keys());
      const found = await findBundle(opened, name);
      return found && configure(opened, found, scope);
    });
    if (result) return result;
  }
  throw new SkillociError("invalid-input", `No bundle named ${name} is installed here`, {
    details: [...new Set(names)],
    advice: (line) => `Name one that ${line("status")} lists.`,
  });
}

async function findBundle({ session, workspace, state }: Project, name: string): Promise<Configured | undefined> {
  const [linkedRoot, locked] = [state.project.bundles.get(name)?.linkedRoot, state.lock.bundles.get(name)];
  if (linkedRoot) {
    const { bundle } = await (await import("../resolve/compose.ts")).readComposed(session, linkedRoot, {});
    return { name, bundle, key: linkKey(name, linkedRoot) };
  }
  if (!locked) return undefined;
  const { index, digest } = (await verifyLocked(session, workspace, name, locked)).artifact;
  return { name, bundle: index, digest, key: bundleKey(index.name, locked.repository, workspace.folder) };
}

async function configure({ context }: Project, owner: Configured, options: ConfigOptions): Promise<ConfigResult> {
  const declared = knownSettings(owner.bundle.components);
  const all =
    options.key === undefined || options.unset ? [...declared, ...leftOver(owner, declared, context)] : declared;
  const setting = options.key === undefined ? undefined : settingNamed(options.key, all, owner);
  const given = setting && (await newValue(owner, setting, options));
  const changed = setting !== undefined && (given !== undefined || options.unset === true);
  if (setting && options.command !== undefined && isInFiles(setting, owner.bundle))
    context.warn(`A command's output reaches only hooks and servers, so installed files will lack ${setting.key}`);
  if (changed) await saveValue(owner, setting, given, context);
  const states = await statesOf(owner, setting ? [setting] : all, context);
  const write = owner.digest ? "pull" : "link";
  const refresh = hintFrom(
    (line) => `Installed files hold this value, so run ${line(write)}.`,
    () => scopeFlags(options),
  );
  return {
    bundle: owner.name,
    settings: states.map((state) => summaryOf(state, valuesPath(context, owner.key))),
    changed,
    next: changed && isInFiles(setting, owner.bundle) ? [refresh] : [],
  };
}

/** The values that were set for another version, and that this one has no setting for. */
function leftOver({ key }: Owner, declared: readonly KnownSetting[], context: Context): KnownSetting[] {
  const description = "This version has no such setting. --unset forgets it.";
  return Object.entries(readValues(context, key).values)
    .filter(([id]) => !declared.some((one) => one.id === id))
    .map(([id, stored]) => ({
      id,
      key: dottedPath(id),
      name: id,
      description,
      secret: isPlain(stored) ? undefined : true,
    }));
}

function settingNamed(key: string, all: readonly KnownSetting[], { name }: Owner): KnownSetting {
  const found =
    all.find((one) => one.key === key) ?? all.find((one) => asVariableName(one.key) === asVariableName(key));
  if (found) return found;
  // The word is not repeated: it may be a secret that was typed in the key's place.
  throw new SkillociError("invalid-input", `${name} has no setting of that name`, {
    details: all.map((one) => one.key),
    hint: `\`skilloci config ${name}\` lists its settings.`,
  });
}

async function newValue({ name }: Owner, setting: KnownSetting, options: ConfigOptions): Promise<NewValue> {
  const { value, command, unset, askSetting } = options;
  if (command !== undefined) return { command };
  if (value !== undefined) return { value };
  const answer = unset ? undefined : await askSetting?.({ ...setting, bundle: name });
  return answer ? { value: answer } : undefined;
}

function isInFiles(setting: KnownSetting, { components: { mcpServers, settings } }: BundleIndex): boolean {
  const direct = Object.values(mcpServers).filter((server) => server.type !== "stdio" && !isBridged(server, settings));
  return !setting.secret && (setting.inTexts || direct.some((server) => givenTo(server, [setting]).length > 0));
}

function summaryOf({ setting, source, value, stored }: SettingState, file: string): SettingSummary {
  const { key, description, type, options, secret = false, required = false } = setting;
  const keychain = stored && "keychain" in stored ? KEYCHAINS[stored.keychain.kind].title : undefined;
  const shown = secret ? undefined : value;
  return {
    key,
    description,
    type,
    options,
    secret,
    required,
    source,
    value: shown,
    place: source === "file" ? file : keychain,
  };
}
