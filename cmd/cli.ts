import type { CommonOptions } from "../lib/context.ts";
import { asSkillociError, hintFrom, SkillociError } from "../lib/errors.ts";
import { scopeFlags } from "../lib/project/scope-flags.ts";
import { shellWord } from "../lib/support/programs.ts";
import { ALIASES, COMMANDS } from "./catalog.ts";
import type { Command, Outcome } from "./command.ts";
import type { Flags } from "./flags.ts";
import { atMost } from "./format.ts";
import { commandHelp, overview } from "./help.ts";
import { parseCommandLine } from "./parse.ts";
import { type Line, Terminal } from "./terminal.ts";

const MAX_DETAILS_SHOWN = 60;
/** The details of these are what a person says yes to, so they are never cut. */
const REVIEWS = ["needs-approval", "unsigned"];

/** Runs one command, prints its outcome and returns the exit code. */
export async function runCli(argv: readonly string[]): Promise<number> {
  const json = argv.includes("--json");
  const terminal = new Terminal(json);
  const { result, lines, failure, isExcused } = await dispatch(argv, terminal).catch(failed);
  if (json) {
    const error = failure && {
      code: failure.code,
      message: failure.message,
      hint: failure.hint,
      details: failure.details,
    };
    terminal.printJson({ ...result, ok: !failure, error });
  } else {
    terminal.print(lines);
    if (failure && !isExcused) terminal.tell(failureLines(failure));
  }
  return failure && !isExcused ? failure.exitCode : 0;
}

async function dispatch(argv: readonly string[], terminal: Terminal): Promise<Outcome> {
  const [typed = "help", ...rest] = argv[0] === "--json" ? argv.slice(1) : argv;
  const name = ALIASES.get(typed) ?? typed;
  if (["help", "--help", "-h"].includes(name)) {
    return rest[0] && (COMMANDS.has(rest[0]) || ALIASES.has(rest[0]))
      ? dispatch([rest[0], "--help"], terminal)
      : helpOutcome(overview());
  }
  const spec = COMMANDS.get(name);
  if (!spec) {
    const meant = (await import("./suggest.ts")).suggestCommand(name);
    const advice = meant ? `Did you mean \`skilloci ${meant}\`?` : "The command comes first, then its options.";
    throw new SkillociError("invalid-input", `There is no command "${name}"`, {
      hint: `${advice} Run \`skilloci --help\` for the list.`,
    });
  }
  const { args, flags } = parseCommandLine(name, spec, rest);
  if (flags.help) return helpOutcome(commandHelp(name, spec));
  const { run }: { run: Command } = await import(`./commands/${name}.ts`);
  const common: CommonOptions = { offline: flags.offline, onProgress: (event) => terminal.progress(event) };
  const outcome = await run({ args, flags, terminal, common }).catch(failed);
  return { ...outcome, failure: outcome.failure && withSameScope(outcome.failure, flags) };
}

function failed(error: unknown): Outcome {
  return { result: {}, lines: [], failure: asSkillociError(error) };
}

/** A command in a hint has to act on the install that this one did. */
function withSameScope(failure: SkillociError, flags: Flags): SkillociError {
  const { code, message, advice, details, cause } = failure;
  if (!advice) return failure;
  const harnesses = flags.harness && code === "drift" ? ["--harness", shellWord(flags.harness.join(","))] : [];
  const hint = hintFrom(advice, (name) => [...scopeFlags(flags), ...(name === "pull" ? harnesses : [])]);
  return new SkillociError(code, message, { hint, details, cause });
}

function helpOutcome(lines: string[]): Outcome {
  return { result: { help: lines.join("\n") }, lines };
}

function failureLines({ message, details, hint, code, cause }: SkillociError): Line[] {
  const trace = code === "unexpected" && cause instanceof Error ? (cause.stack ?? "").split("\n").slice(1) : [];
  return [
    { text: `error: ${message}`, style: "bad" },
    ...atMost(REVIEWS.includes(code) ? details.length : MAX_DETAILS_SHOWN, details),
    ...trace,
    ...(hint ? [`next: ${hint}`] : []),
  ];
}
