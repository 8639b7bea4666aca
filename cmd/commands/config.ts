import { SkillociError } from "../../lib/errors.ts";
import { config, type SettingSummary } from "../../lib/operations/config.ts";
import { textOf } from "../../lib/support/files.ts";
import { readStandardInput } from "../../lib/support/runtime.ts";
import type { Command } from "../command.ts";
import { shortPath, table } from "../format.ts";
import { registryOptions, scopeOptions } from "../options.ts";
import { askSetting } from "../setting-question.ts";

export const run: Command = async ({ args: [bundle = "", key, typed], flags, common, terminal }) => {
  if (flags.stdin && typed !== undefined)
    throw new SkillociError("invalid-input", "Give a value or --stdin, not both", { hint: "Leave one out." });
  const result = await config({
    ...{ ...common, ...scopeOptions(flags), ...registryOptions(flags), bundle, key },
    value: flags.stdin ? textOf(await readStandardInput()).replace(/[\r\n]+$/, "") : typed,
    command: flags.command,
    unset: flags.unset,
    askSetting: terminal.interactive ? (question) => askSetting(terminal, question) : undefined,
  });
  const { settings, changed, next } = result;
  const rows = settings.map((setting) => [setting.key, stateOf(setting), setting.description ?? ""]);
  const isLacking = !changed && settings.some(({ source }) => source === "unset");
  const how = `To set one: \`skilloci config ${bundle} KEY VALUE\`. For a secret, use --stdin or --command in place of VALUE.`;
  const lines = rows.length > 0 ? table(rows) : [`${bundle} has no settings.`];
  return { result, lines: [...lines, ...(isLacking ? [how] : []), ...next] };
};

function stateOf({ source, value = "(hidden)", place = "", required }: SettingSummary): string {
  return {
    user: value,
    machine: `${value} (from config.yaml)`,
    default: `${value} (default)`,
    keychain: `(secret, in ${place})`,
    file: `(secret, in ${source === "file" && shortPath(place)})`,
    command: "(from your command)",
    environment: "(from the environment)",
    unset: required ? "(not set, required)" : "(not set)",
  }[source];
}
