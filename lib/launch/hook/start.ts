import type { Context } from "../../context.ts";
import { toolCallOf, withFlatNames, withPluginName } from "./flat-names.ts";
import { runScript } from "./process.ts";
import type { StoredProtocol } from "./protocol.ts";

/** Runs one hook of an installed bundle: its script, or the tool that it names. */
export function starterOf(codeId: string, protocol: StoredProtocol, context: Context): typeof runScript {
  return async (hook, input, seconds, around) => {
    const call = toolCallOf(hook, protocol.flat?.servers ?? []);
    const { code, stdout, stderr } = call
      ? await (await import("./tool-call.ts")).callTool(codeId, call, input, seconds, context)
      : await runScript(hook, withPluginName(input, hook, protocol), seconds, around);
    return { code, stdout: withFlatNames(stdout, hook, protocol), stderr: withFlatNames(stderr, hook, protocol) };
  };
}
