import type { Context } from "../../context.ts";
import { toolCallOf } from "./flat-names.ts";
import { runScript } from "./process.ts";
import type { StoredProtocol } from "./protocol.ts";

/** Runs one hook of an installed bundle: its script, or the tool that it names. */
export function starterOf(codeId: string, protocol: StoredProtocol, context: Context): typeof runScript {
  return async (hook, input, seconds, around) => {
    const call = toolCallOf(hook, protocol.flat?.servers ?? []);
    if (!call) return runScript(hook, input, seconds, around);
    return (await import("./tool-call.ts")).callTool(codeId, call, input, seconds, context);
  };
}
