// A plugin's servers carry its name, as in `mcp__plugin_kit_db__query`. Installed flat, they lose it.
import type { Hook } from "../../bundle/model.ts";
import type { JsonObject } from "../../support/json.ts";
import { asObject, type FlatNames, parseObject, type StoredProtocol } from "./protocol.ts";

/** What an `mcp_tool` hook calls, if that is one of these servers. */
export function toolCallOf(
  { native }: Hook,
  servers: readonly string[],
): { server: string; tool: string; input: JsonObject } | undefined {
  const server = String(native?.server).replace(/^plugin:[^:]+:/, "");
  if (native?.type !== "mcp_tool" || typeof native.tool !== "string" || !servers.includes(server)) return undefined;
  return { server, tool: native.tool, input: (asObject(native.input) ?? {}) as JsonObject };
}

/** Such a hook with its handler's time limit and condition, which the launcher has to keep. */
export function asStarted<One extends Hook>(hook: One): One {
  const { timeout, if: rule } = hook.native ?? {};
  return { ...hook, ...(Number(timeout) > 0 && { timeout: Number(timeout) }), ...(rule && { extra: { if: rule } }) };
}

/** A script's output, with the plugin's tools under the names that the model sees. */
export function withFlatNames(text: string, hook: Hook, { flat, mcpTools = "" }: StoredProtocol): string {
  // Where the harness's pattern is plain, it shows how a name is put together.
  const [, before = "mcp__", between = "__"] = /^\^(\w*)\(\.\+\??\)([\w-]+)\??\(\.\+\)\$$/.exec(mcpTools) ?? [];
  const rename = (all: string, server: string): string =>
    all.replaceAll(nativePrefix(server, hook, flat), before + server + between);
  return flat ? withPartNames(flat.servers.reduce(rename, text), flat.parts) : text;
}

function withPartNames(text: string, parts: FlatNames["parts"]): string {
  // In a tool's input, the same spelling may be a script's name.
  if (!parts || /"updated_?input"/i.test(text)) return text;
  return text.replace(
    /(?:(?<=\\[nt])|(?<![\w@.:\\-]))\w[\w.-]{0,127}:[\w.:-]{0,255}\w/g,
    (name) => parts[name] ?? name,
  );
}

/** A script's input, with the tool under the plugin's name if that is what its matcher asks for. */
export function withPluginName(input: string, hook: Hook, { flat }: StoredProtocol): string {
  const payload = flat && hook.matcher?.includes(prefixOf(hook, flat)) ? parseObject(input) : undefined;
  const name = String(payload?.tool_name);
  const server = flat?.servers.find((one) => name.startsWith(`mcp__${one}__`));
  if (server === undefined) return input;
  return JSON.stringify({
    ...payload,
    tool_name: name.replace(`mcp__${server}__`, () => nativePrefix(server, hook, flat)),
  });
}

/** What the names of a server's tools start with in the plugin. */
function nativePrefix(server: string, hook: Hook, flat: FlatNames | undefined): string {
  const { spellings = {} } = flat ?? {};
  return `${prefixOf(hook, flat)}${Object.hasOwn(spellings, server) ? spellings[server] : server}__`;
}

function prefixOf({ origin = "." }: Hook, flat: FlatNames | undefined): string {
  return `mcp__plugin_${flat?.plugins[origin]?.replaceAll(".", "_")}_`;
}
