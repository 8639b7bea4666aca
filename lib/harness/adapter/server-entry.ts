// The one translation of MCP servers, for `pull` and for native plugins.

import type { McpServer, RemoteServer, StdioServer } from "../../bundle/model.ts";
import { fillTemplate, LAUNCHER_VARIABLES, secretsOf, splitTemplate } from "../../bundle/placeholders.ts";
import { OPTION_KEYS, textsIn, variablesInOptions } from "../../bundle/server-options.ts";
import { isOwnSecret } from "../../launch/own-secrets.ts";
import type { JsonObject } from "../../support/json.ts";
import { fillObject, hasSlot, type Values } from "../../support/template.ts";
import { isRecord, unlessEmpty } from "../../support/values.ts";
import type { ServerDialect } from "../profile.ts";
import { translateOptions } from "./server-options.ts";

/** Its `stdio` template may also have `{cwd}`, where references are written as in a URL. */
export interface ServerForm extends Omit<ServerDialect, "files"> {
  /** How a native plugin's entry names its folders. A root of `.` says that the server starts there. */
  readonly plugin?: { readonly root: string; readonly data?: string };
  /** More for `{variables}`. */
  readonly variables?: readonly string[];
}

interface ServerEntryDraft {
  readonly name: string;
  readonly form: ServerForm;
  /** What works less well than it was declared. */
  readonly losses: Set<string>;
  /** Why the entry cannot be written at all. */
  readonly obstacles: string[];
}

/** A harness that passes on only listed variables would cut a server off from a company's network. */
const NETWORK_VARIABLES = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  ...["NODE_USE_ENV_PROXY", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"],
];

/** No value, where the entry cannot be written. Each problem is a sentence. */
export function serverEntry(
  name: string,
  server: McpServer,
  form: ServerForm,
): { value?: JsonObject; problems: string[] } {
  const writing: ServerEntryDraft = { name, form, losses: new Set(), obstacles: [] };
  const { values, untranslated, obstacle: limit } = translateOptions(server, form[server.type] ?? {});
  const entry = server.type === "stdio" ? stdioEntry(server, values, writing) : remoteEntry(server, values, writing);
  // A harness fills in a remote server's variables itself, so the launcher cannot hold these back.
  for (const { variable } of [...(server.type === "stdio" ? [] : secretsOf(server)), ...variablesInOptions(server)])
    if (isOwnSecret(variable))
      writing.obstacles.unshift(`it would be sent ${variable}, which is skilloci's own secret`);
  const kept = Object.fromEntries(Object.entries(server.extra ?? {}).filter(([key]) => form.keeps?.includes(key)));
  const lost = untranslated.filter((key) => !Object.hasOwn(kept, key));
  for (const key of Object.keys(server.extra ?? {}).filter((one) => !lost.includes(one) && one !== "headersHelper"))
    for (const text of textsIn(server.extra?.[key]))
      inert(
        fillTemplate(text, () => ""),
        writing,
      );
  if (limit) writing.obstacles.push(limit);
  // A remark is for whoever reads the author's file, so the server lacks nothing without it.
  const missed = lost.filter((key) => !/^[_$]?(notes?|comment|description)$/.test(key));
  if (missed.length > 0) writing.losses.add(`is written without ${missed.join(", ")}`);
  const [obstacle] = writing.obstacles;
  if (obstacle) return { problems: [`MCP server ${name} is unsupported and was skipped: ${obstacle}`] };
  const problems = Array.from(writing.losses, (loss) => `MCP server ${name} ${loss}`);
  return { value: merged(kept, entry), problems };
}

/** What is kept as written lies under what is translated, also inside an option such as `oauth`. */
function merged(kept: JsonObject, entry: JsonObject): JsonObject {
  const fields = Object.entries(entry).flatMap(([key, value]) => {
    if (!isRecord(value) || !(OPTION_KEYS.oauth as readonly string[]).includes(key)) return [[key, value]];
    return unlessEmpty(value) ? [[key, { ...(isRecord(kept[key]) && kept[key]), ...value }]] : [];
  });
  return { ...kept, ...Object.fromEntries(fields) };
}

function stdioEntry(server: StdioServer, options: Values, writing: ServerEntryDraft): JsonObject {
  const { name, form, losses } = writing;
  const { env: syntax, inherited } = form.secrets ?? {};
  const passed = Object.keys(server.env).filter((key) => !syntax && soleVariable(server.env[key] ?? "") === key);
  if (passed.length > 0 && !inherited && !hasSlot(form.stdio, "variables")) {
    losses.add(`gets ${passed.join(", ")} only if the harness passes its environment on`);
  }
  const rest = Object.entries(server.env).filter(([key]) => !passed.includes(key));
  const [command = "", ...args] = [server.command, ...server.args].map((word) =>
    translate(word, "command line", writing),
  );
  const [env, cwd] = [translateEach(rest, "env", writing), workingFolder(server, writing)];
  const unplaced = [
    ...(hasSlot(form.stdio, "env") ? [] : Object.keys(env)),
    ...(cwd && cwd !== "./" && !hasSlot(form.stdio, "cwd") ? ["cwd"] : []),
  ];
  if (unplaced.length > 0) losses.add(`is written without ${unplaced.join(", ")}`);
  const variables = [...new Set([...passed, ...(form.variables ?? []), ...NETWORK_VARIABLES])];
  return fillObject(form.stdio, { ...options, name, command, args, argv: [command, ...args], env, cwd, variables });
}

