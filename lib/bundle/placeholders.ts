import type { McpServer } from "./model.ts";

export interface Placeholder {
  /** A variable's name, or `settings.KEY`. */
  readonly variable: string;
  readonly fallback?: string;
}

/** Supplied by the launcher, so they are not secrets. */
export const LAUNCHER_VARIABLES: readonly string[] = ["PLUGIN_ROOT", "PLUGIN_DATA"];

const balanced = (depth: number): string => (depth === 0 ? "[^{}]*" : `[^{}]*(?:\\{${balanced(depth - 1)}\\}[^{}]*)*`);
/** The pattern of a shell variable's default, which may hold further variables or a whole script. */
export const SHELL_DEFAULT = `(?::?-${balanced(8)})?`;

const PLACEHOLDER = /\$\$\{|\$\{(settings\.[\w.-]+|[A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Literal text and `${VAR}` or `${VAR:-default}` placeholders, in order. `$${` is a literal `${`. */
export function splitTemplate(template: string): (string | Placeholder)[] {
  const parts: (string | Placeholder)[] = [];
  let end = 0;
  for (const { 0: whole, 1: variable = "", 2: fallback, index } of template.matchAll(PLACEHOLDER)) {
    const placeholder = fallback === undefined ? { variable } : { variable, fallback };
    parts.push(template.slice(end, index), variable ? placeholder : "${");
    end = index + whole.length;
  }
  return [...parts, template.slice(end)].filter((part) => part !== "");
}

export function fillTemplate(template: string, fill: (placeholder: Placeholder) => string): string {
  return splitTemplate(template)
    .map((part) => (typeof part === "string" ? part : fill(part)))
    .join("");
}

export function placeholdersOf(server: McpServer): Placeholder[] {
  return templatesOf(server)
    .flatMap(splitTemplate)
    .filter((part) => typeof part !== "string");
}

/** The variables that a server takes from the user's environment. */
export function secretsOf(server: McpServer): Placeholder[] {
  return placeholdersOf(server).filter(
    ({ variable }) => !LAUNCHER_VARIABLES.includes(variable) && !variable.startsWith("settings."),
  );
}

export function templatesOf(server: McpServer): string[] {
  return server.type === "stdio"
    ? [server.command, ...server.args, ...Object.values(server.env), server.cwd ?? ""]
    : [server.url, ...Object.values(server.headers)];
}
