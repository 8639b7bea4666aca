// A reply `{ text, call?: { name, input }, tokens }` in each model API: whole, and as a stream of events.

let serial = 0;
const nextId = (prefix) => `${prefix}_${++serial}`;

export const DIALECTS = [
  { api: "messages", path: /\/messages$/, reply: messages },
  { api: "responses", path: /\/responses$/, reply: responses },
  { api: "chat", path: /\/chat\/completions$/, reply: chat },
  { api: "gemini", path: /:(stream)?generateContent$/i, reply: gemini },
];

function messages({ text, call, tokens }, { model }) {
  const block = call ? { type: "tool_use", id: nextId("toolu"), ...call } : { type: "text", text };
  const delta = call
    ? { type: "input_json_delta", partial_json: JSON.stringify(call.input) }
    : { type: "text_delta", text };
  const stop = { stop_reason: call ? "tool_use" : "end_turn", stop_sequence: null };
  const usage = { input_tokens: tokens, output_tokens: 1 };
  const whole = { id: nextId("msg"), type: "message", role: "assistant", model, content: [block], usage, ...stop };
  const events = [
    { type: "message_start", message: { ...whole, content: [], stop_reason: null } },
    { type: "content_block_start", index: 0, content_block: { ...block, ...(call ? { input: {} } : { text: "" }) } },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: stop, usage },
    { type: "message_stop" },
  ];
  return { whole, events };
}

function responses({ text, call, tokens }, { model }) {
  const item = call
    ? { call_id: nextId("call"), name: call.name, namespace: call.namespace, ...argumentsOf(call) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
  Object.assign(item, { id: nextId("item"), status: "completed" });
  const usage = { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 };
  const whole = {
    id: nextId("resp"),
    object: "response",
    created_at: 1,
    model,
    status: "completed",
    output: [item],
    usage,
  };
  const events = [
    { type: "response.created", response: { ...whole, status: "in_progress", output: [] } },
    { type: "response.output_item.added", output_index: 0, item },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: whole },
  ];
  return { whole, events };
}

/** `raw` is for a tool that takes plain text. */
function argumentsOf({ raw, input }) {
  return raw ? { type: "custom_tool_call", input: raw } : { type: "function_call", arguments: JSON.stringify(input) };
}

function chat({ text, call, tokens }, { model }) {
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const message = call
    ? {
        role: "assistant",
        content: null,
        tool_calls: [{ index: 0, id: nextId("call"), type: "function", function: called }],
      }
    : { role: "assistant", content: text };
  const finish_reason = call ? "tool_calls" : "stop";
  const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
  const head = { id: nextId("chat"), object: "chat.completion.chunk", created: 1, model };
  return {
    whole: { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
    events: [
      { ...head, choices: [{ index: 0, delta: message, finish_reason: null }] },
      { ...head, choices: [{ index: 0, delta: {}, finish_reason }], usage },
      "[DONE]",
    ],
  };
}

function gemini({ text, call, tokens }) {
  const part = call ? { functionCall: { name: call.name, args: call.input } } : { text };
  const whole = {
    candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 1, totalTokenCount: tokens + 1 },
  };
  return { whole, events: [whole] };
}
