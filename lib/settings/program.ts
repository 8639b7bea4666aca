import { spawn } from "node:child_process";
import type { Context } from "../context.ts";

export interface ProgramRun {
  /** A program with its arguments, or one shell line. */
  readonly run: readonly string[] | string;
  /** A secret goes here, since other users can read a program's arguments. */
  readonly input?: string;
  readonly seconds: number;
}

const MAX_OUTPUT_BYTES = 1024 * 1024;
const MAX_SHOWN = 200;
/** An agent that the program left running may hold its output open. */
const LINGER_MILLISECONDS = 200;

/**
 * What a keychain's program or the user's own command printed. It rejects with what went wrong, such as `exited with 1`.
 * It runs in the home folder, so that no project's files decide what it does.
 */
export function outputOf({ run, input, seconds }: ProgramRun, { env, home, platform }: Context): Promise<string> {
  const detached = platform !== "win32";
  const options = { env, cwd: home, detached, windowsHide: true };
  const child =
    typeof run === "string" ? spawn(run, { ...options, shell: true }) : spawn(run[0] ?? "", run.slice(1), options);
  child.stdin.on("error", () => {}).end(input);
  return new Promise((resolve, reject) => {
    const output = { stdout: "", stderr: "" };
    const finish = (problem?: string): void => {
      clearTimeout(timer);
      for (const stream of child.stdio) stream?.destroy();
      child.removeAllListeners("exit").unref();
      if (problem) reject(new Error(problem));
      else resolve(output.stdout);
    };
    const giveUp = (problem: string): void => {
      try {
        if (child.pid) process.kill(detached ? -child.pid : child.pid, "SIGKILL");
      } catch {
        // It has ended.
      }
      finish(problem);
    };
    let timer = setTimeout(giveUp, seconds * 1000, `did not finish within ${Math.ceil(seconds)} s`);
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        output[name] += text;
        if (output[name].length > MAX_OUTPUT_BYTES) giveUp("printed more than 1 MiB");
      });
    }
    child.on("error", ({ code }: NodeJS.ErrnoException) => finish(`could not start (${code})`));
    child.on("exit", (code, signal) => {
      const done = (): void =>
        finish(code === 0 ? undefined : `exited with ${code ?? signal}${lastWords(output, input)}`);
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(done), LINGER_MILLISECONDS);
      child.on("close", done);
    });
  });
}

/** The last line of its errors, unless that repeats what may be the secret. */
function lastWords({ stdout, stderr }: { stdout: string; stderr: string }, input = ""): string {
  const line = stderr.trim().split(/\r?\n/).at(-1) ?? "";
  const secrets = `${stdout} ${input}`.match(/[^\s"]{6,}/g) ?? [];
  return line && !secrets.some((word) => line.includes(word)) ? `: ${line.slice(0, MAX_SHOWN)}` : "";
}
