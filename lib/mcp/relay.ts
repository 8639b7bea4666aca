// Stands between a harness and a server. It takes tools out of lists and refuses calls to them, and changes nothing else.
import type { Readable } from "node:stream";
import { isRecord } from "../support/values.ts";
import type { Pipe } from "./bridge.ts";
import { checkLine, eachLine, hasLookalike } from "./lines.ts";

export interface ToolGuard {
  /** Those of one page that may be shown. */
  shown(tools: readonly unknown[]): unknown[];
  /** Why this tool may not be called. */
  refusal(name: unknown): string | undefined;
  /** The server wrote a line that could not be checked. */
  onUnreadable(): void;
}

const PARSE_ERROR = -32700;
const INVALID_PARAMS = -32602;

/** Gives the pipe for the server to use. Ending its `output` leaves the harness's open. */
export function relay(harness: Pipe, guard: ToolGuard): Pipe & { readonly output: Readable } {
  /** The open requests that ask for something other than tools. */
  const others = new Set<unknown>();
  const refuse = (id: unknown, code: number, message: string): void => {
    harness.output.write(`${JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } })}\n`);
  };

  const fromHarness = (message: unknown): unknown => {
    if (!isRecord(message)) return message;
    const { id, method } = message;
    const params = isRecord(message.params) ? message.params : {};
    const isCall = method === "tools/call";
    if (hasLookalike(message, ["method", "params"]) || (isCall && hasLookalike(params, ["name"]))) throw new Error();
    const refusal = isCall && guard.refusal(params.name);
    if (refusal) {
      if (id !== undefined) refuse(id, INVALID_PARAMS, refusal);
      return undefined;
    }
    if (method === "tools/list") others.delete(id);
    else if (method === "notifications/cancelled") others.delete(params.requestId);
    else if (method !== undefined && id !== undefined) others.add(id);
    return message;
  };

  const fromServer = (message: unknown): unknown => {
    if (!isRecord(message)) return message;
    if (hasLookalike(message, ["id", "result"])) throw new Error();
    const { id, method, result } = message;
    // Clients match ids loosely, so any reply counts as a list unless it is surely the answer to something else.
    if ((method === undefined && others.delete(id)) || !result) return message;
    if (!isRecord(result) || hasLookalike(result, ["tools"])) throw new Error();
    if ((result.tools ?? null) === null) return message;
    const tools = guard.shown([result.tools].flat());
    const isWhole = Array.isArray(result.tools) && tools.length === result.tools.length;
    return isWhole ? message : { ...message, result: { ...result, tools } };
  };

  const checked = (check: (message: unknown) => unknown, onUnreadable: () => void) =>
    eachLine((line) => {
      try {
        return checkLine(line, check);
      } catch {
        onUnreadable();
        return undefined;
      }
    }, onUnreadable);
  const input = checked(fromHarness, () => refuse(null, PARSE_ERROR, "Not JSON-RPC"));
  const output = checked(fromServer, guard.onUnreadable);
  harness.input.on("error", () => input.end()).pipe(input);
  input.on("close", () => harness.input.destroy());
  output.pipe(harness.output, { end: false });
  harness.output.on("error", (error) => output.destroy(error));
  return { input, output };
}
