// One Claude Code session with the mock model, which makes one shell call. It runs inside the network namespace, since
// the model has to be on the same loopback. Prints what Claude Code listed, what hooks printed, and what the model was sent.
// Usage: node session.mjs MODEL-MODULE CLAUDE [ARGUMENT]...
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const TIME_LIMIT = 180_000;

const [modelModule, claude, ...rest] = process.argv.slice(2);
const model = await (await import(pathToFileURL(modelModule))).startModel();
model.nextCall = "echo hello";

const flags = ["-p", "--allowedTools", "Bash", "--permission-mode", "default", "--max-turns", "4", "--verbose"];
const streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--include-hook-events"];
const child = spawn(claude, [...flags, ...streams, ...rest], {
  env: { ...process.env, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy" },
  stdio: ["pipe", "pipe", "ignore"],
  timeout: TIME_LIMIT,
  killSignal: "SIGKILL",
  detached: true,
});
const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
const askForServers = () =>
  send({ type: "control_request", request_id: randomUUID(), request: { subtype: "mcp_status" } });
child.stdin.on("error", () => {});
send({ type: "user", message: { role: "user", content: "Run the command." } });

let init;
let servers;
const hooks = [];
for await (const line of createInterface({ input: child.stdout })) {
  const message = line.startsWith("{") ? JSON.parse(line) : {};
  if (message.subtype === "init") init ??= message;
  if (message.subtype === "hook_response") hooks.push(message);
  if (message.type === "result") askForServers();
  if (message.type !== "control_response") continue;
  // The session lasts until each server has connected or Claude Code has given up on it.
  servers = message.response.response.mcpServers;
  if (servers.some(({ status }) => status === "pending")) setTimeout(askForServers, 500);
  else child.stdin.end();
}
try {
  process.kill(-child.pid, "SIGKILL");
} catch {
  // The plugin left nothing running.
}
const requests = model.requests.filter(({ tools }) => tools.length > 0).map(({ text }) => ({ text }));
process.stdout.write(JSON.stringify({ init, servers, hooks, requests }), () => process.exit());
