import { link } from "../../lib/operations/link.ts";
import type { Command } from "../command.ts";
import { installOptions } from "../install-options.ts";
import { installReport } from "../install-report.ts";

export const run: Command = async (invocation) => {
  const result = await link({
    ...(await installOptions(invocation)),
    dir: invocation.args[0],
    plugin: invocation.flags.plugin,
    policy: invocation.flags.policy,
  });
  const note = "Edits to scripts and linked skills show at once. After any other change, run `skilloci link` again.";
  return { result, lines: [...installReport(result), note] };
};
