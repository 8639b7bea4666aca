import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// The benchmark has a network namespace to itself, so these ports are free.
export const DIRECT = "127.0.0.1:5000";
export const DELAYED = "127.0.0.1:5001";
export const COUNTED = "127.0.0.1:5002";

/** One real registry, and two ways to it: with 50 ms added to each request, and with its traffic counted. */
export async function startRegistry(folder) {
  const config = {
    version: "0.1",
    log: { level: "error", accesslog: { disabled: true } },
    storage: { filesystem: { rootdirectory: join(folder, "registry") } },
    http: { addr: DIRECT },
  };
  writeFileSync(join(folder, "registry.yaml"), JSON.stringify(config));
  const child = spawn("docker-registry", ["serve", join(folder, "registry.yaml")], { stdio: "ignore" });
  await once(child, "spawn");
  const isUp = () => fetch(`http://${DIRECT}/v2/`).catch(() => undefined);
  for (let tries = 0; !(await isUp()); tries++) {
    if (tries === 100) throw new Error("docker-registry did not start");
    await sleep(50);
  }

  const traffic = { requests: 0, blobRequests: 0, bytes: 0 };
  const relays = [relay(DELAYED, 50, {}), relay(COUNTED, 0, traffic)];
  return {
    traffic,
    stop() {
      child.kill();
      for (const server of relays) server.close().closeAllConnections();
    },
  };
}

function relay(host, delay, traffic) {
  return createServer(async (incoming, outgoing) => {
    traffic.requests++;
    if (incoming.url.includes("/blobs/")) traffic.blobRequests++;
    await sleep(delay);
    const { method, headers, url } = incoming;
    const onward = request(`http://${DIRECT}${url}`, { method, headers }, (answer) => {
      answer.on("data", (chunk) => {
        traffic.bytes += chunk.length;
      });
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on("error", () => outgoing.destroy()));
  }).listen(Number(host.split(":")[1]), "127.0.0.1");
}
