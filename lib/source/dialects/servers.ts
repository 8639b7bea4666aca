import { posix } from "node:path";
import * as v from "valibot";
import { type Declaration, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import type { McpServer, RemoteServer, StdioServer } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import type { JsonObject } from "../../support/json.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined, isRecord, listOf, sortedRecord, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { readDeclaration } from "./plugin.ts";
import { fromServerJson, isServerJson } from "./server-json.ts";
import { keepingShellVariables } from "./shell-script.ts";
import { neutralTemplate, neutralValue } from "./spellings.ts";

interface ServerEntry {
  readonly file: string;
  readonly name: string;
  readonly entry: unknown;
}

const USUAL_FILES = [".mcp.json", "mcp.json"];
const WRAPPERS = ["mcpServers", "servers", "mcp_servers", "mcp"];
/** JSON has no comments, so authors write them as keys. */
const NOTE_KEY = /^([$_#]|\/\/|comment$|description$)/;
const ROOT = "${PLUGIN_ROOT}";

const text = v.pipe(v.union([v.string(), v.number(), v.boolean()]), v.transform(String));
const table = v.nullish(recordOf(v.string(), text));
const entrySchema = v.looseObject({
  type: v.optional(v.picklist(["stdio", "local", "http", "streamable-http", "streamableHttp", "remote", "url", "sse"])),
  command: v.optional(v.union([v.string(), v.array(text)])),
  args: v.nullish(v.array(text)),
  env: table,
  environment: table,
  env_vars: v.optional(v.array(v.string())),
  cwd: v.optional(v.string()),
  url: v.optional(v.string()),
  httpUrl: v.optional(v.string()),
  serverUrl: v.optional(v.string()),
  headers: table,
  http_headers: table,
  env_http_headers: table,
  bearer_token_env_var: v.optional(v.string()),
  surface: v.optional(v.boolean()),
  installScripts: v.optional(v.boolean()),
});
type ServerDeclaration = v.InferOutput<typeof entrySchema>;

/** Every server entry of a plugin, those that its manifest names first. */
export function pluginServerEntries(
  tree: Tree,
  declarations: readonly Declaration[],
  findings: Finding[],
): ServerEntry[] {
  const given = declarations.flatMap(({ file, fields }) => listOf(fields.mcpServers).map((value) => ({ file, value })));
  const files = new Set([
    ...given.flatMap(({ value }) => (typeof value === "string" ? [cleanPath(value)] : [])),
    ...USUAL_FILES.filter((path) => tree.has(path)),
  ]);
  const entries = [
    ...given
      .filter(({ value }) => typeof value !== "string")
      .flatMap(({ file, value }) => attempt(findings, file, () => entriesOf(file, value)) ?? []),
    ...[...files].flatMap((file) => entriesIn(file, tree, findings)),
  ];
  return entries.filter(({ entry }) => !isOurLauncher(entry));
}

/** The server that a repository's own server.json describes. */
export function registryEntries(tree: Tree, findings: Finding[]): ServerEntry[] {
  const file = "server.json";
  const isOne = tree.has(file) && tree.read(file).includes("modelcontextprotocol.io/schemas");
  return isOne ? entriesIn(file, tree, findings) : [];
}

function entriesIn(file: string, tree: Tree, findings: Finding[]): ServerEntry[] {
  return attempt(findings, file, () => entriesOf(file, readDeclaration(tree, file).fields)) ?? [];
}

function entriesOf(file: string, document: unknown): ServerEntry[] {
  if (!isRecord(document)) throw misshapen(file, "mcpServers must be a path or an object");
  if (isServerJson(document)) return [{ file, name: posix.basename(String(document.name)), entry: document }];
  const isServer = (value: Record<string, unknown>): boolean => typeof (value.command ?? value.url) === "string";
  const wrapped = WRAPPERS.map((key) => document[key]).find((value) => isRecord(value) && !isServer(value));
  return Object.entries(wrapped ?? document)
    .filter(([name, entry]) => isRecord(entry) || !NOTE_KEY.test(name))
    .map(([name, entry]) => ({ file, name, entry }));
}

/** `pull` and `link` write such entries into the project, which may be the source too. */
function isOurLauncher(entry: unknown): boolean {
  return isRecord(entry) && /(^|[ ,])skilloci(\.cmd)?,run,server,/.test([entry.command, entry.args].flat().join());
}

export function readServer({ file, name, entry }: ServerEntry, tree: Tree): McpServer {
  const what = `The server ${name} in ${file}`;
  const given = typeof entry === "string" ? readDeclaration(tree, cleanPath(entry)).fields : entry;
  const written = isRecord(given) && isServerJson(given) ? fromServerJson(given, what) : given;
  const { surface, ...fields } = validate(entrySchema, written, { what, hint: "Correct those fields." });
  const remote = (fields.url ?? fields.httpUrl ?? fields.serverUrl)?.trim();
  if (remote === "" && !fields.command?.length)
    throw misshapen(file, `the server "${name}" has a blank url, so no harness could connect to it`);
  if (Boolean(remote) === Boolean(fields.command?.length)) {
    throw misshapen(file, `the server ${name} needs either a command or a url`);
  }
  const server = remote ? remoteServer(remote, fields) : stdioServer(fields, tree);
  return defined({ ...server, surface: surface === false ? surface : undefined });
}

function remoteServer(address: string, entry: ServerDeclaration): RemoteServer {
  const { type, url: _a, httpUrl: _b, serverUrl: _c, headers, http_headers, bearer_token_env_var, ...more } = entry;
  const { env_http_headers, ...extra } = more;
  const fromVariables = Object.entries(env_http_headers ?? {}).map(([name, variable]) => [name, `\${${variable}}`]);
  const bearer = bearer_token_env_var ? { Authorization: `Bearer \${${bearer_token_env_var}}` } : {};
  return {
    type: type === "sse" || (type === undefined && /\/sse\/?$/.test(address)) ? "sse" : "http",
    url: neutralTemplate(address),
    headers: neutralValues(defined({ ...http_headers, ...Object.fromEntries(fromVariables), ...headers, ...bearer })),
    extra: unlessEmpty(extra as JsonObject),
  };
}

function stdioServer(entry: ServerDeclaration, tree: Tree): StdioServer {
  const { type: _type, command = "", args, env, environment, env_vars = [], cwd, installScripts, ...extra } = entry;
  const isWholeLine = typeof command === "string" && !args?.length && /^[\w-]+ [^"']+$/.test(command);
  const words = [...(isWholeLine ? command.trim().split(/ +/) : listOf(command)), ...(args ?? [])];
  const [program = "", ...rest] = keepingShellVariables(
    words.map(neutralTemplate),
    Object.keys({ ...environment, ...env }),
  );
  const folder = cwd === undefined ? undefined : anchorFolder(cwd, tree);
  const base = folder?.startsWith(ROOT) ? `.${folder.slice(ROOT.length)}` : ".";
  const passed = Object.fromEntries(env_vars.map((name) => [name, `\${${name}:-}`]));
  return {
    type: "stdio",
    command: /[/\\]/.test(program) ? anchor(program, base, tree) : program.trim(),
    args: rest.map((word) =>
      word.replace(/^(--[\w-]+=)?(.+)$/s, (_, flag = "", path) => flag + anchor(path, base, tree)),
    ),
    env: neutralValues({ ...passed, ...environment, ...env }),
    cwd: folder,
    installScripts: installScripts || undefined,
    extra: unlessEmpty(extra as JsonObject),
  };
}

/** A server starts in the user's project, so a path of the bundle needs its root. */
function anchor(word: string, base: string, tree: Tree): string {
  if (word.startsWith("/")) return word;
  const path = cleanPath(`${base}/${word}`);
  const isFolder = word.startsWith("./") && path !== "." && tree.under(path).length > 0;
  return tree.has(path) || isFolder ? `${ROOT}/${path}` : word;
}

function anchorFolder(written: string, tree: Tree): string {
  const path = cleanPath(written);
  if (tree.under(path).length === 0) return neutralTemplate(written);
  return path === "." ? ROOT : `${ROOT}/${path}`;
}

function neutralValues(values: Readonly<Record<string, string | undefined>>): Record<string, string> {
  return sortedRecord(Object.entries(values).map(([name, value = ""]) => [name, neutralValue(value)]));
}
