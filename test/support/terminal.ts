import { spawn } from "node:child_process";
import { shellWord } from "../../lib/support/programs.ts";
import { command } from "./cli.ts";

/** Runs the CLI in a real pseudo-terminal, and types `keys` once `question` is on the screen. */
export function answerInTerminal({ project, env }, args, question, keys) {
  const line = `stty cols 200 rows 50; ${[...command, ...args].map(shellWord).join(" ")}`;
  const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], { cwd: project, env });
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    const wasAsked = screen.includes(question);
    screen += text;
    if (!wasAsked && screen.includes(question)) child.stdin.write(keys);
  });
  return new Promise((resolve, reject) => child.on("error", reject).on("close", (code) => resolve({ code, screen })));
}
