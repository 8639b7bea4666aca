import { parseArgs } from "node:util";
import { messageOf, SkillociError } from "../lib/errors.ts";
import { type CommandSpec, flagsOf } from "./catalog.ts";
import { FLAGS, type Flag, type Flags } from "./flags.ts";
import { usage } from "./help.ts";

export interface CommandLine {
  readonly args: string[];
  readonly flags: Flags;
}

/** Values stay text, so a version `1.10` is never the number 1.1. */
export function parseCommandLine(name: string, spec: CommandSpec, argv: readonly string[]): CommandLine {
  const refuse = (problem: string): SkillociError =>
    new SkillociError("invalid-input", problem, {
      hint: `Usage: ${usage(name, spec)}. Run \`skilloci ${name} --help\` for its options.`,
    });
  const known = flagsOf(spec).map((flag): [string, Flag] => [flag, FLAGS[flag]]);
  const options = Object.fromEntries(
    known.map(([flag, { value, short }]) => [
      flag,
      { type: value ? "string" : "boolean", multiple: true, ...(short && { short }) } as const,
    ]),
  );
  let parsed: { values: Record<string, (string | boolean)[] | undefined>; positionals: string[] };
  try {
    parsed = parseArgs({ args: [...argv], options, allowPositionals: true });
  } catch (error) {
    const problem = messageOf(error).split(/\.\s/)[0] ?? "";
    // The word is not repeated, since it may be a secret.
    const mayBeValue = spec.args.includes("VALUE") && problem.startsWith("Unknown option");
    throw refuse(mayBeValue ? "Unknown option. Put -- before a value that starts with a dash" : problem);
  }

  const flags: Record<string, unknown> = {};
  for (const [flag, { list: isAlwaysList, listFor, value }] of known) {
    const list = isAlwaysList || listFor === name;
    const given = parsed.values[flag];
    if (!given) continue;
    const values = list
      ? given.flatMap((text) =>
          String(text)
            .trim()
            .split(/\s*,\s*/),
        )
      : given;
    // An unset shell variable must not quietly switch a restriction off.
    if (values.includes("")) throw refuse(`--${flag} was given an empty value`);
    if (value && !list && given.length > 1) throw refuse(`--${flag} was given more than once`);
    flags[flag] = isAlwaysList ? values : list ? values.join(",") : values[0];
  }

  const args = parsed.positionals;
  const slots = spec.args.split(" ").filter(Boolean);
  const needed = slots.filter((slot) => !slot.startsWith("["));
  if (!flags.help && args.length < needed.length) throw refuse(`${needed[args.length]} is missing`);
  if (args.length > slots.length && !spec.args.endsWith("..."))
    throw refuse(`Unexpected argument "${args[slots.length]}"`);
  return { args, flags };
}
