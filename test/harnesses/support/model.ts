import { setTimeout as sleep } from "node:timers/promises";
import { DIALECTS } from "./dialects.ts";
import { sendJson, serve } from "./loopback.ts";

export const USUAL_ANSWER = "The mock model has nothing to add.";

const SHELL_TOOL = /^(bash|shell|shell_command|exec_command|run_shell_command|run_terminal_(cmd|command)|execute)$/i;

/**
 * A model that keeps what it was sent and gives the usual answer. The next request that offers a shell tool gets
 * `nextCall` (a command, or a function from the offered tools to `{ name, input }`) or else `nextText`, if one is set, with `nextTokens` as its reported size.
 * `script` is such a function too, and answers every request until it returns nothing.
 * Such a request waits, ten seconds at most, while `holdUntil()` is false: some harnesses connect their MCP servers
 * in the background, and would be done before those are.
 */
export async function startModel() {
  const model = { requests: [] };
  model.url = await serve(async (request, body, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (/count_?tokens$/i.test(pathname)) return sendJson(response, { input_tokens: 10, totalTokens: 10 });
    const dialect = body && DIALECTS.find(({ path }) => path.test(pathname));
    if (!dialect) return sendJson(response, { error: { message: "Not found" } }, 404);

    const tools = toolsOf(body);
    const strings = stringsOf(body);
    const text = strings.join("\n");
    model.requests.push({ api: dialect.api, body, text, tools: tools.map(({ name }) => name) });
    // OpenCode 2 accepts a summary only under these headings.
    const reply = { text: `## Objective\n- ${USUAL_ANSWER}\n\n## Next Move\n1. (none)`, tokens: 10 };
    const shell = shellOf(tools);
    if (shell) {
      const { nextCall = model.script } = model;
      reply.call = typeof nextCall === "string" ? shellCall(tools, nextCall) : nextCall?.(tools, { text, strings });
      reply.text = model.nextText ?? reply.text;
      reply.tokens = model.nextTokens ?? reply.tokens;
      Object.assign(model, { nextCall: undefined, nextText: undefined, nextTokens: undefined });
    }

    for (let tries = 0; shell && model.holdUntil?.() === false && tries < 100; tries++) await sleep(100);
    const { whole, events } = dialect.reply(reply, body);
    if (!body.stream && !pathname.includes(":stream")) return sendJson(response, whole);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(eventText).join(""));
  });
  return model;
}

function eventText(event) {
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

function stringsOf(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsOf) : [];
}

function toolsOf({ tools }) {
  return (tools ?? [])
    .flatMap((tool) => tool.functionDeclarations ?? tool.tools ?? tool.function ?? tool)
    .filter(({ name }) => name);
}

export function schemaOf(tool) {
  return tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters ?? {};
}

function shellOf(tools) {
  return tools.find(
    (tool) => SHELL_TOOL.test(tool.name) && ["command", "cmd"].some((key) => schemaOf(tool).properties?.[key]),
  );
}

export function shellCall(tools, command) {
  const tool = shellOf(tools);
  return callOf(tool, { [schemaOf(tool).properties.cmd ? "cmd" : "command"]: command });
}

/** The given fields, and a harmless value for whatever else the tool's schema demands. */
export function callOf(tool, fields) {
  const { properties, required = [] } = schemaOf(tool);
  const fillers = { string: "A test", boolean: false, number: 30, integer: 30 };
  const rest = required.map((key) => [key, properties[key].enum?.[0] ?? fillers[properties[key].type]]);
  return { name: tool.name, input: { ...Object.fromEntries(rest), ...fields } };
}
