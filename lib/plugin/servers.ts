import type { McpServer } from "../bundle/model.ts";
import { portableServer } from "../bundle/pins/status.ts";
import { LAUNCHER_VARIABLES, type Placeholder, splitTemplate } from "../bundle/placeholders.ts";
import type { Draft } from "./packaging.ts";

/** How a format's MCP entries name what is known only on the user's machine. */
interface ServerSyntax {
  /** `.` for a format that has no variable and starts the server in the plugin's folder. */
  readonly root?: string;
  readonly data?: string;
  /** The format expands `${VAR}` and `${VAR:-default}` itself. */
  readonly expands?: true;
  /** The entry takes the keys that we do not know. */
  readonly keepsExtra?: true;
  /** Literal text that the format would act on. */
  readonly active?: RegExp;
  /** Whether the entry passes this value's variable by other means, such as a field that names it. */
  readonly passes?: (place: "env" | "headers", key: string, template: string) => boolean;
}

export interface FittedServer {
  readonly name: string;
  readonly server: McpServer;
  /** The env or header templates that `passes` took, by key. */
  readonly passed: Readonly<Record<string, string>>;
}

export function portableServers(draft: Draft, { keepsExtra }: ServerSyntax = {}): [string, McpServer][] {
  return Object.entries(draft.bundle.components.mcpServers).map(([name, { extra = {} }]) => {
    for (const key of keepsExtra ? [] : Object.keys(extra)) {
      draft.omit(`The setting ${key} of MCP server ${name}`, "it is another harness's");
    }
    return [name, portableServer(name, draft.bundle)];
  });
}

/** The bundle's servers in a format's syntax. Whatever it cannot say is reported, never sent as literal text. */
export function fitServers(draft: Draft, syntax: ServerSyntax): FittedServer[] {
  return portableServers(draft, syntax).flatMap(([name, server]): FittedServer[] => {
    const essentials = server.type === "stdio" ? [server.command, ...server.args, server.cwd ?? ""] : [server.url];
    const problem = essentials.map((template) => problemOf(template, syntax)).find(Boolean);
    if (problem) return draft.omit(`MCP server ${name}`, problem) ?? [];

    const needsRoot = syntax.root === "." && essentials.some((template) => template.includes("${PLUGIN_ROOT}"));
    if (needsRoot && server.type === "stdio" && (server.cwd ?? "${PLUGIN_ROOT}") !== "${PLUGIN_ROOT}") {
      return (
        draft.omit(`MCP server ${name}`, "the format finds the plugin's files only from the plugin's own folder") ?? []
      );
    }
    if (needsRoot && server.type === "stdio" && !server.cwd) {
      draft.omissions.push(`MCP server ${name} starts in the plugin's folder, not in the project.`);
    }

    const [place, values] =
      server.type === "stdio" ? (["env", server.env] as const) : (["headers", server.headers] as const);
    const kept: [string, string][] = [];
    const passed: [string, string][] = [];
    for (const [key, template] of Object.entries(values)) {
      // An empty default would hide a value that the server may inherit.
      const variable = soleVariable(template);
      const why = problemOf(variable ? `\${${variable}}` : template, syntax);
      if (syntax.passes?.(place, key, template)) passed.push([key, template]);
      else if (why) draft.omit(`${key} in the ${place} of MCP server ${name}`, why);
      else kept.push([key, spell(template, syntax)]);
    }
    const written = [...essentials, ...kept.map(([key]) => values[key] ?? "")];
    for (const { variable } of syntax.expands ? [] : written.flatMap(variablesIn)) {
      draft.omit(`The user's \${${variable}} for MCP server ${name}`, "the format can carry only its default");
    }
    const fitted: McpServer =
      server.type === "stdio"
        ? {
            ...server,
            command: spell(server.command, syntax),
            args: server.args.map((argument) => spell(argument, syntax)),
            env: Object.fromEntries(kept),
            cwd: needsRoot ? "./" : spell(server.cwd ?? "", syntax) || undefined,
          }
        : { ...server, url: spell(server.url, syntax), headers: Object.fromEntries(kept) };
    return [{ name, server: fitted, passed: Object.fromEntries(passed) }];
  });
}

/** The variable, if the template is just `prefix` and one variable of the user's. */
export function soleVariable(template: string, prefix = ""): string | undefined {
  const [only, ...rest] = template.startsWith(prefix) ? splitTemplate(template.slice(prefix.length)) : [];
  const plain = typeof only === "object" && rest.length === 0 && !only.fallback;
  return plain && !LAUNCHER_VARIABLES.includes(only.variable) ? only.variable : undefined;
}

function variablesIn(template: string): Placeholder[] {
  return splitTemplate(template)
    .filter((part) => typeof part !== "string")
    .filter(({ variable }) => !LAUNCHER_VARIABLES.includes(variable));
}

function problemOf(template: string, syntax: ServerSyntax): string | undefined {
  for (const part of splitTemplate(template)) {
    if (typeof part === "string") {
      if (syntax.active?.test(part)) return "the harness would expand some of its literal text";
    } else if (spellPart(part, syntax) === undefined) return `the format cannot refer to \${${part.variable}} there`;
  }
  return undefined;
}

function spell(template: string, syntax: ServerSyntax): string {
  return splitTemplate(template)
    .map((part) => (typeof part === "string" ? part : spellPart(part, syntax)))
    .join("");
}

function spellPart({ variable, fallback }: Placeholder, syntax: ServerSyntax): string | undefined {
  if (variable === "PLUGIN_ROOT") return syntax.root;
  if (variable === "PLUGIN_DATA") return syntax.data;
  if (!syntax.expands) return fallback;
  return fallback === undefined ? `\${${variable}}` : `\${${variable}:-${fallback}}`;
}
