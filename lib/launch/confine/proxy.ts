// The only way out for a part that declares `hosts`. It sees a host's name, and never what is sent over TLS.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Environment } from "../../context.ts";

const MAX_HEAD_BYTES = 64 * 1024;
const HOP_HEADER = /^(proxy-[\w-]+|connection|keep-alive|host):/i;

/** `isAllowed` is asked with `HOST:PORT`. Gives the port. The proxy never keeps the launcher running. */
export async function startProxy(isAllowed: (target: string) => boolean, env: Environment): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, (client) => {
    client.unref().on("error", () => {});
    serve(client, isAllowed, env).catch(() => client.end(reply("502 Bad Gateway", "The host cannot be reached.")));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return (server.address() as AddressInfo).port;
}

async function serve(client: Socket, isAllowed: (target: string) => boolean, env: Environment): Promise<void> {
  const [head, early] = await readHead(client);
  const [first = "", ...headers] = head.split(/\r\n|[\r\n]/).filter(Boolean);
  const [, method, address = ""] = /^([A-Z]+) (\S+) HTTP\/1\.[01]$/.exec(first) ?? [];
  const isTunnel = method === "CONNECT";
  const url = new URL(isTunnel ? `https://${address}` : address);
  const port = Number(url.port) || (url.protocol === "https:" ? 443 : 80);
  const target = `${url.hostname}:${port}`;
  if (!isAllowed(target))
    return void client.resume().end(reply("403 Forbidden", `skilloci does not allow ${target}. Run skilloci doctor.`));

  const next = companyProxy(url.hostname, port, env);
  // The company's proxy would take a second request on this connection to any host, so only one body is passed on.
  const length = next && !isTunnel ? bodyLength(headers) : Infinity;
  if (length === undefined) return void client.resume().end(reply("411 Length Required", "Send a Content-Length."));
  const remote = next
    ? await connectToProxy(next)
    : await opened(connect({ host: bare(url.hostname), port, allowHalfOpen: true }), "connect");
  remote.on("error", () => client.destroy());
  client.on("close", () => remote.destroy());
  const login = next?.username
    ? [
        `Proxy-Authorization: Basic ${Buffer.from(decodeURIComponent(`${next.username}:${next.password}`)).toString("base64")}`,
      ]
    : [];
  const path = `${next ? url.origin : ""}${url.pathname}${url.search}`;
  const lines = isTunnel
    ? [`CONNECT ${target} HTTP/1.1`, `Host: ${target}`]
    : [
        `${method} ${path} HTTP/1.1`,
        `Host: ${url.host}`,
        ...headers.filter((line) => !HOP_HEADER.test(line)),
        "Connection: close",
      ];
  if (next || !isTunnel) remote.write(`${[...lines, ...login].join("\r\n")}\r\n\r\n`, "latin1");
  if (isTunnel) {
    const [answer, rest] = next ? await readHead(remote) : ["HTTP/1.1 200", Buffer.alloc(0)];
    if (!/^HTTP\/1\.[01] 2/.test(answer)) throw new Error(answer);
    client.write(Buffer.concat([Buffer.from("HTTP/1.1 200 Connection established\r\n\r\n"), rest]));
  }
  remote.pipe(client);
  pass(early, client, remote, length);
}

function pass(early: Buffer, from: Socket, to: Socket, length: number): void {
  let left = length;
  const send = (chunk: Buffer): void => {
    if (left > 0 && !to.write(chunk.subarray(0, Math.min(left, chunk.length)))) from.pause();
    left -= chunk.length;
  };
  to.on("drain", () => from.resume());
  from
    .on("data", send)
    .on("end", () => to.end())
    .resume();
  send(early);
}

function bodyLength(headers: readonly string[]): number | undefined {
  const given = headers.filter((line) => /^\s|^(content-length|transfer-encoding)\b/i.test(line));
  const [, length] = /^content-length: *(\d+)$/i.exec(given.join("\n")) ?? [];
  return given.length === 0 ? 0 : length === undefined ? undefined : Number(length);
}

/** Also gives the bytes that came after it. */
function readHead(socket: Socket): Promise<[string, Buffer]> {
  return new Promise((resolve, reject) => {
    let bytes = Buffer.alloc(0);
    const take = (chunk: Buffer): void => {
      bytes = Buffer.concat([bytes, chunk]);
      const end = bytes.indexOf("\r\n\r\n");
      if (end < 0 && bytes.length <= MAX_HEAD_BYTES) return;
      socket.pause().off("data", take);
      if (end < 0) reject(new Error("The head is too long"));
      else resolve([bytes.toString("latin1", 0, end), bytes.subarray(end + 4)]);
    };
    socket.on("data", take).once("end", reject).once("close", reject);
  });
}

/** As in Docker and other Go tools, loopback never goes through a proxy. */
function companyProxy(host: string, port: number, env: Environment): URL | undefined {
  const [plain, secure] = [env.http_proxy || env.HTTP_PROXY, env.https_proxy || env.HTTPS_PROXY];
  const text = port === 80 ? plain || secure : secure || plain;
  const exempt = (env.no_proxy || env.NO_PROXY || "").toLowerCase().match(/[^\s,]+/g) ?? [];
  const names = exempt.map((entry) => entry.replace(/^\*?\./, "").replace(`:${port}`, ""));
  const isExempt = names.some((name) => name === "*" || host === name || host.endsWith(`.${name}`));
  if (!text || isExempt || /^(localhost|127\.[\d.]+|\[::1\])$/.test(host)) return undefined;
  return new URL(text.includes("://") ? text : `http://${text}`);
}

async function connectToProxy({ protocol, hostname, port }: URL): Promise<Socket> {
  const host = bare(hostname);
  if (protocol !== "https:") return opened(connect({ host, port: Number(port) || 80, allowHalfOpen: true }), "connect");
  return opened((await import("node:tls")).connect({ host, port: Number(port) || 443 }), "secureConnect");
}

async function opened(socket: Socket, event: string): Promise<Socket> {
  await once(socket.unref(), event);
  return socket;
}

function bare(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

function reply(status: string, text: string): string {
  return `HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: ${Buffer.byteLength(text) + 1}\r\n\r\n${text}\n`;
}
