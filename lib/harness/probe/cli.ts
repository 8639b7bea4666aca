import type { ChildProcess } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { withoutOwnSecrets } from "../../launch/own-secrets.ts";

interface Program {
  readonly name: string;
  readonly path: string;
  readonly cwd: string;
  readonly env: Environment;
  /** For each command, in milliseconds. */
  readonly timeLimit: number;
}

export interface CliCall {
  readonly args: readonly string[];
  readonly env?: Environment;
  /** Sent as JSON lines. */
  readonly send?: readonly object[];
  /** For a command that keeps running: the line of stdout to wait for, which becomes the whole of `stdout`. */
  readonly until?: RegExp;
  /** For a command that exits before a pipe has taken all of a long answer. */
  readonly throughFile?: true;
  /** Exit codes other than 0 that still come with an answer. */
  readonly alsoExits?: readonly number[];
}

export interface CliOutput {
  readonly stdout: string;
  readonly stderr: string;
}

/** A harness's own CLI, for the length of one probe. */
export class HarnessCli {
  lastCommand = "";
  readonly #program: Program;
  readonly #children: ChildProcess[] = [];

  constructor(program: Program) {
    this.#program = program;
  }

  async call(call: CliCall): Promise<CliOutput> {
    if (!call.throughFile) return this.#start(call, "pipe");
    const file = join(tmpdir(), `skilloci-probe-${randomUUID()}`);
    const descriptor = openSync(file, "wx", 0o600);
    try {
      return { ...(await this.#start(call, descriptor)), stdout: readFileSync(file, "utf8") };
    } finally {
      closeSync(descriptor);
      rmSync(file, { force: true });
    }
  }

  async #start(
    { args, env: more, send = [], until, alsoExits = [] }: CliCall,
    output: "pipe" | number,
  ): Promise<CliOutput> {
    const { default: spawn } = await import("cross-spawn");
    const { name, path, cwd, timeLimit } = this.#program;
    const command = [name, ...args.slice(0, 3)].join(" ");
    this.lastCommand = command;
    const env = { ...withoutOwnSecrets(this.#program.env), PWD: cwd, NO_COLOR: "1", ...more };
    const child = spawn(path, args, { cwd, env, stdio: ["pipe", output, "pipe"], windowsHide: true });
    this.#children.push(child);
    child.stdin?.on("error", () => {}).write(send.map((message) => `${JSON.stringify(message)}\n`).join(""));
    if (!until) child.stdin?.end();

    return new Promise((resolve, reject) => {
      const fail = (how: string): void => reject(new SkillociError("program-failed", `\`${command}\` ${how}`));
      setTimeout(fail, timeLimit, `did not answer within ${timeLimit / 1000} s`).unref();
      let [stdout, stderr] = ["", ""];
      child.stderr?.setEncoding("utf8").on("data", (text: string) => {
        stderr += text;
      });
      child.stdout?.setEncoding("utf8").on("data", (text: string) => {
        stdout += text;
        if (!until || !text.includes("\n")) return;
        const lines = stdout.split("\n");
        stdout = lines.pop() ?? "";
        const line = lines.find((candidate) => until.test(candidate));
        if (line) resolve({ stdout: line, stderr });
      });
      child.on("error", () => fail("could not be started"));
      child.on("close", (code) => {
        if (until || (code !== 0 && !alsoExits.includes(code ?? 0))) fail(`ended with code ${code} and no answer`);
        else resolve({ stdout: stripVTControlCharacters(stdout), stderr: stripVTControlCharacters(stderr) });
      });
    });
  }

  /** Servers that a CLI started may hold its pipes open, so we let go of them without waiting. */
  stop(): void {
    for (const child of this.#children) {
      child.kill();
      for (const stream of child.stdio) stream?.destroy();
      child.unref();
    }
  }
}
