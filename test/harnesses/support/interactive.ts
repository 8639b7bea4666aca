import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { shellWord } from "../../../lib/support/programs.ts";

/**
 * Runs a harness in a pseudo-terminal until `isDone()`, and gives what it showed.
 * Each step is `[pattern, ...keys]`: the keys are typed once the screen, without its spaces, matches.
 */
export async function inTerminal({ id, project, env }, args, steps, isDone) {
  const line = `stty cols 200 rows 50; exec ${[id, ...args].map(shellWord).join(" ")}`;
  const options = { cwd: project, env: { ...env, TERM: "xterm-256color" } };
  const child = spawn("script", ["--quiet", "--command", line, "/dev/null"], options);
  const closed = once(child, "close");
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const screen = () => stripVTControlCharacters(output).replace(/\s/g, "");
  const pause = () => new Promise((resolve) => setTimeout(resolve, 500));
  const deadline = Date.now() + 60_000;
  const until = async (holds) => {
    do await pause();
    while (!holds() && Date.now() < deadline);
    if (!holds()) throw new Error(`${id} stopped at: ${screen().slice(-2000)}`);
  };
  try {
    for (const [pattern, ...keys] of steps) {
      await until(() => pattern.test(screen()));
      output = "";
      for (const key of keys) {
        await pause();
        child.stdin.write(key);
      }
    }
    await until(() => isDone(screen()));
    return screen();
  } finally {
    child.kill();
    await closed;
  }
}
