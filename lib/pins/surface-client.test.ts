import { describe, expect, test } from "vitest";
import { serve } from "../../test/support/http.ts";
import { scratch, testContext } from "../../test/support/scratch.ts";
import { askSurface } from "./surface-client.ts";

const page = (name, nextCursor) => ({
  result: { tools: name ? [{ name, inputSchema: { type: "object" } }] : [], nextCursor },
});

function replyTo({ id, method, params }, listTools) {
  const greeting = { capabilities: { tools: {} }, serverInfo: { name: "fixture", version: "1" } };
  const outcome =
    method === "initialize"
      ? { result: { ...greeting, protocolVersion: params.protocolVersion } }
      : listTools(params?.cursor);
  return JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
}

function startHttpServer(listTools) {
  return serve(({ method, body }) => {
    if (method !== "POST") return { status: 405 };
    const message = JSON.parse(body);
    if (message.id === undefined) return { status: 202 };
    const headers = { "content-type": "application/json", "mcp-session-id": "one" };
    return { headers, body: replyTo(message, listTools) };
  });
}

async function toolsOf({ origin }, type = "http") {
  const server = { type, url: `${origin}/mcp`, headers: { "x-team": "blue" } };
  const { tools } = await askSurface("kit", { name: "desk", server }, scratch(), testContext());
  return tools.entries.map(({ name }) => name);
}

test.each([
  ["has more", page("b"), ["a", "b"]],
  ["starts again", page("a", ""), ["a"]],
  ["has nothing more", page(undefined, ""), ["a"]],
  ["refuses it", { error: { code: -32602, message: "Invalid cursor" } }, ["a"]],
])("an empty cursor is followed, on a server that then %s", async (_, second, expected) => {
  const server = await startHttpServer((cursor) => (cursor === "" ? second : page("a", "")));
  expect(await toolsOf(server)).toEqual(expected);
});

test("a session is ended, and a server that will not end it is still read", async () => {
  const server = await startHttpServer(() => page("a"));
  expect(await toolsOf(server)).toEqual(["a"]);
  const goodbyes = server.requests.filter(({ method }) => method === "DELETE");
  expect(goodbyes).toMatchObject([{ headers: { "mcp-session-id": "one" } }]);
});

test("an SSE server is read to its last page, with the declared headers on every request", async () => {
  let stream = null;
  const server = await serve(({ method, body }, response) => {
    if (method === "GET") {
      stream = response.writeHead(200, { "content-type": "text/event-stream" });
      stream.write("event: endpoint\ndata: /messages\n\n");
      return undefined;
    }
    const message = JSON.parse(body);
    const listTools = (cursor) => (cursor ? page("b") : page("a", "next"));
    if (message.id !== undefined) stream.write(`event: message\ndata: ${replyTo(message, listTools)}\n\n`);
    return { status: 202 };
  });
  expect(await toolsOf(server, "sse")).toEqual(["a", "b"]);
  expect(new Set(server.requests.map(({ headers }) => headers["x-team"]))).toEqual(new Set(["blue"]));
});

describe("a server that has dropped the `initialize` handshake", () => {
  const complete = { resultType: "complete", ttlMs: 0, cacheScope: "public" };
  const RESULTS = {
    "server/discover": { ...complete, supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
    "tools/list": { ...complete, ...page("a").result },
  };

  test.each([-32022, -32601, -32602])("is read on stdio, after refusing it with %i", async (code) => {
    const script = `require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const result = ${JSON.stringify(RESULTS)}[method];
      const outcome = result ? { result } : { error: { code: ${code}, message: "No" } };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
    });`;
    const root = scratch({ "server.cjs": script });
    const server = { type: "stdio", command: process.execPath, args: ["${PLUGIN_ROOT}/server.cjs"], env: {} };
    const { tools } = await askSurface("kit", { name: "desk", server }, root, testContext());
    expect(tools.entries).toMatchObject([{ name: "a" }]);
  });

  test("is read over HTTP, after refusing it with status 400", async () => {
    const server = await serve(({ body }) => {
      const { id, method } = JSON.parse(body);
      if (!RESULTS[method]) return { status: 400, body: "A required header is missing" };
      const headers = { "content-type": "application/json" };
      return { headers, body: JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method] }) };
    });
    expect(await toolsOf(server)).toEqual(["a"]);
  });
});

test("a server that refuses both protocols is reported with its first reason", async () => {
  const server = await serve(({ body }) => ({ status: 400, body: `No ${JSON.parse(body).method} without a tenant` }));
  await expect(toolsOf(server)).rejects.toMatchObject({
    code: "program-failed",
    details: [expect.stringContaining("No initialize without a tenant")],
  });
});
