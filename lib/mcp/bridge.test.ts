import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { expect, it } from "vitest";
import { serve } from "../../test/support/http.ts";
import { testContext } from "../../test/support/scratch.ts";
import { bridge, remoteTransport } from "./bridge.ts";

const HANDSHAKE = {
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "a", version: "1" } },
};
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const STREAM = { "content-type": "text/event-stream" };

/** Each connection has the next token: t1, t2 and so on. */
function open(url, type = "http") {
  const [input, output] = [new PassThrough(), new PassThrough()];
  let count = 0;
  const connect = () =>
    remoteTransport(
      { type, url, headers: { "X-Token": `t${++count}`, "X-Optional": "Bearer ${NONE}" } },
      (text) => text.replace("${NONE}", ""),
      testContext(),
    );
  const done = bridge({ name: "desk", hint: "", connect }, { input, output });
  const lines = createInterface({ input: output })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const ask = (message) => input.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`) && next();
  return { ask, next, close: () => input.end() && done };
}

it("passes messages both ways, and opens an expired session again with a new token", async () => {
  let valid = "t1";
  const server = await serve(({ method, headers, body }) => {
    if (method !== "POST") return { status: 405 };
    if (headers["x-token"] !== valid) return { status: 401 };
    const { id, method: call } = JSON.parse(body);
    if (id === undefined) return { status: 202 };
    if (call === "initialize")
      return {
        headers: { ...STREAM, "mcp-session-id": valid },
        body: event({ id, result: { protocolVersion: "2025-06-18" } }),
      };
    if (call === "cut") return { headers: STREAM, body: "" };
    const result = { session: headers["mcp-session-id"], version: headers["mcp-protocol-version"], own: 1 };
    return { headers: STREAM, body: event({ method: "notifications/progress" }) + event({ id, result }) };
  });
  const { ask, next, close } = open(`${server.origin}/mcp`);
  await ask(HANDSHAKE);
  for (const token of ["t1", "t2"]) {
    valid = token;
    expect((await ask({ id: token, method: "tools/call" })).method).toBe("notifications/progress");
    expect(await next()).toMatchObject({ id: token, result: { session: token, version: "2025-06-18", own: 1 } });
  }
  expect((await ask({ id: 3, method: "cut" })).error.message).toContain("did not answer");
  await close();
  expect(server.requests.map(({ method }) => method)).toContain("DELETE");
  expect(server.requests.filter(({ headers }) => "x-optional" in headers)).toEqual([]);
});

it("speaks the older SSE transport", async () => {
  let stream;
  const server = await serve(({ method, headers, body }, response) => {
    if (headers["x-token"] !== "t1") return { status: 401 };
    if (method === "GET") {
      stream = response.writeHead(200, STREAM);
      stream.write("event: endpoint\ndata: /post\n\n");
      return undefined;
    }
    stream.write(event({ id: JSON.parse(body).id, result: { seen: true } }));
    return { status: 202 };
  });
  const { ask, close } = open(`${server.origin}/sse`, "sse");
  expect((await ask(HANDSHAKE)).result).toEqual({ seen: true });
  await close();
});

it("does not follow a redirect with the token to another host", async () => {
  const other = await serve(() => ({ status: 202 }));
  const server = await serve(() => ({ status: 307, headers: { location: other.origin } }));
  const { ask, close } = open(server.origin);
  expect([(await ask(HANDSHAKE)).error.message, other.requests]).toEqual([expect.stringContaining("HTTP 307"), []]);
  await close();
});
