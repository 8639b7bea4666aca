import { INLINE_SHELL } from "../../bundle/inline-shell.ts";
import { asText, listOf } from "../../support/values.ts";
import type { PromptDialect } from "../profile.ts";

export interface Translated {
  readonly body: string;
  /** What the harness will not do as Claude Code does, a phrase each. */
  readonly losses: readonly string[];
}

/** How the harness writes a command. None of it applies to a command that is delivered as a skill. */
type Syntax = Pick<PromptDialect, "arguments" | "positional" | "shell" | "openers">;

// Not a price.
const POSITION = /\$ARGUMENTS\[(\d)\]|\$(\d)(?!\w|[.,]\d)/g;
const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

/** A command's arguments and inline shell in the harness's dialect, or else in words that the model can follow. */
export function translateCommand(
  source: string,
  header: Readonly<Record<string, unknown>>,
  syntax?: Syntax,
): Translated {
  const losses = new Set<string>();
  const { text, positions } = numberedFromOne(source, header);
  const all = syntax ? (syntax.arguments ?? "$ARGUMENTS") : "<arguments>";
  const fill = (part: string): string =>
    part
      .replace(/\$(\d+)(?!\w|[.,]\d)/g, (whole, position: string) =>
        syntax?.positional || !positions.includes(Number(position)) ? whole : `<argument ${position}>`,
      )
      .replaceAll("$ARGUMENTS", () => all);
  const prose = (part: string): string => {
    // The placeholder itself could complete an opener, as in `!{{args}}`.
    const apart = part.replace(/.(?=\$ARGUMENTS)/g, (sign) =>
      syntax?.openers?.some((opener) => (sign + all).startsWith(opener)) ? `${sign} ` : sign,
    );
    const kept = asPlainText(apart, syntax?.openers);
    for (const loss of kept.losses) losses.add(loss);
    return fill(kept.body);
  };
  const shell = (command: string): string => {
    const filled = fill(command);
    if (syntax?.shell && canRun(filled, syntax.shell)) return syntax.shell.replace("COMMAND", () => filled);
    losses.add("asks the model to run its inline shell commands, which the harness would not run first");
    const inert = asPlainText(filled, syntax?.openers).body;
    return /[`\n]/.test(inert)
      ? `Run this now, and go on with its output:\n\n\`\`\`sh\n${inert}\n\`\`\``
      : `(run \`${inert}\` now, and use its output here)`;
  };

  let [body, end] = ["", 0];
  for (const { 0: whole, 1: block, 2: span = "", index } of text.matchAll(INLINE_SHELL)) {
    body += prose(text.slice(end, index)) + shell(block?.trimEnd() ?? span);
    end = index + whole.length;
  }
  body += prose(text.slice(end));

  const legend = [];
  if (!syntax && text.includes("$ARGUMENTS")) legend.push(`${all} stands for what the user gave with the request.`);
  for (const position of syntax?.positional ? [] : positions) {
    const of = syntax ? `: ${all}` : " what the user gave with the request.";
    legend.push(`<argument ${position}> stands for the ${ORDINALS[position - 1]} word of${of}`);
  }
  if (legend.length > 0) losses.add("leaves it to the model to fill in some of its arguments");
  return { body: legend.length > 0 ? `${legend.join("\n")}\n\n${body}` : body, losses: [...losses] };
}

/** Breaks up what would make the harness run or read something. */
export function asPlainText(text: string, openers: readonly string[] = []): Translated {
  const found = openers.filter((opener) => text.includes(opener));
  return {
    body: found.reduce((body, opener) => body.replaceAll(opener, [...opener].join(" ")), text),
    losses: found.map((opener) => `got a space inside "${opener}", so that it stays text`),
  };
}

/**
 * Claude Code numbers arguments from `$0`, and used to start at `$1`. A command that never names argument 0 is taken
 * to start at `$1`.
 */
function numberedFromOne(
  source: string,
  header: Readonly<Record<string, unknown>>,
): { text: string; positions: number[] } {
  const names = listOf(header.arguments).flatMap((item) => asText(item)?.match(/[A-Za-z_]\w*/g) ?? []);
  const fromZero = names.length > 0 || [...source.matchAll(POSITION)].some(([, index, bare]) => index || bare === "0");
  const positions = new Set<number>();
  const numbered = (position: number): string => {
    positions.add(position);
    return `$${position}`;
  };
  const text = source
    .replace(POSITION, (_, index: string | undefined, bare: string) =>
      numbered(Number(index ?? bare) + Number(fromZero)),
    )
    .replace(/\$([A-Za-z_]\w*)/g, (whole, name: string) =>
      names.includes(name) ? numbered(names.indexOf(name) + 1) : whole,
    );
  return { text, positions: [...positions].filter((position) => position <= ORDINALS.length).sort((a, b) => a - b) };
}

/** The harness ends a command at the sign that closes its template, and has to know every argument in it. */
function canRun(command: string, template: string): boolean {
  if (command.includes("<argument ")) return false;
  if (!template.endsWith("}")) return !command.includes(template.slice(-1));
  let depth = 0;
  for (const sign of command) {
    depth += Number(sign === "{") - Number(sign === "}");
    if (depth < 0) return false;
  }
  // Gemini CLI quotes the arguments itself, which inside the author's quotes would undo the quoting.
  return depth === 0 && !/["'][^\n]*\{\{args\}\}/.test(command.replace(/"[^"{]*(\$\{[^}]*\}[^"{]*)*"|'[^'{]*'/g, ""));
}