function workingFolder({ command, args, cwd }: StdioServer, writing: ServerEntryDraft): string | undefined {
  const root = "${PLUGIN_ROOT}";
  if (writing.form.plugin?.root !== "." || ![command, ...args, cwd ?? ""].some((text) => text.includes(root))) {
    return cwd && translate(cwd, "command line", writing);
  }
  if (!cwd) writing.losses.add("starts in the plugin's folder, not in the project");
  else if (cwd !== root)
    writing.obstacles.push("the format finds the plugin's files only from the plugin's own folder");
  return "./";
}

function remoteEntry(server: RemoteServer, options: Values, writing: ServerEntryDraft): JsonObject {
  const template = writing.form[server.type];
  if (!template) {
    writing.obstacles.push(`the harness has no ${server.type} transport here`);
    return {};
  }
  const headers: [string, string][] = [];
  const headerVariables: [string, string][] = [];
  let bearerVariable: string | undefined;
  for (const [header, text] of Object.entries(server.headers)) {
    const [bearer, variable] = [/^Bearer /i.test(text), soleVariable(text.replace(/^Bearer /i, ""))];
    if (variable && bearer && /^authorization$/i.test(header) && hasSlot(template, "bearerVariable")) {
      bearerVariable = variable;
    } else if (variable && !bearer && hasSlot(template, "headerVariables")) headerVariables.push([header, variable]);
    else if (hasSlot(template, "headers")) headers.push([inert(header, writing), text]);
    else writing.losses.add(`is written without ${header}`);
  }
  return fillObject(template, {
    ...options,
    name: writing.name,
    url: translate(server.url, "url", writing),
    headers: translateEach(headers, "headers", writing),
    headerVariables: Object.fromEntries(headerVariables),
    bearerVariable,
  });
}

/**
 * In a native plugin, a value that cannot be written is left out and the server stays, since it has no launcher to
 * fall back on.
 */
function translateEach(
  values: readonly [string, string][],
  field: "env" | "headers",
  writing: ServerEntryDraft,
): JsonObject {
  const translated = values.flatMap(([key, text]) => {
    const obstacles: string[] = writing.form.plugin ? [] : writing.obstacles;
    const value = translate(text, field, { ...writing, obstacles });
    if (!writing.form.plugin || obstacles.length === 0) return [[key, value]];
    writing.losses.add(`is written without ${key}: ${obstacles[0]}`);
    return [];
  });
  return Object.fromEntries(translated);
}

function translate(text: string, field: "env" | "headers" | "url" | "command line", writing: ServerEntryDraft): string {
  const { form, losses, obstacles } = writing;
  const syntax = form.secrets?.[field === "command line" ? "url" : field];
  const literal = splitTemplate(text).map((part) => (typeof part === "string" ? part : (part.fallback ?? "")));
  for (const piece of [literal.join(""), ...literal.slice(1).map((part) => ` ${part}`)]) inert(piece, writing);
  return fillTemplate(text, ({ variable, fallback }) => {
    if (LAUNCHER_VARIABLES.includes(variable)) {
      const folder = variable === "PLUGIN_ROOT" ? form.plugin?.root : form.plugin?.data;
      if (folder === undefined) obstacles.push(`the harness has no ${variable} for its ${field}`);
      return folder ?? "";
    }
    if (syntax && fallback !== undefined && form.secrets?.defaults) return `\${${variable}:-${fallback}}`;
    if (syntax && fallback) losses.add(`has no default for ${variable} here, so set it`);
    if (syntax) return syntax.replace("VAR", variable);
    if (fallback === undefined) obstacles.push(`the harness cannot put ${variable} into its ${field} here`);
    else losses.add(`always uses the default of ${variable} here`);
    return fallback ?? "";
  });
}

function inert(text: string, { form, obstacles }: ServerEntryDraft): string {
  const active = form.active && new RegExp(form.active).exec(text);
  if (active) obstacles.push(`the harness would expand or run the text "${active[0]}"`);
  return text;
}

/** The variable, if the text is just one of the user's. */
function soleVariable(text: string): string | undefined {
  const variable = /^\$\{(\w+)(?::-)?\}$/.exec(text)?.[1];
  return variable && !LAUNCHER_VARIABLES.includes(variable) ? variable : undefined;
}
