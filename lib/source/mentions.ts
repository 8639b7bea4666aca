import { existsSync } from "node:fs";
import { join } from "node:path";
import { namedHooks } from "../bundle/parts.ts";
import { cleanPath } from "../bundle/paths.ts";
import { templatesOf } from "../bundle/placeholders.ts";
import { headersHelperOf } from "../bundle/server-options.ts";
import { pathsUnderRoot } from "./dialects/spellings.ts";
import { type Finding, finding } from "./findings.ts";
import { isScript, type Programs } from "./programs.ts";
import type { Tree } from "./tree.ts";

/** A path of the source that a hook or server names. */
export interface ScriptMention {
  readonly path: string;
  readonly file: string;
  readonly by: string;
  readonly part: string;
  /** It is the server's command, so it has to be there whatever its name. */
  readonly isProgram?: boolean;
}

export function mentionsOf({ hooks, servers }: Programs, tree: Tree): ScriptMention[] {
  const names = namedHooks(hooks.map(({ hook }) => hook));
  const mentions = [
    ...hooks.flatMap(({ file, hook: { on, run = [], shell = "" } }, index) =>
      [
        ...run.filter((word) => tree.has(word)),
        ...run.filter(isScript),
        ...[shell, ...run].flatMap(pathsUnderRoot),
      ].map((path) => ({ path, file, by: `the ${on} hook`, part: `hook:${names[index]?.name}` })),
    ),
    ...servers.flatMap(({ file, name, server }) => {
      const words = server.type === "stdio" ? [server.command, ...server.args] : [];
      // A relative script that is not here may be one of the user's project, unless it is only ignored.
      const relative = words
        .filter(isScript)
        .filter((word) => word.startsWith("./") || existsSync(join(tree.root, word)));
      const rooted = templatesOf(server).flatMap((text) => /\$\{PLUGIN_ROOT\}\/([^$]+)$/.exec(text)?.[1] ?? []);
      return [...relative, ...rooted, ...pathsUnderRoot(headersHelperOf(server) ?? "")].map((path) => ({
        path,
        file,
        by: `the server ${name}`,
        part: `server:${name}`,
        isProgram: words[0] === `\${PLUGIN_ROOT}/${path}`,
      }));
    }),
  ];
  const cleaned = mentions.map((mention) => ({ ...mention, path: cleanPath(mention.path) }));
  return [...new Map(cleaned.map((mention) => [`${mention.part}\0${mention.path}`, mention])).values()];
}

/** Each script that is named and would not be there. */
export function checkMentions(mentions: readonly ScriptMention[], packed: Tree, whole: Tree): Finding[] {
  const check = ({ path, file, by, isProgram }: ScriptMention): Finding[] => {
    // It is installed, by `pull` or by the bundle's own script.
    if (/(^|\/)node_modules\//.test(path)) return [];
    if (packed.has(path) || packed.under(path).length > 0) return [];
    if ((whole.get(path) ?? whole.under(path)[0])?.tracked === false) {
      return [finding("untracked-file", path, `${by} names it, but git does not track it`)];
    }
    if (existsSync(join(whole.root, path))) {
      return [finding("missing-file", file, `${by} names ${path}, which is ignored or left out of the bundle`)];
    }
    return isProgram || isScript(path)
      ? [finding("missing-file", file, `${by} names ${path}, which does not exist`)]
      : [];
  };
  return mentions.flatMap((mention) => check(mention).map((found) => ({ ...found, part: mention.part })));
}
