import { type Declaration, misshapen } from "../bundle/hook-dialects/manifest.ts";
import type { Hook, McpServer } from "../bundle/model.ts";
import { cleanPath } from "../bundle/paths.ts";
import { spelledInTools } from "../bundle/plugin-names.ts";
import { compareText } from "../support/json.ts";
import { defined, isRecord, listOf, unlessEmpty } from "../support/values.ts";
import { excludingHooks, withExcludedTools } from "./dialects/excluded-tools.ts";
import { type DeclaredHook, readPluginHooks } from "./dialects/hooks.ts";
import { readAttachedHooks } from "./dialects/monitors.ts";
import { pluginServerEntries, readServer, registryEntries } from "./dialects/servers.ts";
import { anchored, shellLine } from "./dialects/shell-lines.ts";
import { PLUGIN_ROOT } from "./dialects/spellings.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import { MANIFEST_FILE, type Manifest } from "./manifest.ts";
import { asName, standIn } from "./names.ts";
import type { Tree } from "./tree.ts";

interface DeclaredServer {
  readonly file: string;
  readonly name: string;
  /** The author's name for it. */
  readonly written: string;
  readonly server: McpServer;
}

/** What a source runs: hooks and servers, each with the file that declares it. */
export interface Programs {
  readonly hooks: readonly DeclaredHook[];
  readonly servers: readonly DeclaredServer[];
}

const INTERPRETER = /(^|\/)((ba|z|da)?sh|node|bun|deno|python[\d.]*|uv|ruby|perl|pwsh)$/;
const SCRIPT = /^[^-/~$][^\s:=@]*\.([cm]?[jt]s|py|sh|bash|rb|ps1|cmd)$/;

export function readPrograms(
  tree: Tree,
  manifest: Manifest,
  plugin: readonly Declaration[],
  findings: Finding[],
): Programs {
  const own = (manifest.hooks ?? []).map((entry) => ({ file: MANIFEST_FILE, hook: ownHook(entry, tree) }));
  const twice = own.map(({ hook }) => hook.name).find((name, index, all) => name && all.indexOf(name) < index);
  if (twice) findings.push(finding("duplicate-name", MANIFEST_FILE, `two hooks are named ${twice}`));
  for (const { on, run } of manifest.hooks ?? []) {
    for (const word of ambiguousWords(run, tree)) {
      const message = `the ${on} hook gets the bundle's own ${word}, not the one in the user's project`;
      findings.push(finding("ambiguous-path", MANIFEST_FILE, message));
    }
  }
  const hooks = [
    ...readPluginHooks(tree, plugin, findings),
    ...readAttachedHooks(tree, plugin, findings),
    ...excludingHooks(plugin),
    ...own,
  ];
  const servers = readServers(tree, manifest, plugin, findings);
  const distinct = [...new Map(hooks.map((entry) => [JSON.stringify(entry.hook), entry])).values()];
  return { hooks: distinct.map(({ file, hook }) => ({ file, hook: servers.reduce(alsoForPartName, hook) })), servers };
}

/** A hook on a server's tools has to hold too where that server is installed under its name as a part. */
function alsoForPartName(hook: Hook, { name, written }: DeclaredServer): Hook {
  const matcher =
    name === written ? undefined : hook.matcher?.replaceAll(`_${spelledInTools(written)}__`, `_${name}__`);
  return matcher && matcher !== hook.matcher ? { ...hook, matcher: `${hook.matcher}|${matcher}` } : hook;
}

function ownHook({ name, on, tool, run, timeout, required }: NonNullable<Manifest["hooks"]>[number], tree: Tree): Hook {
  if (tool && !on.endsWith("-tool")) throw misshapen(MANIFEST_FILE, `a ${on} hook takes no \`tool\``);
  return defined({
    name,
    on,
    tools: unlessEmpty(listOf(tool)),
    ...startOf(run, tree),
    timeout: timeout === undefined ? undefined : Number(timeout),
    required: required || undefined,
  });
}

/** A list needs no shell, so it also works on Windows. A plain line becomes one; a list with variables cannot stay one. */
function startOf(run: string | readonly (string | number)[], tree: Tree): Pick<Hook, "run" | "shell"> {
  const words = (typeof run === "string" ? run.trim().split(/ +/) : run.map(String)).map((word) => {
    const path = cleanPath(word.replace(PLUGIN_ROOT, "."));
    return tree.has(path) ? path : word;
  });
  if (typeof run === "string")
    return /^[\w ./@-]+$/.test(run) && words.some(isScript) ? { run: words } : { shell: anchored(run, tree) };
  if (!words.some((word) => word.includes("${PLUGIN_"))) return { run: words };
  return { shell: shellLine(words.map((word) => (tree.has(word) ? `\${PLUGIN_ROOT}/${word}` : word))) };
}

/** Arguments that name a file of the bundle, and are not plainly the code to run. */
function ambiguousWords(run: string | readonly (string | number)[], tree: Tree): string[] {
  const [program = "", ...args] = typeof run === "string" ? run.trim().split(/ +/) : run.map(String);
  const isBundled = startOf(run, tree).run !== undefined;
  const script = INTERPRETER.test(program) ? args.find((word) => tree.has(cleanPath(word))) : undefined;
  return args.filter((word) => {
    // In a shell line, only a word with a folder in it is looked for in the bundle.
    const isTaken = tree.has(cleanPath(word)) && (isBundled || typeof run !== "string" || word.includes("/"));
    return isTaken && word !== script && !isScript(word.replaceAll(" ", "-"));
  });
}

export function isScript(word: string): boolean {
  return SCRIPT.test(word);
}

function readServers(
  tree: Tree,
  manifest: Manifest,
  plugin: readonly Declaration[],
  findings: Finding[],
): DeclaredServer[] {
  const entries = [
    ...Object.entries(manifest.mcpServers ?? {}).map(([name, entry]) => ({
      file: MANIFEST_FILE,
      name,
      entry: withNumbers(entry),
    })),
    ...pluginServerEntries(tree, plugin, findings),
  ];
  const servers = new Map<string, DeclaredServer>();
  for (const entry of entries.length > 0 || manifest.mcpServers ? entries : registryEntries(tree, findings)) {
    if (manifest.mcpServers?.[entry.name] === false) continue;
    const { file } = entry;
    const name = asName(entry.name) ?? standIn("server", entry.name);
    if (!name) {
      findings.push(finding("unreadable", file, `the server name "${entry.name}" needs a letter or a digit`));
      continue;
    }
    const first = servers.get(name);
    if (first?.file === file) findings.push(finding("duplicate-name", file, `two servers are named ${name}`));
    else if (first) findings.push(finding("left-out", file, `its server ${name} gives way to that in ${first.file}`));
    else {
      const server = attempt(findings, file, () => readServer(entry, tree), `server:${name}`);
      if (server)
        servers.set(name, { file, name, written: entry.name, server: withExcludedTools(entry.name, server, plugin) });
    }
    if (name !== entry.name) findings.push(finding("repaired", file, `the server "${entry.name}" is named ${name}`));
  }
  return [...servers.values()].sort((a, b) => compareText(a.name, b.name));
}

/** The YAML reader keeps numbers as text, but a harness wants its `timeout: 30` as a number. */
function withNumbers(entry: unknown): unknown {
  if (!isRecord(entry)) return entry;
  const restore = (value: unknown): unknown =>
    typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return Object.fromEntries(Object.entries(entry).map(([key, value]) => [key, restore(value)]));
}
