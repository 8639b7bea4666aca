import { join, posix } from "node:path";
import { inventoryOf } from "../bundle/content.ts";
import type { Bundle } from "../bundle/model.ts";
import { type NamedPart, namedParts, PluginNames } from "../bundle/plugin-names.ts";
import { type KnownSetting, NAMED_SETTING, ofSource } from "../bundle/settings.ts";
import { slugOf } from "../harness/place/clashes.ts";
import type { Profile } from "../harness/profile.ts";
import { type Anchor, absoluteAnchor } from "../harness/texts/anchor.ts";
import { type RewriteContext, rewriteFile } from "../harness/texts/rewrite.ts";
import { surveyOf } from "../harness/texts/survey.ts";
import { sharedStates } from "../settings/texts.ts";
import { pluginName } from "./packaging.ts";
import { declaredSettings, optionKey } from "./settings.ts";

/** The bundle with its paths and names rewritten for a native plugin at `dir`, and the files that this changed. */
export function withNativeReferences(
  bundle: Bundle,
  profile: Profile,
  dir: string,
): { bundle: Bundle; changed: Map<string, Buffer> } {
  const changed = new Map<string, Buffer>();
  const plugin = pluginName(bundle.name);
  const { rootVariable } = profile;
  const settings = declaredSettings({ bundle });
  // Claude Code loads its own plugins as they were written.
  const isAsWritten = rootVariable && !bundle.origins && (bundle.components.namespace ?? bundle.name) === plugin;
  if (isAsWritten && settings.length === 0) return { bundle, changed };

  const { texts, rooted } = surveyOf(bundle);
  const below = (path: string): Anchor =>
    rootVariable ? { text: posix.join(rootVariable, path) } : absoluteAnchor(join(dir, path));
  const around: RewriteContext = {
    names: new PluginNames([bundle]),
    nameOf: (part) => nativeName(part, plugin, profile),
    renamed: [],
    toolPrefix: rootVariable ? `mcp__plugin_${plugin}_` : "mcp__",
    rooted,
    // The plugin may be handed on, so it holds only the bundle's defaults.
    settings: rootVariable ? undefined : sharedStates(settings.map((setting) => ({ setting, source: "unset" }))),
    root: (origin) => below(origin ?? "."),
    skill: (name, written) =>
      written === profile.skillVariable
        ? undefined
        : below(bundle.components.skills.find((skill) => skill.name === name)?.path ?? "."),
  };
  const parts = namedParts(bundle);
  const singles = parts.filter(({ kind }) => kind !== "skills").map(({ path }) => path);
  for (const path of new Set([...texts, ...singles])) {
    const part = parts.find((one) => one.path === "." || `${path}/`.startsWith(`${one.path}/`));
    const bytes = bundle.read(path);
    const placed = isAsWritten ? bytes : rewriteFile(bytes, path, { bundle, path, part }, around);
    const rewritten = rootVariable && part ? withOptions(placed, ofSource(settings, part)) : placed;
    if (rewritten !== bytes) changed.set(path, rewritten);
  }
  const entries = new Map(
    inventoryOf(Array.from(changed, ([path, content]) => ({ path, content }))).map((entry) => [entry.path, entry]),
  );
  const files = bundle.files.map((file) => ({ ...file, ...entries.get(file.path) }));
  return { bundle: { ...bundle, files, read: (path) => changed.get(path) ?? bundle.read(path) }, changed };
}

/** Claude Code fills in its own spelling. */
function withOptions(bytes: Buffer, settings: readonly KnownSetting[]): Buffer {
  const text = bytes.toString("latin1");
  const spelled = text.replace(NAMED_SETTING, (whole, name: string) => {
    const setting = settings.find((one) => one.name === name);
    return setting ? `\${user_config.${optionKey(setting)}}` : whole;
  });
  return spelled === text ? bytes : Buffer.from(spelled, "latin1");
}

function nativeName({ kind, name }: NamedPart, plugin: string, profile: Profile): string {
  const isSlug = kind === "agents" ? profile.agents?.lowerCase : kind === "commands" && !profile.commands;
  const own = isSlug ? slugOf(name) : name.replaceAll("/", profile.commands?.separator ?? ":");
  return profile.qualifiesNames ? `${plugin}:${own}` : own;
}
