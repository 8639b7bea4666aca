import type { Bundle, BundleIndex, GeneratedFile, Prompt } from "../bundle/model.ts";
import { SkillociError } from "../errors.ts";
import { generateAdapter } from "../harness/adapter/generate.ts";
import { NOUNS } from "../harness/place/clashes.ts";
import { skillContents } from "../harness/place/skill-folders.ts";
import type { Profile } from "../harness/profile.ts";
import type { FileContent } from "../install/desired.ts";
import { pluginName } from "../plugin/packaging.ts";
import { installCommands, lostGuards, nativePlugin, needsFlatSkills, omissions } from "../plugin/plugin.ts";
import { hasSourceForm, unheldSubagents } from "../plugin/prompts.ts";
import { withNativeReferences } from "../plugin/references.ts";
import { type Artifact, readableBundle } from "../resolve/artifact.ts";
import type { Session } from "../session.ts";
import { sha256 } from "../support/digest.ts";
import { shellWord } from "../support/programs.ts";

const PLUGIN_FOLDER = "plugin";

/** The signed content, with the packaging that this client makes for it. The artifact's own is never read. */
export async function nativePluginOf(
  session: Session,
  artifact: Artifact,
  profile: Profile,
  dir: string,
): Promise<{ files: Map<string, FileContent>; install: string[] }> {
  const { packaging } = profile;
  const whole = await readableBundle(artifact, session);
  const lost = packaging ? lostGuards(whole, packaging) : [];
  if (lost.length > 0) {
    throw new SkillociError(
      "invalid-input",
      `A plugin for ${profile.title} cannot hold a required guard of ${whole.name}`,
      {
        details: lost,
        hint: "Leave out --plugin-dir. A plain pull installs the guard where it can, and takes --exclude.",
      },
    );
  }
  const unheld = unheldSubagents(whole, profile);
  for (const { name } of unheld) {
    session.context.warn(`The subagent ${name} was skipped: this plugin might not hold it to its tools.`);
  }
  const { bundle, changed } = withNativeReferences(without(unheld, whole), profile, dir);
  const sourceOf = (file: FileContent): FileContent => ({ ...file, from: changed.get(String(file.from)) ?? file.from });
  const files = new Map(bundle.files.map((file) => [file.path, sourceOf({ ...file, from: file.path })]));
  if (packaging && needsFlatSkills(bundle, packaging)) {
    for (const [skill, content] of skillContents(bundle))
      for (const [path, file] of content) files.set(`skills/${skill}/${path}`, sourceOf(file));
  }

  const own = generateAdapter(bundle, profile, artifact.codeId());
  const overlay = [...below(PLUGIN_FOLDER, own), ...(packaging ? nativePlugin(bundle, packaging) : [])];
  for (const { path, content, executable } of overlay)
    files.set(path, { size: content.length, sha256: sha256(content), executable, from: content });

  // A harness may read agents/ unasked, and must not find the source's form of one that was skipped or renamed.
  for (const { path } of packaging && !hasSourceForm(profile) ? bundle.components.agents : []) {
    if (path.startsWith("agents/") && !overlay.some((file) => file.path === path)) files.delete(path);
  }

  for (const omission of packaging ? omissions(bundle, packaging) : []) session.context.warn(omission);
  for (const omission of hasSourceForm(profile) ? [] : extrasOf(bundle)) session.context.warn(omission);
  const commands = profile.pluginInstall?.map((line) =>
    line.replace(/\{(dir|name)\}/g, (_, key) => (key === "dir" ? shellWord(dir) : pluginName(bundle.name))),
  );
  return { files, install: commands ?? (packaging ? installCommands(packaging, { dir, name: bundle.name }) : []) };
}

function without(agents: readonly Prompt[], bundle: Bundle): Bundle {
  const components = { ...bundle.components, agents: bundle.components.agents.filter((one) => !agents.includes(one)) };
  return { ...bundle, components, files: bundle.files.filter(({ path }) => !agents.some((one) => one.path === path)) };
}

/** Only Claude Code's format has a place for these. */
function extrasOf({ components: { extras = [], languageServers = [] } }: BundleIndex): string[] {
  return [
    ...extras.map(({ kind, name }) => `${NOUNS[kind]} ${name}`),
    ...languageServers.map(({ name }) => `language server ${name}`),
  ].map((part) => `The ${part} is not declared in this plugin; a plain \`pull\` installs it where it can.`);
}

function below(folder: string, files: readonly GeneratedFile[]): GeneratedFile[] {
  return files
    .filter(({ path }) => path.startsWith(`${folder}/`))
    .map((file) => ({ ...file, path: file.path.slice(folder.length + 1) }));
}
