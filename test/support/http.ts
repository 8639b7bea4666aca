import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { afterAll } from "vitest";

const stoppers = [];
afterAll(() => {
  for (const stop of stoppers.splice(0)) stop();
});

/** A loopback server, stopped after the test file. The handler gets the whole request, and may return a reply. */
export async function serve(handle, tls) {
  const requests = [];
  const sockets = new Set();
  async function listener(incoming, response) {
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const { method, headers, socket } = incoming;
    const url = new URL(incoming.url, `${tls ? "https" : "http"}://${headers.host}`);
    const request = { method, headers, url, rawUrl: incoming.url, body, socket, line: `${method} ${url.pathname}` };
    requests.push(request);
    const reply = await handle(request, response);
    if (reply) send(response, reply);
  }
  const server = tls ? createTlsServer({ ...tls, rejectUnauthorized: false }, listener) : createServer(listener);
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  stoppers.push(stop);
  const host = `127.0.0.1:${port}`;
  return { server, host, port, origin: `${tls ? "https" : "http"}://${host}`, requests, sockets, stop };
}

/** Passes each request on to a loopback port, unless `before` gives a reply, or `answered` for one that it sent itself. */
export function serveInFront(port, before) {
  return serve(async (request, response) => {
    const reply = await before(request);
    if (reply === "answered") return undefined;
    if (reply?.status) return reply;
    const { method, rawUrl: path, headers, body } = request;
    const options = { host: "127.0.0.1", port, path, method, headers };
    forward(options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))).end(body);
  });
}

/** `cut` sends that share of the body, then drops the connection or, with `stall`, says no more. */
function send(response, { status = 200, headers = {}, body = "", chunked = false, cut, stall }) {
  const bytes = Buffer.from(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
  response.writeHead(status, chunked ? headers : { "content-length": bytes.length, ...headers });
  if (cut === undefined) response.end(bytes);
  else response.write(bytes.subarray(0, Math.floor(bytes.length * cut)), () => stall || response.destroy());
}

export function registryError(status, code, message = code.toLowerCase(), detail = undefined) {
  return { status, headers: { "content-type": "application/json" }, body: { errors: [{ code, message, detail }] } };
}

/** The user name and password of a Basic header. */
export function loginOf(header) {
  return /^([^:]*):(.*)$/s.exec(Buffer.from(header?.match(/^Basic (.*)/)?.[1] ?? "", "base64").toString())?.slice(1);
}
