import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { findProgram } from "./programs.ts";
import { scratch } from "./scratch.ts";

const stoppers = [];
afterAll(() => Promise.all(stoppers.splice(0).map((stop) => stop())));

/**
 * The real distribution registry on loopback, stopped after the test file.
 * Options: `tls` and `clients` (from newCertificate; the second is demanded of callers),
 * `users` ({ name: password }, needs htpasswd), `token` (from startTokenServer).
 */
export async function startRegistry({ tls, clients, users, token } = {}) {
  const folder = scratch();
  const storage = join(folder, "data");
  const port = await freePort();
  const config = {
    version: "0.1",
    log: { level: "error", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: storage }, delete: { enabled: true } },
    http: {
      addr: `127.0.0.1:${port}`,
      secret: "test",
      tls: tls && { certificate: tls.caFile, key: tls.keyFile, clientcas: clients && [clients.caFile] },
    },
    auth: users ? { htpasswd: { realm: "test", path: passwordFile(folder, users) } } : token && { token: token.config },
  };
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  let child = null;

  async function start() {
    const args = ["serve", join(folder, "config.yml")];
    child = spawn(findProgram("docker-registry"), args, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    child.stderr.on("data", (text) => {
      log = (log + text).slice(-2000);
    });
    while (!(await isListening(port))) {
      if (child.exitCode !== null) throw new Error(`docker-registry did not start: ${log}`);
      await sleep(20);
    }
  }

  async function stop() {
    if (child.exitCode === null && child.kill("SIGKILL")) await once(child, "exit");
  }

  stoppers.push(stop);
  await start();
  return { host: `127.0.0.1:${port}`, port, storage, start, stop };
}

function passwordFile(folder, users) {
  const lines = Object.entries(users).map((login) => execFileSync("htpasswd", ["-nbB", "-C", "4", ...login]));
  writeFileSync(join(folder, "htpasswd"), Buffer.concat(lines));
  return join(folder, "htpasswd");
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy())));
    socket.on("error", () => resolve(false));
  });
}
