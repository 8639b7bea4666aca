import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Hook } from "../../bundle/model.ts";
import type { JsonObject } from "../../support/json.ts";
import { FILE_TOOLS } from "./dialect.ts";
import { filesOfCall, OTHER_PATH_KEYS } from "./edited-files.ts";
import { type Aliases, withAliases } from "./input.ts";
import { matchedTools, matcherOf, matches, namesTool, TOOLS_OF_KIND } from "./matcher.ts";
import { asObject, type HookProtocol, type Payload, parseObject, pluginEventName } from "./protocol.ts";
import { asShellResult } from "./tool-result.ts";

export { readPayload } from "./input.ts";

const INPUT_ALIASES: Aliases = {
  command: ["cmd"],
  file_path: OTHER_PATH_KEYS,
  content: ["file_text"],
  old_string: ["oldString", "old_str", "oldText"],
  new_string: ["newString", "new_str", "newText"],
};

const END_REASONS = ["clear", "resume", "logout", "prompt_input_exit"];

/** On events without a tool, the field that a matcher is tested on. */
const SUBJECTS: Readonly<Record<string, string>> = {
  "session-start": "source",
  "session-end": "reason",
  "pre-compact": "trigger",
  "post-compact": "trigger",
  "subagent-start": "agent_type",
  "subagent-stop": "agent_type",
  notification: "notification_type",
};

/** The harness's payload in the plugin protocol: one for each file of a call, and none when the hook does not apply. */
export function payloadsFor(
  hook: Hook,
  payload: Payload,
  protocol: HookProtocol,
  servers?: readonly string[],
): Payload[] {
  const matcher = matcherOf(hook);
  const tools = namesTool(hook.on) ? matchedTools(matcher, payload, protocol, servers) : [""];
  const [tool] = tools;
  if (tool === undefined) return [];
  if (protocol.native) return [payload];

  const common = { ...payload, ...fieldsOfEvent(hook.on, tool, payload), hook_event_name: pluginEventName(hook.on) };
  if (!namesTool(hook.on)) {
    const subject = (common as Payload)[SUBJECTS[hook.on] ?? ""];
    return typeof subject !== "string" || matches(matcher, subject) ? [common] : [];
  }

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

/** The fields that harnesses fill in their own ways. */
function fieldsOfEvent(on: string, tool: string, payload: Payload): Payload {
  const { source, prompt, reason, stop_hook_active, loop_count, tool_response: response = payload.output } = payload;
  if (on === "session-start") return { source: typeof source === "string" && source !== "new" ? source : "startup" };
  if (on === "session-end") return { reason: END_REASONS.includes(String(reason)) ? reason : "other" };
  if (on.endsWith("stop")) return { stop_hook_active: stop_hook_active ?? Number(loop_count) > 0 };
  if (Array.isArray(prompt)) return { prompt: prompt.flatMap((part) => asObject(part)?.text ?? []).join("\n") };
  return response !== undefined && TOOLS_OF_KIND.shell.includes(tool) ? { tool_response: asShellResult(response) } : {};
}
