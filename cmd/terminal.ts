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

  constructor(json: boolean) {
    this.interactive = !json && isatty(0) && isatty(STDERR) && process.env.CI !== "true";
    this.#redraws = isatty(STDERR) && process.env.TERM !== "dumb";
  }

  print(lines: readonly Line[]): void {
    this.#write(STDOUT, this.#render(STDOUT, lines));
  }

  /** To stderr, beside progress and prompts. */
  tell(lines: readonly Line[]): void {
    this.#write(STDERR, this.#render(STDERR, lines));
  }

  printJson(document: object): void {
    this.#write(STDOUT, `${JSON.stringify(document, null, 2).split("\n").map(printable).join("\n")}\n`);
  }

  progress({ kind, message }: ProgressEvent): void {
    if (kind === "warning") this.tell([{ text: `warning: ${message}`, style: "warning" }]);
    else if (!this.#redraws) this.tell([message]);
    else {
      this.#write(STDERR, `${printable(message)}...`.slice(0, (process.stderr.columns || 80) - 1));
      this.#stepShown = true;
    }
  }

  async confirm(message: string): Promise<boolean> {
    const { confirm } = await this.#prompts();
    return (await confirm({ message: printable(message), initialValue: false, output: process.stderr })) === true;
  }

  async select(message: string, choices: readonly { value: string; label: string; hint?: string }[]): Promise<string> {
    const { autocomplete } = await this.#prompts();
    const options = choices.map(({ value, label, hint }) => ({
      value,
      label: printable(label),
      hint: hint && printable(hint),
    }));
    return answered(await autocomplete({ message: printable(message), options, maxItems: 12, output: process.stderr }));
  }

  async password(message: string): Promise<string> {
    const { password } = await this.#prompts();
    return answered(await password({ message: printable(message), output: process.stderr }));
  }

  async text(message: string): Promise<string> {
    const { text } = await this.#prompts();
    return answered(await text({ message: printable(message), output: process.stderr }));
  }

  #prompts(): Promise<typeof import("@clack/prompts")> {
    this.#write(STDERR, "");
    return import("@clack/prompts");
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
