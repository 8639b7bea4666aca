// A real harness whose mock model does what a test's script says, also inside a subagent.
import { DIALECTS } from "./support/dialects.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { startHarness } from "./support/index.ts";
import { sendJson, serve } from "./support/loopback.ts";
import { callOf, schemaOf } from "./support/model.ts";

const TIME_LIMIT = 240_000;

/**
 * `session(args, script, options)` runs the harness's CLI. `script({ text, tools })` is asked about each request that
 * offers tools, and gives a call `{ name, input }` or nothing. The session resolves to the text of all those requests.
 */
export async function startScripted(name) {
  const harness = await startHarness(name);
  let current = { script: () => undefined, texts: [] };
  const url = await serve((request, body, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (/count_?tokens$/i.test(pathname)) return sendJson(response, { input_tokens: 10, totalTokens: 10 });
    const dialect = body && DIALECTS.find(({ path }) => path.test(pathname));
    if (!dialect) return sendJson(response, { error: { message: "Not found" } }, 404);
    const tools = (body.tools ?? []).flatMap(
      (tool) => tool.functionDeclarations ?? tool.tools ?? tool.function ?? tool,
    );
    const text = stringsOf(body).join("\n");
    if (tools.length > 0) current.texts.push(text);
    const call = tools.length > 0 ? current.script({ text, tools }) : undefined;
    const { whole, events } = dialect.reply({ text: "Done.", call, tokens: 10 }, body);
    if (!body.stream && !pathname.includes(":stream")) return sendJson(response, whole);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(eventText).join(""));
  });
  DRIVERS[name].prepare({ ...harness, model: { url } });

  async function session(args, script = () => undefined, options = {}) {
    current = { script, texts: [] };
    const output = await harness.cli(typeof args === "string" ? DRIVERS[name].ask(args) : args, {
      timeout: TIME_LIMIT,
      ...options,
    });
    if (current.texts.length === 0) throw new Error(`${name} sent the model nothing: ${JSON.stringify(output)}`);
    return current.texts.join("\n");
  }
  return { ...harness, session };
}

/** A script that takes these steps in turn. Each is a call, or a function from the request to one. */
export function inTurn(...steps) {
  return (request) => {
    const step = steps.shift();
    return typeof step === "function" ? step(request) : step;
  };
}

export const named = (tools, pattern) => tools.find(({ name }) => pattern.test(name));
export const keyOf = (tool, pattern) => Object.keys(schemaOf(tool).properties).find((key) => pattern.test(key));

/** The call that starts a subagent. */
export function delegation(tools, agent) {
  const tool = named(tools, /^(task|agent|subagent|invoke_agent)$/i);
  const inForeground = keyOf(tool, /background/) ? { [keyOf(tool, /background/)]: false } : {};
  return callOf(tool, { [keyOf(tool, /^((sub)?agent_(type|name)|agent)$/)]: agent, ...inForeground });
}

function eventText(event) {
  return `${event.type ? `event: ${event.type}\n` : ""}data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`;
}

function stringsOf(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsOf) : [];
}
