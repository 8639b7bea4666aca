import type { InstallResult } from "../lib/sync/result.ts";
import type { SwitchOptions } from "../lib/sync/switch-parts.ts";
import type { Command } from "./command.ts";
import { shortPath } from "./format.ts";
import { nextLines } from "./install-report.ts";
import { registryOptions, scopeOptions, writeOptions } from "./options.ts";

/** `disable` and `enable`. */
export function switchCommand(
  operation: (options: SwitchOptions) => Promise<InstallResult>,
  to: "off" | "on",
): Command {
  return async ({ args: parts, flags, common }) => {
    const options = { ...common, ...scopeOptions(flags), ...writeOptions(flags), ...registryOptions(flags) };
    const result = await operation({ ...options, policy: flags.policy, parts });
    const shown = to === "off" ? result.committable : [];
    return {
      result,
      lines: [
        { text: `${result.dryRun ? "Would switch" : "Switched"} ${to} for you: ${parts.join(", ")}.`, style: "good" },
        ...shown.map((path) => `git shows the change to ${shortPath(path)}. It is yours alone, so do not commit it.`),
        ...nextLines(result),
      ],
    };
  };
}
