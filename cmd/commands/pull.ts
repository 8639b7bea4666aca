import { SkillociError } from "../../lib/errors.ts";
import { type PullOptions, pull } from "../../lib/operations/pull.ts";
import type { Command, Outcome } from "../command.ts";
import { shortPath } from "../format.ts";
import { installOptions } from "../install-options.ts";
import { installReport, titleOf } from "../install-report.ts";
import { trustOptions } from "../options.ts";
import { evenIfPartial } from "../partial.ts";

export const run: Command = async (invocation) => {
  const { args, flags } = invocation;
  const options = {
    ...(await installOptions(invocation)),
    ...trustOptions(flags),
    reference: args[0],
    as: flags.as,
    plugin: flags.plugin?.split(","),
    skills: flags.skill,
    exclude: flags.exclude,
    vendor: flags.vendor,
  };
  if (flags.auto) return (await import("../pull-auto.ts")).pullAuto({ ...options, auto: true });
  if (flags["plugin-dir"]) return unpackPlugin(options, flags["plugin-dir"]);
  invocation.terminal.keepBusy("Pulling");
  const { result, failure } = await evenIfPartial(pull(options));
  return { result, failure, lines: installReport(result) };
};

async function unpackPlugin(options: PullOptions, pluginDir: string): Promise<Outcome> {
  const [harness, ...others] = options.harnesses ?? [];
  if (!harness || others.length > 0 || options.skills || options.exclude || options.vendor) {
    throw new SkillociError("invalid-input", "--plugin-dir unpacks a whole bundle for one harness", {
      hint: "Name the harness, as in `--harness claude`, and leave out --skill, --exclude and --vendor.",
    });
  }
  const { pullPlugin } = await import("../../lib/operations/pull-plugin.ts");
  const result = await pullPlugin({ ...options, harness, pluginDir });
  const install = result.install.length > 0 ? ["To install it:", ...result.install.map((line) => `  ${line}`)] : [];
  return {
    result,
    lines: [
      titleOf(result),
      `${result.dryRun ? "Would unpack" : "Unpacked"} the ${harness} plugin into ${shortPath(result.pluginDir)}.`,
      ...install,
    ],
  };
}
