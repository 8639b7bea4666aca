import { outdated } from "../../lib/operations/outdated.ts";
import { describeDeprecation } from "../../lib/trust/deprecation.ts";
import type { Command } from "../command.ts";
import { shortDigest, table } from "../format.ts";
import { registryOptions, scopeOptions } from "../options.ts";
import type { Line } from "../terminal.ts";

export const run: Command = async ({ flags, common }) => {
  const result = await outdated({ ...common, ...scopeOptions(flags), ...registryOptions(flags) });
  if (result.bundles.length === 0)
    return { result, lines: [{ text: "Every bundle is at its newest version.", style: "good" }] };
  const cell = (text = "-"): string =>
    text.startsWith("sha256:") ? shortDigest(text) : text.replace(/^([a-f0-9]{12})[a-f0-9]{28}$/, "$1");
  const rows = result.bundles.map(({ name, current, wanted, available, latest }) => [
    name,
    cell(current),
    cell(wanted),
    cell(available),
    cell(latest),
  ]);
  const notices = result.bundles.flatMap(({ name, current, deprecated }): Line[] =>
    deprecated ? [{ text: `${name} ${cell(current)} ${describeDeprecation(deprecated)}`, style: "warning" }] : [],
  );
  const next = "`skilloci update` takes what is in range, and `skilloci update --latest` the latest.";
  return {
    result,
    lines: [...table([["bundle", "locked", "wanted", "in range", "latest"], ...rows]), ...notices, next],
  };
};
