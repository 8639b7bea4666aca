import * as v from "valibot";
import { SkillociError } from "../../errors.ts";
import { recordOf, validate } from "../../support/validate.ts";
import { defined } from "../../support/values.ts";

const input = {
  name: v.optional(v.string()),
  value: v.optional(v.string()),
  valueHint: v.optional(v.string()),
  default: v.optional(v.string()),
  isRequired: v.optional(v.boolean()),
};
const inputs = v.optional(
  v.array(
    v.object({ ...input, type: v.optional(v.string()), variables: v.optional(recordOf(v.string(), v.object(input))) }),
  ),
  [],
);
const packageSchema = v.object({
  registryType: v.string(),
  identifier: v.string(),
  version: v.optional(v.string()),
  transport: v.optional(v.object({ type: v.string() }), { type: "stdio" }),
  runtimeArguments: inputs,
  packageArguments: inputs,
  environmentVariables: inputs,
});
const serverSchema = v.object({
  packages: v.optional(v.array(packageSchema), []),
  remotes: v.optional(v.array(v.object({ type: v.string(), url: v.string(), headers: inputs })), []),
});
type Package = v.InferOutput<typeof packageSchema>;
type PackageArgument = Package["packageArguments"][number];

export function isServerJson(document: Record<string, unknown>): boolean {
  return Array.isArray(document.packages) || Array.isArray(document.remotes);
}

/** An MCP registry entry in the shape of .mcp.json: its first package that can be pinned, else its first remote. */
export function fromServerJson(document: Record<string, unknown>, what: string): Record<string, unknown> {
  const { packages, remotes } = validate(serverSchema, document, { what, hint: "Correct those fields." });
  const ours = defined({ surface: document.surface, installScripts: document.installScripts });
  for (const entry of packages) {
    const [command, ...args] = entry.transport.type === "stdio" ? commandLineOf(entry) : [];
    if (command) return { command, args, env: tableOf(entry.environmentVariables), ...ours };
  }
  const [remote] = remotes;
  if (remote) return { type: remote.type, url: fill({ value: remote.url }), headers: tableOf(remote.headers), ...ours };
  throw new SkillociError("invalid-input", `${what} has no npm, pypi or oci package for stdio, and no remote`, {
    hint: "Declare it with `command` and `args` under mcpServers in skilloci.yaml.",
  });
}

function commandLineOf(entry: Package): string[] {
  const { registryType, identifier, version } = entry;
  const [before, after] = [argumentsOf(entry.runtimeArguments), argumentsOf(entry.packageArguments)];
  const versioned = (separator: string): string => (version ? identifier + separator + version : identifier);
  if (registryType === "npm") {
    return ["npx", "-y", ...before.filter((word) => word !== "-y"), versioned("@"), ...after];
  }
  if (registryType === "pypi") return ["uvx", ...before, versioned("=="), ...after];
  if (registryType !== "oci") return [];
  const passed = entry.environmentVariables.flatMap(({ name }) => (name ? ["-e", name] : []));
  const image = /[:@][^/]*$/.test(identifier) ? identifier : versioned(":");
  const options = before.filter((word) => !["run", "-i", "--rm"].includes(word));
  return ["docker", "run", "-i", "--rm", ...passed, ...options, image, ...after];
}

function argumentsOf(list: readonly PackageArgument[]): string[] {
  return list.flatMap((argument) => {
    const { type, name = "", value, valueHint, isRequired } = argument;
    const isSet = value !== undefined || argument.default !== undefined;
    if (!isSet && !isRequired) return [];
    const text = value === undefined ? (argument.default ?? placeholder(valueHint ?? name, argument)) : fill(argument);
    return type === "named" ? [name, text] : [text];
  });
}

function tableOf(list: readonly PackageArgument[]): Record<string, string> {
  return Object.fromEntries(
    list.map(({ name = "", ...entry }) => [name, entry.value === undefined ? placeholder(name, entry) : fill(entry)]),
  );
}

/** A `{variable}` in a value is asked of the user, which here means the environment. */
function fill({ value = "", variables = {} }: PackageArgument): string {
  return value.replace(/(?<!\$)\{([\w-]+)\}/g, (_, name: string) =>
    placeholder(name, (Object.hasOwn(variables, name) && variables[name]) || { isRequired: true }),
  );
}

function placeholder(name: string, { default: fallback, isRequired }: PackageArgument): string {
  const variable = name.replace(/^\W+/, "").replace(/\W/g, "_").toUpperCase();
  return fallback === undefined && isRequired ? `\${${variable}}` : `\${${variable}:-${fallback ?? ""}}`;
}
