import type { McpServer, RemoteServer, StdioServer } from "../../bundle/model.ts";
import { fillTemplate, LAUNCHER_VARIABLES, secretsOf, splitTemplate } from "../../bundle/placeholders.ts";
import { compareText, type JsonObject } from "../../support/json.ts";
import { fillObject, hasSlot } from "../../support/template.ts";
import { SCOPES, type SecretSyntax, type ServerDialect } from "../profile.ts";
import type { AdapterDraft } from "./draft.ts";

/** Where the launcher finds the store. A harness that passes on only listed variables has to list these too. */
const STORE_VARIABLES = ["SKILLOCI_HOME", "XDG_DATA_HOME"];

interface Writing {
  readonly name: string;
  readonly dialect: ServerDialect;
  readonly secrets: SecretSyntax;
  /** What works less well than it was declared. */
  readonly losses: Set<string>;
  /** Why the entry cannot be written at all. */
  readonly obstacles: string[];
}

export function addServers(draft: AdapterDraft): void {
  const dialect = draft.profile.mcpServers;
  if (!dialect) return;
  const all = dialect.secrets ?? {};
  const servers = Object.entries(draft.bundle.components.mcpServers).sort(([a], [b]) => compareText(a, b));
  for (const scope of all.scope ? SCOPES : [undefined]) {
    const secrets = scope === all.scope ? all : { inherited: all.inherited };
    for (const [name, server] of servers) {
      const writing: Writing = { name, dialect, secrets, losses: new Set(), obstacles: [] };
      const entry = server.type === "stdio" ? stdioEntry(server, draft.codeId, writing) : remoteEntry(server, writing);
      const value = { ...keptKeys(server, writing), ...entry };
      const part = { component: "mcpServers", item: name, scope } as const;
      const [obstacle] = writing.obstacles;
      if (!obstacle) draft.entries.push({ ...part, slot: "servers", name, value });
      const problems = obstacle ? [`is unsupported and was skipped: ${obstacle}`] : [...writing.losses];
      draft.notes.push(...problems.map((problem) => ({ ...part, text: `MCP server ${name} ${problem}` })));
    }
  }
}

/** The launcher holds the real command line and fills in its secrets, so the entry only lets the variables through. */
function stdioEntry(server: StdioServer, codeId: string, { name, dialect, secrets, losses }: Writing): JsonObject {
  const variables = [...new Set(secretsOf(server).map(({ variable }) => variable))].sort();
  const { env: syntax, inherited } = secrets;
  if (variables.length > 0 && !syntax && !inherited && !hasSlot(dialect.stdio, "variables")) {
    losses.add(`gets ${variables.join(", ")} only if the harness passes its environment on`);
  }
  const args = ["run", "server", codeId, name];
  return fillObject(dialect.stdio, {
    name,
    command: "skilloci",
    args,
    argv: ["skilloci", ...args],
    env: syntax && Object.fromEntries(variables.map((variable) => [variable, reference(syntax, variable)])),
    variables: [...new Set([...variables, ...STORE_VARIABLES])],
  });
}

function remoteEntry(server: RemoteServer, writing: Writing): JsonObject {
  const template = writing.dialect[server.type];
  if (!template) {
    writing.obstacles.push(`the harness has no ${server.type} transport here`);
    return {};
  }
  const headers: [string, string][] = [];
  const headerVariables: [string, string][] = [];
  let bearerVariable: string | undefined;
  for (const [header, text] of Object.entries(server.headers)) {
    const [, bearer, variable] = /^(Bearer )?\$\{(\w+)(?::-)?\}$/i.exec(text) ?? [];
    if (variable && bearer && /^authorization$/i.test(header) && hasSlot(template, "bearerVariable")) {
      bearerVariable = variable;
    } else if (variable && !bearer && hasSlot(template, "headerVariables")) headerVariables.push([header, variable]);
    else headers.push([inert(header, writing), translate(text, "headers", writing)]);
  }
  return fillObject(template, {
    name: writing.name,
    url: translate(server.url, "url", writing),
    headers: Object.fromEntries(headers),
    headerVariables: Object.fromEntries(headerVariables),
    bearerVariable,
  });
}

function translate(text: string, field: "headers" | "url", writing: Writing): string {
  const { secrets, losses, obstacles } = writing;
  const syntax = secrets[field];
  const literal = splitTemplate(text).map((part) => (typeof part === "string" ? part : (part.fallback ?? "")));
  for (const piece of [literal.join(""), ...literal.filter((_, index) => index > 0).map((part) => ` ${part}`)]) {
    inert(piece, writing);
  }
  return fillTemplate(text, ({ variable, fallback }) => {
    if (LAUNCHER_VARIABLES.includes(variable)) obstacles.push(`a remote server has no ${variable}`);
    if (syntax && fallback !== undefined && secrets.defaults) return `\${${variable}:-${fallback}}`;
    if (syntax && fallback) losses.add(`has no default for ${variable} here, so set it`);
    if (syntax) return reference(syntax, variable);
    if (fallback === undefined) obstacles.push(`the harness cannot put ${variable} into its ${field} here`);
    else losses.add(`always uses the default of ${variable} here`);
    return fallback ?? "";
  });
}

function inert(text: string, { dialect, obstacles }: Writing): string {
  const active = dialect.active && new RegExp(dialect.active).exec(text);
  if (active) obstacles.push(`the harness would expand or run the text "${active[0]}"`);
  return text;
}

function reference(syntax: string, variable: string): string {
  return syntax.replace("VAR", variable);
}

function keptKeys({ extra = {} }: McpServer, writing: Writing): JsonObject {
  const kept = Object.entries(extra).filter(([key]) => writing.dialect.keeps?.includes(key));
  const lost = Object.keys(extra).filter((key) => !writing.dialect.keeps?.includes(key));
  if (lost.length > 0) writing.losses.add(`is written without ${lost.join(", ")}`);
  return Object.fromEntries(kept);
}
