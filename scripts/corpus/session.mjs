// One Claude Code session with the mock model, which makes one shell call. It runs inside the network namespace, since
// the model has to be on the same loopback. Prints what Claude Code listed, what hooks printed, and what the model was sent.
// Usage: node session.mjs MODEL-MODULE CLAUDE [ARGUMENT]...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const TIME_LIMIT = 180_000;

const [modelModule, claude, ...rest] = process.argv.slice(2);
const model = await (await import(pathToFileURL(modelModule))).startModel();
model.nextCall = "echo hello";

const prompt = ["-p", "Run the command.", "--allowedTools", "Bash", "--permission-mode", "default", "--max-turns", "4"];
const child = spawn(
  claude,
  [...prompt, "--output-format", "stream-json", "--verbose", "--include-hook-events", ...rest],
  {
    env: { ...process.env, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy" },
    stdio: ["ignore", "pipe", "ignore"],
    timeout: TIME_LIMIT,
    killSignal: "SIGKILL",
    detached: true,
  },
);
let init;
const hooks = [];
// The session would be over before a slow server connects.
model.holdUntil = () => model.requests.length > 1 || !init?.mcp_servers.some(({ status }) => status === "pending");
for await (const line of createInterface({ input: child.stdout })) {
  if (line.includes('"subtype":"init"')) init = JSON.parse(line);
  if (line.includes('"subtype":"hook_response"')) hooks.push(JSON.parse(line));
}
try {
  process.kill(-child.pid, "SIGKILL");
} catch {
  // The plugin left nothing running.
}
const requests = model.requests.filter(({ tools }) => tools.length > 0).map(({ text, tools }) => ({ text, tools }));
process.stdout.write(JSON.stringify({ init, hooks, requests }), () => process.exit());
