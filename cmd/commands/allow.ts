import { describeAccess } from "../../lib/bundle/access.ts";
import { allow } from "../../lib/operations/allow.ts";
import type { Command } from "../command.ts";
import { heading } from "../install-report.ts";
import { scopeOptions } from "../options.ts";

export const run: Command = async ({ args: [part = ""], flags, common }) => {
  const { read, write, host: hosts, unconfined, reset } = flags;
  const result = await allow({
    ...common,
    ...scopeOptions(flags),
    part,
    read,
    write,
    hosts,
    variables: flags.env,
    unconfined,
    reset,
  });
  const { declared, granted } = result;
  const allowed = Object.keys(granted).length > 0 ? describeAccess(granted) : "nothing more";
  return {
    result,
    lines: [
      heading(`${result.part} of ${result.bundle}`),
      `  declares: ${declared ? describeAccess(declared) : "nothing"}`,
      granted.unconfined
        ? { text: "  you allow: everything (unconfined)", style: "warning" }
        : `  you allow: ${allowed}`,
      ...(result.part.startsWith("server:")
        ? ["A server that is running keeps its access until the harness starts it again."]
        : []),
    ],
  };
};
