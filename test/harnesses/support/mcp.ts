import { sendJson, serve } from "./loopback.ts";

/**
 * A streamable HTTP MCP server with the one tool `remote_ping`.
 * `requests` holds each `{ method, params, headers, url }`, and `listing()` finds the one that listed its tools.
 */
export async function startMcpServer() {
  const requests = [];
  const base = await serve((request, message, response) => {
    if (!request.url.startsWith("/mcp")) return response.writeHead(404).end();
    if (!message) return response.writeHead(405).end();
    requests.push({ method: message.method, params: message.params, headers: request.headers, url: request.url });
    if (message.id === undefined) return response.writeHead(202).end();
    sendJson(response, answer(message, "remote_ping"));
  });
  return { url: `${base}/mcp`, requests, listing: () => requests.find(({ method }) => method === "tools/list") };
}

/**
 * The text of a stdio MCP server with the one tool `local_ping`, to be saved as a .mjs file.
 * Once a client has listed its tools, `log` holds its `{ env, args, cwd }` as JSON.
 */
export function stdioServerScript(log) {
  return `import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
${answer}
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  const seen = { env: process.env, args: process.argv.slice(2), cwd: process.cwd() };
  if (message.method === "tools/list") writeFileSync(${JSON.stringify(log)}, JSON.stringify(seen));
  if (message.id !== undefined) console.log(JSON.stringify(answer(message, "local_ping")));
}
`;
}

function answer({ id, method, params }, tool) {
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "test-server", version: "1.0.0" },
    },
    ping: {},
    "tools/list": {
      tools: [
        {
          name: tool,
          description: "Answers pong.",
          inputSchema: { type: "object", properties: { note: { type: "string" } } },
        },
      ],
    },
    "tools/call": { content: [{ type: "text", text: "pong" }] },
  }[method];
  return { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "Method not found" } }) };
}
