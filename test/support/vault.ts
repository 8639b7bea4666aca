import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { freePort } from "./docker-registry.ts";
import { findProgram } from "./programs.ts";
import { scratch } from "./scratch.ts";

const children = [];
afterAll(() => Promise.all(children.splice(0).map((child) => child.kill("SIGKILL") && once(child, "exit"))));

/** The real Vault in memory on loopback, with these transit keys ({ name: type }). Gives the variables that reach it. */
export async function startVault(keys) {
  const address = `127.0.0.1:${await freePort()}`;
  const env = { VAULT_ADDR: `http://${address}`, VAULT_TOKEN: "test-token" };
  const args = ["server", "-dev", `-dev-listen-address=${address}`, `-dev-root-token-id=${env.VAULT_TOKEN}`];
  const child = spawn(findProgram("vault"), args, { env: { HOME: scratch() }, stdio: "ignore" });
  children.push(child);
  const post = (path, body) =>
    fetch(`${env.VAULT_ADDR}/v1/${path}`, {
      method: "POST",
      headers: { "x-vault-token": env.VAULT_TOKEN },
      body: JSON.stringify(body),
    }).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!(await post("sys/mounts/transit", { type: "transit" }))) {
    if (child.exitCode !== null) throw new Error("Vault did not start");
    await sleep(100);
  }
  for (const [name, type] of Object.entries(keys)) {
    if (!(await post(`transit/keys/${name}`, { type }))) throw new Error(`Vault did not make the key ${name}`);
  }
  return env;
}
