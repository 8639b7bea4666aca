import { posix } from "node:path";
import type { BundleIndex, FileEntry } from "../model.ts";
import { namedHooks } from "../parts.ts";
import { filesUnder } from "../paths.ts";
import { wordsOfHook } from "./mentions.ts";
import { type Capability, capability } from "./model.ts";
import { foldersOfSkill } from "./scanned.ts";

const CODE =
  /\.(sh|bash|zsh|fish|ps1|psm1|bat|cmd|vbs|[cm]?[jt]sx?|py[cwz]?|ipynb|rb|pl|php|lua|r|go|rs|java|kts?|swift|cs|awk|applescript|jar|wasm|node|exe|dll|so|dylib|whl)$/i;
const LISTS_CODE = /(^|\/)(package(-lock)?\.json|requirements[^/]*\.txt|pyproject\.toml|uv\.lock)$/;
const PROSE_OR_MEDIA =
  /(\.(md|mdx|rst|png|jpe?g|gif|webp|svg|ico|pdf|ttf|otf|woff2?)|(^|\/)(licen[cs]e|notice|copying|readme|changelog|authors|codeowners)[^/.]*(\.txt)?)$/i;
const DATA = /\.(json[cl5]?|ya?ml|toml|ini|xml|xsd|[ct]sv|txt|html?|css|tmpl|tpl|template|j2|hbs)$/i;

/** How the chosen parts come to use a file, beside holding it. Each gives the part. */
export interface Uses {
  /** The command lines that they start. */
  readonly commands: readonly (readonly [part: string, line: string])[];
  /** By path: the files that a guard's code names. Whatever they are, they decide what it lets through. */
  readonly steering: ReadonlyMap<string, string>;
  /** By path: the files that other code, or a text, names. */
  readonly mentioned: ReadonlyMap<string, string>;
}

export function isProse(path: string): boolean {
  return PROSE_OR_MEDIA.test(path);
}

export function commandsOf({ components: { hooks, mcpServers } }: BundleIndex): Uses["commands"] {
  return [
    ...namedHooks(hooks).map((hook) => [`hook:${hook.name}`, wordsOfHook(hook)] as const),
    ...Object.entries(mcpServers).flatMap(([name, server]) =>
      server.type === "stdio"
        ? [[`server:${name}`, [server.command, ...server.args, ...Object.values(server.env)].join(" ")] as const]
        : [],
    ),
  ];
}

/**
 * The files that may run. Most scripts in the wild are not executable, so names count too, and so does what a hook,
 * server or inline command names, with the data in its folder. A skill that is not chosen brings none of its own.
 */
export function scriptsOf(whole: BundleIndex, chosen: BundleIndex, uses: Uses): Capability[] {
  const inChosen = skillsByFile(chosen);
  const isWhole = chosen.components.skills.length === whole.components.skills.length;
  const inSkills = isWhole ? inChosen : skillsByFile(whole);
  const lines = uses.commands.map(([, line]) => line).join("\n");
  const named = new Map<string, string | undefined>();
  const folders = new Map<string, string | undefined>();
  for (const { path } of whole.files.filter(({ path }) => lines.includes(path))) {
    named.set(path, uses.commands.find(([, line]) => line.includes(path))?.[0]);
    const folder = `${posix.dirname(path)}/`;
    if (!folders.has(folder)) folders.set(folder, named.get(path));
  }
  const beside = [...folders];
  return whole.files.flatMap((file) => {
    const { path, executable } = file;
    const neighbour = beside.find(([folder]) => path.startsWith(folder))?.[1];
    const guard = uses.steering.get(path);
    const user = named.get(path) ?? guard ?? neighbour ?? uses.mentioned.get(path);
    if (!user && (!isScript(file) || (inSkills.has(path) && !inChosen.has(path)))) return [];
    const more = { part: inChosen.get(path) ?? user, substance: `${file.sha256} ${executable}` };
    if (isScript(file) || (named.has(path) && !DATA.test(path)))
      return [capability("script", path, executable ? "executable" : "", more)];
    if (guard) return [capability("data", path, "a guard reads it", more)];
    if (!named.has(path) && (!neighbour || isProse(path))) return [];
    return [
      DATA.test(path) ? capability("data", path, "a script may read it", more) : capability("script", path, "", more),
    ];
  });
}

export function isScript({ path, executable }: FileEntry): boolean {
  if (executable) return true;
  if (path.endsWith(".md")) return false;
  if (CODE.test(path) || LISTS_CODE.test(path)) return true;
  return !path.includes(".", path.lastIndexOf("/") + 1) && !isProse(path);
}

function skillsByFile({ components, files }: BundleIndex): Map<string, string> {
  const found = new Map<string, string>();
  for (const skill of components.skills) {
    const part = `skill:${skill.name}`;
    for (const folder of foldersOfSkill(skill)) for (const { path } of filesUnder(files, folder)) found.set(path, part);
  }
  return found;
}
