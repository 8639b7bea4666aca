import { createContext } from "../../lib/context.ts";
import { SkillociError } from "../../lib/errors.ts";
import { isStartedByAgent } from "../../lib/harness/detect.ts";
import { type PinOptions, pin } from "../../lib/operations/pin.ts";
import { describePin } from "../../lib/publish/compose-pins.ts";
import type { Command } from "../command.ts";
import { diffReport } from "../diff-report.ts";
import { atMost, count, shortPath, table } from "../format.ts";
import { registryOptions } from "../options.ts";

const MAX_CHANGES_SHOWN = 60;

export const run: Command = async ({ args: [dir], flags, common, terminal }) => {
  const { plugin, update, check } = flags;
  const review: PinOptions["approve"] = async (diff, names) => {
    terminal.tell([...diffReport(diff), ""]);
    // An agent may have a terminal too, and could type the answer.
    if (!terminal.interactive || (await isStartedByAgent(createContext(common)))) return false;
    return terminal.confirm(`To record its tools, ${names.join(", ")} will run as you. Start?`);
  };
  const approve = flags.yes || review;
  const result = await pin({ ...common, ...registryOptions(flags), dir, plugin, update, check, approve });
  const { servers, scripts, changes, file, sources = [], diff } = result;
  const rows = table([
    ...sources.map(({ from, plugin = "", resolved }) => [
      `${from} ${plugin}`.trimEnd(),
      "source",
      describePin(resolved),
    ]),
    ...servers.map(({ name, tools, label }) => [
      name,
      tools ? count(tools.length, "tool") : "tools not recorded",
      label,
    ]),
    ...scripts.map((path) => [path, "script", "uv's lock goes beside it"]),
  ]);
  if (changes.length === 0) {
    const text =
      rows.length > 0
        ? "The pins are up to date."
        : "Nothing to pin: no source to fetch, no MCP server and no PEP 723 script.";
    return { result, lines: [...rows, { text, style: "good" }] };
  }
  if (check) {
    const hint = "Run `skilloci pin` and commit what it writes.";
    return {
      result,
      lines: rows,
      failure: new SkillociError("drift", "The pins are stale", { details: changes, hint }),
    };
  }
  const written = servers.length + sources.length > 0 || scripts.length === 0 ? [shortPath(file)] : [];
  const text = `Review and commit ${[...written, ...(scripts.length > 0 ? ["each script's .lock"] : [])].join(" and ")}.`;
  const shown = diff ? ["", ...diffReport(diff), ""] : [];
  return {
    result,
    lines: [...rows, "", "Changed:", ...atMost(MAX_CHANGES_SHOWN, changes), ...shown, { text, style: "good" }],
  };
};
