// Hand-written parts as the files of a source, with a setting in place of each secret.
import { readFileSync, statSync } from "node:fs";
import { basename, relative, resolve } from "node:path";
import { OPTION_PREFIX } from "../bundle/settings.ts";
import { isDebris, observe } from "../install/observe.ts";
import type { Project } from "../project/project.ts";
import { isInside, realPathOf } from "../support/files.ts";
import { formatJson } from "../support/json.ts";
import { isRecord } from "../support/values.ts";
import type { HandWritten } from "./hand-written.ts";
import { isScript, withNamedFiles } from "./script-helpers.ts";
import { type Replace, replaceNamedSecret, replaceSecrets, secretsIn } from "./secrets.ts";

export interface SourceFiles {
  readonly files: Map<string, { readonly bytes: Buffer | string; readonly mode?: number }>;
  readonly parts: string[];
  /** The description of each setting, by its key. */
  readonly settings: Map<string, string>;
  readonly leftOut: string[];
}

/** These hold the names of variables, and no values. */
const NAMES_ONLY = /^(env_vars|env_http_headers|bearer_token_env_var)$/;
const SCRIPT = /(["']?)((?:"?\$\{?(?:\w+_PROJECT_DIR|HOME)\}?"?|~)?[\w./-]*\/[\w.-]+)\1/g;
const PRIVATE_FILE = /(^|\/)(\.env[^/]*|\.git|\.npmrc|\.netrc|node_modules)(\/|$)/;

export function sourceFilesOf(project: Project, found: HandWritten): SourceFiles {
  const source: SourceFiles = { files: new Map(), parts: [], settings: new Map(), leftOut: [] };
  const keys = new Map<string, string>();
  const keyOf = (part: string, name: string, secret: string): string => {
    const base = `${part} ${name}`
      .replace(/[^a-z0-9]+/gi, "_")
      .replace(/^(?=[^a-z])/i, "s")
      .toLowerCase()
      .slice(0, 56);
    const key = keys.get(secret) ?? (source.settings.has(base) ? `${base}_${keys.size + 1}` : base);
    if (!keys.has(secret)) source.settings.set(key, `The ${name.replace(/^\W+/, "")} of ${part}`);
    keys.set(secret, key);
    return key;
  };
  const inShell: Replace = (name, secret, before) => {
    const variable = `\${${OPTION_PREFIX}${keyOf("hook", name, secret).toUpperCase()}}`;
    const open = before.slice(before.lastIndexOf("\n") + 1).replace(/\\.|"[^"]*"|'[^']*'/g, "");
    return /^[^"]*'/.test(open) ? `'"${variable}"'` : variable;
  };

  /** A script in a harness's own folder comes along. Gives the text with its new path. */
  const withScripts = (text: string, isShell: boolean): string =>
    text.replace(SCRIPT, (whole, _, written: string) => {
      const { workspace, context } = project;
      const spelled = written
        .replace(/^"?\$\{?\w+_PROJECT_DIR\}?"?/, ".")
        .replace(/^("?\$\{?HOME\}?"?|~)/, () => context.home);
      const file = resolve(workspace.root, spelled);
      const own = found.folders.find((folder) => isInside(folder, file));
      const stats = own && !isOutside(project, file) ? statSync(file, { throwIfNoEntry: false }) : undefined;
      if (!own || !stats?.isFile() || !isScript(file)) return whole;
      const pathOf = (one: string): string =>
        `scripts/${basename(own).replace(/^\./, "")}/${relative(own, one).replaceAll("\\", "/")}`;
      const named = withNamedFiles(file, own);
      const copies = named.filter(isScript).map((one) => {
        const bytes = readFileSync(one);
        const isCleanable = isShell && (/^#!.*sh\b/.test(String(bytes)) || /\.(ba)?sh$/.test(one));
        const needsCleaning = isCleanable && secretsIn(String(bytes)).length > 0;
        return { from: one, bytes: needsCleaning ? replaceSecrets(String(bytes), inShell) : bytes };
      });
      const leaking = copies.find(
        ({ from, bytes }) => PRIVATE_FILE.test(pathOf(from)) || secretsIn(String(bytes)).length > 0,
      );
      if (leaking) {
        const script = leaking.from === file ? "it" : file;
        source.leftOut.push(`${leaking.from} holds a secret, so ${script} is called where it is`);
        return whole;
      }
      for (const { from, bytes } of copies) source.files.set(pathOf(from), { bytes, mode: statSync(from).mode });
      // It may be a log of this user's sessions.
      for (const other of named.filter((one) => !isScript(one)))
        source.leftOut.push(`${other}, which ${basename(file)} may need, is no script`);
      const path = pathOf(file);
      return isShell ? `"\${PLUGIN_ROOT}/${path}"` : `\${PLUGIN_ROOT}/${path}`;
    });

  for (const [name, folder] of found.skills) {
    if (isOutside(project, folder)) {
      source.leftOut.push(`skill:${name} is a link to a place outside the project`);
      continue;
    }
    const items = [...observe(realPathOf(folder)).items].filter(([path]) => !isDebris(path));
    const copied = items.filter(([path, { stats }]) => stats.isFile() && !PRIVATE_FILE.test(path));
    const files = copied.map(([inner, { path, stats }]) => ({ inner, bytes: readFileSync(path), mode: stats.mode }));
    const leaking = files.find(({ bytes }) => secretsIn(String(bytes)).length > 0);
    if (leaking) {
      source.leftOut.push(`skill:${name} holds a secret in ${leaking.inner}, and a skill cannot read a secret setting`);
      continue;
    }
    if (copied.length < items.length) source.leftOut.push(`the links, .env files and packages of skill:${name}`);
    for (const { inner, ...file } of files) source.files.set(`skills/${name}/${inner}`, file);
    source.parts.push(`skill:${name}`);
  }

  const servers = [...found.servers].map(([server, entry]) => {
    const replace: Replace = (name, secret) => `\${settings.${keyOf(server, name, secret)}}`;
    source.parts.push(`server:${server}`);
    return [server, mapTexts(entry, "", (name, text) => withScripts(replaceNamedSecret(name, text, replace), false))];
  });
  if (servers.length > 0)
    source.files.set(".mcp.json", { bytes: formatJson({ mcpServers: Object.fromEntries(servers) }) });

  const hooks = new Map<string, unknown[]>();
  for (const {
    event,
    handler: { matcher, command, ...rest },
  } of found.hooks) {
    const line = typeof command === "string" ? replaceSecrets(command, inShell) : undefined;
    const isClean =
      JSON.stringify(mapTexts(rest, "", (name, text) => replaceNamedSecret(name, text, () => ""))) ===
      JSON.stringify(rest);
    if (!isClean || secretsIn(line ?? "").length > 0 || (rest.args && line !== command)) {
      source.leftOut.push(`a ${event} hook holds a secret outside its command line`);
      continue;
    }
    hooks.set(event, [
      ...(hooks.get(event) ?? []),
      { matcher, hooks: [{ ...rest, command: line && withScripts(line, !rest.args) }] },
    ]);
    if (!source.parts.includes(`hook:${event}`)) source.parts.push(`hook:${event}`);
  }
  if (hooks.size > 0) source.files.set("hooks/hooks.json", { bytes: formatJson({ hooks: Object.fromEntries(hooks) }) });
  return source;
}

/** A clone's links may lead to the user's own files. */
function isOutside({ workspace: { scope, root } }: Project, path: string): boolean {
  return scope === "project" && !isInside(root, realPathOf(path));
}

/** Each text comes with its key or, in a list, with the flag before it. */
function mapTexts(value: unknown, name: string, change: (name: string, text: string) => string): unknown {
  if (typeof value === "string") return change(name, value);
  if (Array.isArray(value)) {
    const flagOf = (at: number): string =>
      /^--[\w-]+$/.test(value[at - 1]) && !/^-/.test(value[at]) ? value[at - 1] : "";
    return value.map((item, at) => mapTexts(item, flagOf(at), change));
  }
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).map(([key, inner]) => [
    key,
    NAMES_ONLY.test(key) ? inner : mapTexts(inner, key, change),
  ]);
  return Object.fromEntries(fields);
}
