// Releases up to 0.2 left a plugin's settings out of the config, and wrote `${user_config.api_key}` as `${API_KEY}`.
import { settingsSchema } from "../bundle/config-schema.ts";
import { MANIFESTS } from "../bundle/hook-dialects/manifest.ts";
import type { Bundle, BundleIndex, Setting } from "../bundle/model.ts";
import { findFile, pathInSkill } from "../bundle/paths.ts";
import { secretsOf } from "../bundle/placeholders.ts";
import { asVariableName, namedBy, namesIn, ofSource, SECRET_NAME } from "../bundle/settings.ts";
import { hasCode } from "../errors.ts";
import type { Session } from "../session.ts";
import { markedInTexts } from "../source/declared-settings.ts";
import { pluginSettings } from "../source/dialects/user-config.ts";
import { runsCode } from "../store/code.ts";
import { type Records, readRecord, recordPath } from "../store/records.ts";
import { readJsonc } from "../support/documents.ts";
import { textOf } from "../support/files.ts";
import { defined, isRecord } from "../support/values.ts";
import { type Artifact, readableBundle } from "./artifact.ts";
import { installedCopy } from "./installed-copy.ts";

/** The artifact with the settings that its own signed files declare, and the record that spares reading them again. */
export async function withEarlierSettings(
  artifact: Artifact,
  session: Session,
): Promise<{ artifact: Artifact; readings?: Records }> {
  const { index, digest } = artifact;
  if (!runsCode(index) && !saysItHadSome(index)) return { artifact };
  const path = recordPath(session.context, "scans", `settings of ${digest}`);
  const settings = readRecord(path, settingsSchema) ?? (await readFromFiles(artifact, session));
  const readings = new Map([[path, Buffer.from(JSON.stringify(settings))]]);
  if (settings.length === 0) return { artifact, readings };
  const omitted = index.components.omitted?.filter((line) => !/: `(userConfig|settings)` /.test(line));
  return {
    readings,
    artifact: { ...artifact, index: { ...index, components: { ...index.components, omitted, settings } } },
  };
}

async function readFromFiles(artifact: Artifact, session: Session): Promise<Setting[]> {
  const read = (bundle: Bundle): Setting[] => originsOf(bundle).flatMap((origin) => settingsIn(bundle, origin));
  try {
    return read(installedCopy(artifact, session.installed, session.context));
  } catch (error) {
    if (!hasCode(error, "offline")) throw error;
  }
  return read(await readableBundle(artifact, session));
}

function settingsIn(bundle: Bundle, origin: string | undefined): Setting[] {
  const { skills, commands, agents } = bundle.components;
  const texts = (): Buffer[] =>
    [
      ...ofSource(skills, { origin }).map((skill) => pathInSkill(skill, "SKILL.md")),
      ...ofSource([...commands, ...agents], { origin }).map(({ path }) => path),
    ].map((path) => bundle.read(path));
  const file = manifestOf(bundle, origin);
  const found = file ? declaredIn(file, bundle) : saysItHadSome(bundle) ? inferred(bundle, origin, texts()) : [];
  return markedInTexts(found, texts).map((setting) =>
    defined({ ...setting, origin, variable: setting.variable ?? asVariableName(setting.name) }),
  );
}

/** Those releases published a plugin whatever these fields held. */
function declaredIn(file: string, bundle: Bundle): Setting[] {
  const bytes = bundle.read(file);
  try {
    const fields = readJsonc(bytes, file);
    return isRecord(fields) ? pluginSettings({ file, fields }) : [];
  } catch (error) {
    if (hasCode(error, "invalid-input")) return [];
    throw error;
  }
}

/** The manifest was not packed, so any variable without a default may have been a setting, and a secret. */
function inferred({ components }: Bundle, origin: string | undefined, texts: readonly Buffer[]): Setting[] {
  const variables = ofSource(Object.values(components.mcpServers), { origin })
    .flatMap(secretsOf)
    .filter(({ variable, fallback }) => fallback === undefined && variable !== "HOME");
  const named = [...texts.flatMap((bytes) => namesIn(textOf(bytes))), ...components.hooks.flatMap(namedBy)];
  const settings = new Map<string, Setting>();
  for (const { variable } of variables)
    settings.set(variable, { name: variable.toLowerCase(), variable, secret: true, required: true });
  for (const name of named)
    settings.set(asVariableName(name), { name, required: true, ...(SECRET_NAME.test(name) && { secret: true }) });
  return [...settings.values()];
}

function saysItHadSome({ components }: BundleIndex): boolean {
  return components.omitted?.some((line) => line.includes(": `userConfig` ")) ?? false;
}

function originsOf({ origins = {} }: BundleIndex): (string | undefined)[] {
  return [undefined, ...Object.keys(origins)];
}

function manifestOf({ files }: BundleIndex, origin: string | undefined): string | undefined {
  return MANIFESTS.map((path) => (origin ? `${origin}/${path}` : path)).find((path) => findFile(files, path));
}
