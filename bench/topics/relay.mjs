import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIRECT } from "../registry.mjs";

const SERVER = `const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "echo", version: "1" } },
  "tools/list": { tools: [{ name: "echo", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: "hello" }] },
};
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
});`;

// Prints by how many microseconds the median call through its arguments is slower than one to the bare server.
const CALLER = `import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
async function median([command, ...args]) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const [replies, times] = [createInterface({ input: child.stdout })[Symbol.asyncIterator](), []];
  for (let id = 0; id < 501; id++) {
    const started = performance.now();
    child.stdin.write(JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "echo" } }) + "\\n");
    if (!JSON.parse((await replies.next()).value).result) throw new Error("The call was refused");
    times.push(performance.now() - started);
  }
  child.stdin.end();
  return times.sort((a, b) => a - b)[250] * 1000;
}
console.log((await median(process.argv.slice(2))) - (await median(["node", "../source/server.cjs"])));`;

export function casesFor(folder, run) {
  async function sides() {
    const mcpServers = { echo: { command: "node", args: ["${PLUGIN_ROOT}/server.cjs"] } };
    for (const path of ["source", "project"]) mkdirSync(join(folder, "relay", path), { recursive: true });
    writeFileSync(join(folder, "relay/source/skilloci.yaml"), JSON.stringify({ name: "relay", mcpServers }));
    writeFileSync(join(folder, "relay/source/server.cjs"), SERVER);
    writeFileSync(join(folder, "relay/caller.mjs"), CALLER);
    const home = "export SKILLOCI_HOME=$PWD/relay/home; cd relay/project";
    await run(`skilloci pin relay/source; skilloci push ${DIRECT}/relay:1.0.0 relay/source --key key.key; ${home}
      skilloci pull ${DIRECT}/relay:1.0.0 --key ../../key.pub --harness claude --project .`);
    const { command, args } = JSON.parse(readFileSync(join(folder, "relay/project/.mcp.json"), "utf8")).mcpServers.echo;
    return [{ line: `${home}; node ../caller.mjs ${[command, ...args].join(" ")}` }];
  }
  return [
    {
      ...{ title: "What the relay adds to a small MCP call", peer: "the limit", limit: 1000, target: 1, unit: "µs" },
      ...{ runs: 5, measure: ({ output }) => Number(output), sides },
    },
  ];
}
