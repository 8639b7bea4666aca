// An `mcp_tool` hook on a harness that has none: the launcher starts the bundle's server, and calls the tool.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Context } from "../../context.ts";
import type { Json, JsonObject } from "../../support/json.ts";
import { OWN_GROUP, tieToLauncher } from "../lifetime.ts";
import { launcherPath } from "../location.ts";
import { platformSpawn } from "../platform-spawn.ts";
import type { Exit } from "./process.ts";
import { asObject, type Payload, parseObject } from "./protocol.ts";
import { resultText } from "./tool-result.ts";

const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "skilloci", version: "1" } };

/** The tool's text stands for a script's output. `event` is the payload as JSON. */
export async function callTool(
  codeId: string,
  { server, tool, input }: { server: string; tool: string; input: JsonObject },
  event: string,
  seconds: number,
  context: Context,
): Promise<Exit> {
  // Through `skilloci run server`, so that all that holds for a server holds here.
  const start = (await platformSpawn(context)) ?? spawn;
  const options = { env: context.env, cwd: context.cwd, detached: OWN_GROUP };
  const child = start(launcherPath(context), ["run", "server", codeId, server], options);
  const lifetime = tieToLauncher(child);
  const send = (message: object): unknown => child.stdin?.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let stderr = "";
  return new Promise<Exit>((resolve) => {
    const fail = (code: string, why = stderr): void => resolve({ stdout: "", stderr: why, code });
    setTimeout(fail, seconds * 1000, `timed out after ${Number(seconds.toFixed(1))} s`).unref();
    child.on("error", ({ message }) => fail(`could not start (${message})`));
    child.on("close", () => fail(`got no answer from the server ${server}`));
    child.stdin?.on("error", () => {});
    child.stderr?.on("data", (chunk) => (stderr = (stderr + chunk).slice(-2000)));
    if (!child.stdout) return;
    createInterface({ input: child.stdout }).on("line", (line) => {
      const { id, method, result, error } = parseObject(line) ?? {};
      if (method !== undefined || (id !== 1 && id !== 2)) return;
      const text = resultText(asObject(result)?.content) ?? String(asObject(error)?.message ?? "");
      if (error || asObject(result)?.isError) return fail(`got an error from ${tool}`, text);
      if (id === 2) return resolve({ stdout: text, stderr: "", code: 0 });
      send({ method: "notifications/initialized" });
      send({ id: 2, method: "tools/call", params: { name: tool, arguments: filled(input, parseObject(event) ?? {}) } });
    });
    send({ id: 1, method: "initialize", params: HELLO });
  }).finally(() => {
    lifetime.end("SIGTERM");
    for (const stream of child.stdio) stream?.destroy();
    child.unref();
  });
}

/** Fills in each `${tool_input.file_path}` and the like. */
function filled(input: JsonObject, event: Payload): Json {
  const textAt = (_: string, path: string): string => {
    const value = path.split(".").reduce<Json | undefined>((at, key) => asObject(at)?.[key], event as Json);
    return typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
  };
  return JSON.parse(JSON.stringify(input), (_, value: Json) =>
    typeof value === "string" ? value.replace(/\$\{([\w.]+)\}/g, textAt) : value,
  );
}
