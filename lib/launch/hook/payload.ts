import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Hook } from "../../bundle/model.ts";
import type { JsonObject } from "../../support/json.ts";
import { filesOfCall, OTHER_PATH_KEYS } from "./edited-files.ts";
import { matchedTools, matcherOf, matches, TOOLS_OF_KIND } from "./matcher.ts";
import { asObject, type HookProtocol, isToolEvent, type Payload, parseObject, pluginEventName } from "./protocol.ts";

type Aliases = Readonly<Record<string, readonly string[]>>;

const PAYLOAD_ALIASES = {
  session_id: ["sessionId", "conversation_id"],
  tool_name: ["toolName"],
  tool_input: ["toolInput", "toolArgs"],
  tool_response: ["toolResponse", "toolResult", "tool_result", "tool_output", "result_json"],
};

const INPUT_ALIASES: Aliases = {
  command: ["cmd"],
  file_path: OTHER_PATH_KEYS,
  content: ["file_text"],
  old_string: ["oldString", "old_str", "oldText"],
  new_string: ["newString", "new_str", "newText"],
};

const FILE_TOOLS = [...TOOLS_OF_KIND.read, ...TOOLS_OF_KIND.edit];

export function readPayload(input: Buffer | string): Payload {
  const payload = withAliases(parseObject(input.toString()) ?? {}, PAYLOAD_ALIASES);
  const root = Array.isArray(payload.workspace_roots) ? payload.workspace_roots[0] : undefined;
  return !payload.cwd && root ? { ...payload, cwd: root } : payload;
}

/** The harness's payload as a script expects it: one for each file of a call, and none when the hook does not apply. */
export function payloadsFor(
  hook: Hook,
  payload: Payload,
  protocol: HookProtocol,
  servers?: readonly string[],
): Payload[] {
  const matcher = matcherOf(hook);
  const tools = isToolEvent(hook.on) ? matchedTools(matcher, payload, protocol, servers) : [""];
  const [tool] = tools;
  if (tool === undefined) return [];
  if (protocol.native) return [payload];

  const common = { ...payload, hook_event_name: pluginEventName(hook.on) };
  if (hook.on === "session-start") {
    const source = typeof payload.source === "string" && payload.source !== "new" ? payload.source : "startup";
    return matches(matcher, source) ? [{ ...common, source }] : [];
  }
  if (Array.isArray(payload.prompt)) {
    return [{ ...common, prompt: payload.prompt.flatMap((part) => asObject(part)?.text ?? []).join("\n") }];
  }
  if (!isToolEvent(hook.on)) return [common];

  const own = ownInput(payload);
  if (!own || tool.startsWith("mcp__"))
    return [{ ...common, tool_name: tool, tool_input: (own as JsonObject) ?? payload.tool_input }];
  const input = withAliases(own, INPUT_ALIASES);
  if (!FILE_TOOLS.includes(tool)) return [{ ...common, tool_name: tool, tool_input: input as JsonObject }];
  const files = filesOfCall(input);
  return (files.length > 0 ? files : [{ tool, fields: {} }]).map((file) => ({
    ...common,
    tool_name: tools.find((name) => name === file.tool) ?? tool,
    tool_input: withAbsolutePath({ ...input, ...file.fields }, payload) as JsonObject,
  }));
}

/**
 * A script's changed input under the harness's own keys. Nothing, when it changed a field that the harness's tool does
 * not have, such as the path that we read from a patch.
 */
export function harnessInput(changed: Payload, shown: Payload, payload: Payload): Payload | undefined {
  const own = ownInput(payload) ?? {};
  const before = asObject(shown.tool_input) ?? {};
  const input = { ...own };
  for (const [key, value] of Object.entries(changed)) {
    if (JSON.stringify(value) === JSON.stringify(before[key])) continue;
    const ownKey = [key, ...(Object.hasOwn(INPUT_ALIASES, key) ? (INPUT_ALIASES[key] ?? []) : [])].find(
      (one) => one in own,
    );
    if (ownKey === undefined && key in before) return undefined;
    input[ownKey ?? key] = value;
  }
  return input;
}

export function ownInput({ tool_input: given }: Payload): Payload | undefined {
  return typeof given === "string" ? (parseObject(given) ?? { input: given }) : asObject(given);
}

/** The plugin protocol's paths are absolute, and guards rely on that. */
function withAbsolutePath(input: Payload, { cwd }: Payload): Payload {
  const { file_path: path } = input;
  if (typeof path !== "string" || typeof cwd !== "string" || /^\w+:\/\//.test(path)) return input;
  return { ...input, file_path: resolve(cwd, path.replace(/^~(?=[\\/]|$)/, homedir)) };
}

function withAliases(object: Payload, aliases: Aliases): Payload {
  const found = Object.entries(aliases).flatMap(([key, others]) => {
    const alias = others.find((other) => object[other] !== undefined);
    return alias === undefined ? [] : [[key, object[alias]]];
  });
  return { ...Object.fromEntries(found), ...object };
}
