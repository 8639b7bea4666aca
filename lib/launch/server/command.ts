import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { StdioServer } from "../../bundle/model.ts";
import { npmRoot } from "../../bundle/pins/exact.ts";
import { launchArgs } from "../../bundle/pins/loaded-image.ts";
import { installFolder, type PinnedServer, treeOf } from "../../bundle/pins/match.ts";
import { type CodeRequest, programName } from "../../bundle/pins/request.ts";
import type { NpmPin, PythonPin } from "../../bundle/pins.ts";
import { fillTemplate } from "../../bundle/placeholders.ts";
import type { Context, Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { NO_VALUES, type ServerValues } from "../../settings/given.ts";
import { isSetIn } from "../../settings/resolve.ts";
import { ownNode } from "../../support/runtime.ts";
import { isOwnSecret } from "../own-secrets.ts";

export interface PluginFolders {
  readonly root: string;
  readonly data: string;
}

interface ServerCommand {
  readonly command: string;
  readonly args: string[];
  readonly env: Environment;
  readonly cwd: string;
}

/** What starts a stdio server: the same for a harness, for `pin` and for `verify --servers`. */
export function serverCommand(
  { name, request, code }: PinnedServer,
  server: StdioServer,
  folders: PluginFolders,
  context: Context,
  values = NO_VALUES,
): ServerCommand {
  const expand = expander(name, folders, context.env, values);
  const env: Environment = {
    ...context.env,
    ...values.env,
    PLUGIN_ROOT: folders.root,
    PLUGIN_DATA: folders.data,
    CLAUDE_PLUGIN_ROOT: folders.root,
    CLAUDE_PLUGIN_DATA: folders.data,
    // Bytecode or an environment written into a verified tree would be drift.
    PYTHONDONTWRITEBYTECODE: "1",
    ...(programName(server.command) === "uv" && { UV_PROJECT_ENVIRONMENT: join(folders.data, `.venv-${name}`) }),
    ...Object.fromEntries(Object.entries(server.env).map(([key, value]) => [key, expand(value)])),
  };
  const cwd = server.cwd === undefined ? context.cwd : resolve(folders.root, expand(server.cwd));

  if (request && code && code.kind !== "image") {
    const { folder, command } = pinnedProgram(name, request, code, context);
    const pathKey = (context.platform === "win32" && Object.keys(env).find((key) => /^path$/i.test(key))) || "PATH";
    const path = [folder, env[pathKey]].filter(Boolean).join(context.platform === "win32" ? ";" : ":");
    return { command, args: request.args.map(expand), env: { ...env, [pathKey]: path }, cwd };
  }
  const args = request && code ? launchArgs(server, request, code, context) : server.args;
  const command = server.command.startsWith("./") ? join(folders.root, expand(server.command)) : expand(server.command);
  return { command, args: args.map(expand), env, cwd };
}

export function expander(
  name: string,
  folders: PluginFolders,
  env: Environment,
  { placeholders, bundle = "BUNDLE" }: ServerValues,
): (template: string) => string {
  return (template) =>
    fillTemplate(template, ({ variable, fallback }) => {
      if (variable === "PLUGIN_ROOT") return folders.root;
      if (variable === "PLUGIN_DATA") return folders.data;
      if (placeholders.has(variable)) return placeholders.get(variable) ?? fallback ?? "";
      if (!isOwnSecret(variable) && isSetIn(env, variable)) return env[variable] ?? "";
      if (fallback !== undefined) return fallback;
      throw new SkillociError("invalid-input", `The MCP server ${name} needs ${variable}, which is not set`, {
        hint: `Set ${variable} in the environment that starts your harness, or run \`skilloci config ${bundle} ${variable}\`.`,
      });
    });
}

function pinnedProgram(
  name: string,
  request: CodeRequest,
  pin: NpmPin | PythonPin,
  context: Context,
): { folder: string; command: string } {
  const windows = context.platform === "win32";
  const tree = treeOf(installFolder(pin, context));
  if (!existsSync(tree)) {
    throw new SkillociError("invalid-input", `The pinned code of the MCP server ${name} is not installed`, {
      hint: "Run `skilloci pull` in the project, or `skilloci pull --global`.",
    });
  }
  const folder = pin.kind === "npm" ? join(tree, "node_modules", ".bin") : join(tree, windows ? "Scripts" : "bin");
  const extension = windows ? { npm: ".cmd", python: ".exe" }[pin.kind] : "";
  const program = request.program ?? defaultProgram(request, pin);
  const command = join(folder, programName(program) + extension);
  if (program && existsSync(command)) return { folder, command };
  if (pin.kind === "npm" && request.program === "node") return { folder, command: ownNode() ?? "node" };
  const option = pin.kind === "npm" ? "--package" : "--from";
  throw new SkillociError("invalid-input", `The packages of the MCP server ${name} have no program "${program}"`, {
    hint: `If \`skilloci pull\` does not restore it, the server's arguments must say \`${option} PACKAGE PROGRAM\`.`,
  });
}

/** As npx and uvx choose it. */
function defaultProgram(request: CodeRequest, pin: NpmPin | PythonPin): string {
  const root = pin.roots[0] ?? "";
  if (pin.kind === "python") return /^[\w.-]+(?![\w.-]*[+:])/.exec(request.specs[0]?.text ?? "")?.[0] ?? root;
  const { bin = {}, name = root } = npmRoot(pin, root) ?? {};
  const only = new Set(Object.values(bin)).size === 1 ? Object.keys(bin)[0] : undefined;
  return only ?? name.replace(/^@[^/]+\//, "");
}
