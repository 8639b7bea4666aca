import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { styleText } from "node:util";
import type { ProgressEvent } from "../lib/context.ts";
import { hasCode, SkillociError } from "../lib/errors.ts";
import { printable } from "./format.ts";

const STYLES = { good: "green", bad: "red", warning: "yellow", heading: "bold", faint: "dim" } as const;
const STDOUT = 1;
const STDERR = 2;

export type Line = string | { readonly text: string; readonly style: keyof typeof STYLES };

/** All output passes through here, so that no bundle or registry can send control sequences. */
export class Terminal {
  /** Whether a person can be asked. */
  readonly interactive: boolean;
  readonly #redraws: boolean;
  #stepShown = false;
  #step = "";
  #ticker: NodeJS.Timeout | undefined;
  #isAsking = false;

  constructor(json: boolean) {
    this.interactive = !json && isatty(0) && isatty(STDERR) && process.env.CI !== "true";
    this.#redraws = isatty(STDERR) && process.env.TERM !== "dumb";
  }

  /** Until the result is printed, a terminal shows the step at hand and the seconds so far. */
  keepBusy(step: string): void {
    if (!this.#redraws) return;
    this.#step = step;
    const start = Date.now();
    const tick = (): void => this.#showStep(` ${Math.round((Date.now() - start) / 1000)}s`);
    this.#ticker = setInterval(tick, 1000).unref();
  }

  print(lines: readonly Line[]): void {
    clearInterval(this.#ticker);
    this.#write(STDOUT, this.#render(STDOUT, lines));
  }

  /** To stderr, beside progress and prompts. */
  tell(lines: readonly Line[]): void {
    this.#write(STDERR, this.#render(STDERR, lines));
  }

  printJson(document: object): void {
    clearInterval(this.#ticker);
    this.#write(STDOUT, `${JSON.stringify(document, null, 2).split("\n").map(printable).join("\n")}\n`);
  }

  progress({ kind, message }: ProgressEvent): void {
    if (kind === "warning") this.tell([{ text: `warning: ${message}`, style: "warning" }]);
    else if (!this.#redraws) this.tell([message]);
    else {
      this.#step = message;
      this.#showStep("");
    }
  }

  async confirm(message: string): Promise<boolean> {
    const options = { message: printable(message), initialValue: false, output: process.stderr };
    return (await this.#ask(({ confirm }) => confirm(options))) === true;
  }

  async select(message: string, choices: readonly { value: string; label: string; hint?: string }[]): Promise<string> {
    const options = choices.map(({ value, label, hint }) => ({
      value,
      label: printable(label),
      hint: hint && printable(hint),
    }));
    return answered(
      await this.#ask(({ autocomplete }) =>
        autocomplete({ message: printable(message), options, maxItems: 12, output: process.stderr }),
      ),
    );
  }

  async password(message: string): Promise<string> {
    return answered(
      await this.#ask(({ password }) => password({ message: printable(message), output: process.stderr })),
    );
  }

  async text(message: string): Promise<string> {
    return answered(await this.#ask(({ text }) => text({ message: printable(message), output: process.stderr })));
  }

  async #ask<Answer>(prompt: (prompts: typeof import("@clack/prompts")) => Promise<Answer>): Promise<Answer> {
    this.#write(STDERR, "");
    this.#isAsking = true;
    try {
      return await prompt(await import("@clack/prompts"));
    } finally {
      this.#isAsking = false;
    }
  }

  #showStep(suffix: string): void {
    if (this.#isAsking) return;
    this.#write(STDERR, `${printable(this.#step)}...${suffix}`.slice(0, (process.stderr.columns || 80) - 1));
    this.#stepShown = true;
  }

  #render(descriptor: number, lines: readonly Line[]): string {
    const colours = isatty(descriptor) && streamOf(descriptor).hasColors();
    const render = (line: Line): string => {
      if (typeof line === "string") return printable(line);
      return colours
        ? styleText(STYLES[line.style], printable(line.text), { validateStream: false })
        : printable(line.text);
    };
    return lines.map((line) => `${render(line)}\n`).join("");
  }

  #write(descriptor: number, text: string): void {
    if (this.#stepShown) writeSync(STDERR, "\r\x1b[2K");
    this.#stepShown = false;
    const stream = streamOf(descriptor);
    if (stream.listenerCount("error") === 0) stream.on("error", ignoreClosedPipe);
    stream.write(text);
  }
}

function streamOf(descriptor: number): NodeJS.WriteStream {
  return descriptor === STDOUT ? process.stdout : process.stderr;
}

function ignoreClosedPipe(error: Error): void {
  if (!hasCode(error, "EPIPE")) throw error;
}

function answered(answer: string | symbol | undefined): string {
  if (typeof answer === "symbol") throw new SkillociError("invalid-input", "Cancelled; nothing was changed");
  return answer ?? "";
}
