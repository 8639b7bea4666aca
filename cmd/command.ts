import type { CommonOptions } from "../lib/context.ts";
import { SkillociError } from "../lib/errors.ts";
import type { Flags } from "./flags.ts";
import type { Line, Terminal } from "./terminal.ts";

export interface Invocation {
  /** As many as the catalog allows. */
  readonly args: readonly string[];
  readonly flags: Flags;
  /** Spread these into the operation's options. */
  readonly common: CommonOptions;
  readonly terminal: Terminal;
}

export interface Outcome {
  /** The `--json` document, beside `ok`. */
  readonly result: object;
  /** What a person reads on stdout. Control characters are made visible when these are printed. */
  readonly lines: readonly Line[];
  /** For a command that has both a report and a non-zero exit code. */
  readonly failure?: SkillociError;
  /** The failure is in `lines` already, and the exit code stays 0. */
  readonly isExcused?: boolean;
}

/** Each file in commands/ exports one of these as `run`. */
export type Command = (invocation: Invocation) => Promise<Outcome>;

export function oneOf<Choice extends string>(what: string, given: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === given);
  if (choice) return choice;
  throw new SkillociError("invalid-input", `${what} cannot be "${given}"`, { hint: `Use ${choices.join(" or ")}.` });
}
