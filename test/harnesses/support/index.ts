// The rig: real harness CLIs, each with a throwaway home, a git project, dummy keys and a mock model on loopback.
//
//   HARNESSES            the names under test: those given to scripts/test-harnesses.sh, else all
//   among(...names)      those of `names` that are under test; for `describe.each`
//   await startHarness(name, { env, launcher })      `env` adds variables; `launcher: false` keeps skilloci off PATH
//
// A started harness has:
//   name, id             `id` is the profile: opencode and opencode2 are both `opencode`
//   home, project, env   where it lives, and its whole environment
//   skilloci             `run`, `json` and `ok` of test/support/cli.ts, as the same user
//   model                the mock; set `model.holdUntil = () => connected` to give MCP servers time (see model.ts)
//   approve()            writes the trust records that a user would grant for what is installed now
//   ask(prompt)          one new session with one prompt
//   callShell(command)   the same, and the model calls the shell tool once
//   useTools(cwd)        a session in that folder that may use any tool, for `model.script`
//   runCommand(name, words)   the same, for a slash command
//   compact()            a session that is compacted; gives only what was sent afterwards (where `canCompact`)
//   cli(args, options)   runs the harness's own CLI: { code, stdout, stderr }
//
// ask, callShell and compact resolve to the agent's requests, oldest first, and throw if there were none. Requests
// that offer no tools (titles, summaries) are left out. Each is { api, body, text, tools }: `text` joins every string
// of the body, and `tools` names the tools on offer.
//
// mergeConfig(folder, file, fields) edits a JSON or TOML file.
// startMcpServer() and stdioServerScript(log) give MCP servers that record what reached them: see mcp.ts.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { newUser } from "../../support/cli.ts";
import { execute } from "../../support/programs.ts";
import { scratch } from "../../support/scratch.ts";
import versions from "../versions.json" with { type: "json" };
import { DRIVERS } from "./drivers/index.ts";
import { startModel, USUAL_ANSWER } from "./model.ts";

export { mergeConfig } from "./config.ts";
export { startMcpServer, stdioServerScript } from "./mcp.ts";

export const HARNESSES = process.env.HARNESSES?.match(/\S+/g) ?? Object.keys(versions);

const INSTALLED = resolve(import.meta.dirname, "../../../.tools/harnesses");
const FIRST_ANSWER = "An answer from before the compaction.";
// Ends a harness that hangs. It is generous, since the slowest ones start slowly on a busy machine.
const TIME_LIMIT = 180_000;

export function among(...names) {
  return names.filter((name) => HARNESSES.includes(name));
}

export async function startHarness(name, { env: extra = {}, launcher = true } = {}) {
  const driver = DRIVERS[name];
  const id = name.replace(/\d+$/, "");
  const model = await startModel();
  const user = newUser({ TMPDIR: scratch(), SHELL: "/bin/bash", LANG: "C.UTF-8", NO_COLOR: "1", ...extra });
  const { home, project, env } = user;
  const bin = join(INSTALLED, name, "bin");
  // Not the machine's PATH, which may hold the tester's own agents.
  const launcherFolder = launcher ? [env.PATH.split(delimiter)[0]] : [];
  const nodeFolder = nodeOnly();
  env.PATH = [...launcherFolder, bin, nodeFolder, "/usr/bin", "/bin"].join(delimiter);
  execFileSync("git", ["init", "--quiet"], { cwd: project, env });

  const cli = (args, { cwd = project, ...options } = {}) =>
    execute(join(bin, id), args, {
      cwd,
      timeout: TIME_LIMIT,
      killSignal: "SIGKILL",
      ...options,
      env: { ...env, PWD: cwd, ...options.env },
    });
  const converse = (args, turns) => talk(spawn(join(bin, id), args, { cwd: project, env, timeout: TIME_LIMIT }), turns);
  const rig = { home, project, env, model, cli, converse };
  driver.prepare(rig);

  async function requestsOf(action) {
    const output = await action();
    const requests = model.requests.splice(0).filter(({ tools }) => tools.length > 0);
    if (requests.length === 0) throw new Error(`${name} sent the model nothing: ${JSON.stringify(output, null, 2)}`);
    return requests;
  }
  const ask = (prompt = "Say hello.") => requestsOf(() => cli(driver.ask(prompt)));

  return {
    ...rig,
    name,
    id,
    skilloci: user,
    canCompact: Boolean(driver.compact),
    nodeFolder,
    approve: async (cwd = project, trusted = project) => driver.approve?.({ ...rig, project: trusted, cwd }),
    useTools: (cwd) =>
      requestsOf(() => cli((driver.useTools ?? driver.ask)("Use the tools."), { cwd, timeout: 3 * TIME_LIMIT })),
    ask,
    runCommand: (command, words) =>
      requestsOf(() => driver.command?.(rig, command, words) ?? cli(driver.ask(`/${command} ${words}`))),
    async callShell(command) {
      model.nextCall = command;
      const requests = await ask("Run the command.");
      if (model.nextCall) throw new Error(`${name} offered no shell tool among: ${requests[0].tools.join(", ")}`);
      return requests;
    },
    async compact() {
      // Only a compacted session has lost what the model said first.
      model.nextText = FIRST_ANSWER;
      const requests = await requestsOf(() => driver.compact(rig));
      const after = requests.filter(({ text }) => text.includes(USUAL_ANSWER) && !text.includes(FIRST_ANSWER));
      if (after.length === 0) throw new Error(`${name} did not compact`);
      return after;
    },
  };
}

/** Sends each turn's message as a JSON line, and waits for a line that its test accepts. Gives the last such line. */
async function talk(child, turns) {
  const closed = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  child.stderr.resume();
  let reply = {};
  for (const [message, accepts] of turns) {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    while (accepts) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`No answer to ${JSON.stringify(message)}`);
      reply = JSON.parse(value);
      if (accepts(reply)) break;
    }
  }
  child.stdin.end();
  await closed;
  return reply;
}

function nodeOnly() {
  const folder = scratch();
  for (const program of ["node", "npm", "npx"])
    symlinkSync(join(dirname(process.execPath), program), join(folder, program));
  return folder;
}
