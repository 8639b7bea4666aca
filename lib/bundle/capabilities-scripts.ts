import { posix } from "node:path";
import type { BundleIndex, FileEntry } from "./model.ts";

const CODE =
  /\.(sh|bash|zsh|fish|ps1|psm1|bat|cmd|vbs|[cm]?[jt]sx?|py[cwz]?|ipynb|rb|pl|php|lua|r|go|rs|java|kts?|swift|cs|awk|applescript|jar|wasm|node|exe|dll|so|dylib|whl)$/i;
const LISTS_CODE = /(^|\/)(package(-lock)?\.json|requirements[^/]*\.txt|pyproject\.toml|uv\.lock)$/;
const PROSE_OR_MEDIA =
  /(\.(md|mdx|txt|rst|png|jpe?g|gif|webp|svg|ico|pdf|ttf|otf|woff2?)|(^|\/)(licen[cs]e|notice|copying|readme|changelog|authors|codeowners)[^/.]*)$/i;

const DATA = /\.(json[cl5]?|ya?ml|toml|ini|xml|xsd|[ct]sv|html?|css|tmpl|tpl|template|j2|hbs)$/i;

/** Of the files below, one that only steers a script, such as a guard's list of rules. */
export function isData({ path }: FileEntry): boolean {
  return DATA.test(path) && !LISTS_CODE.test(path) && !PROSE_OR_MEDIA.test(path);
}

/**
 * The files that may run, judged from the inventory alone. Most scripts in the wild are not executable, so names
 * count too, and so does what a hook, server or inline command names, with the data in its folder.
 */
export function scriptsOf({ files, components }: BundleIndex): FileEntry[] {
  const commands = [
    ...components.hooks.flatMap(({ run = [], shell = "" }) => [...run, shell]),
    ...[...components.skills, ...components.commands, ...components.agents].flatMap(({ runs = [] }) => runs),
    ...Object.values(components.mcpServers).flatMap((server) =>
      server.type === "stdio" ? [server.command, ...server.args, ...Object.values(server.env)] : [],
    ),
  ].join("\n");
  const named = new Set(files.filter(({ path }) => commands.includes(path)));
  const folders = [...new Set([...named].map(({ path }) => `${posix.dirname(path)}/`))];
  return files.filter((file) => {
    const { path } = file;
    if (file.executable || named.has(file) || CODE.test(path) || LISTS_CODE.test(path)) return true;
    if (PROSE_OR_MEDIA.test(path)) return false;
    return !posix.basename(path).includes(".") || folders.some((folder) => path.startsWith(folder));
  });
}
