import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { nodeServer } from "./mcp-servers.ts";
import { execute } from "./programs.ts";

export const TOKEN = "dummy-token-7f3a9c";

/** Its tool reports the variables whose names start with GIVEN or API, as JSON. */
export const REPORTING_SERVER = nodeServer({
  report:
    "JSON.stringify(Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(GIVEN|API)/.test(name))))",
});

export const local = (env) => ({ command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server.cjs"], env });

/** The files below these folders that hold the text. */
export function filesHolding(text, ...folders) {
  return folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path)))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text));
}

/** Sends messages to a server's entry, as a harness would, and gives the replies by id. */
export async function exchange({ project, env }, { command, args }, requests, more = {}) {
  const handshake = [
    { id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {} } },
    { method: "notifications/initialized" },
  ];
  const input = [...handshake, ...requests].map((one) => `${JSON.stringify({ jsonrpc: "2.0", ...one })}\n`).join("");
  const result = await execute(command, args, { cwd: project, env: { ...env, ...more }, input });
  const replies = result.stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  return { ...result, replies: Object.fromEntries(replies.map((reply) => [reply.id, reply])) };
}
