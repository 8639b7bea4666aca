import { statSync } from "node:fs";
import { join } from "node:path";
import type { Hook } from "../../bundle/model.ts";
import type { Environment } from "../../context.ts";
import { messageOf } from "../../errors.ts";
import { type Child, quickSpawn } from "../../support/quick-spawn.ts";
import { offerDataFolder } from "../data-folder.ts";
import { type Lifetime, OWN_GROUP, tieToLauncher } from "../lifetime.ts";
import { type Launch, type PartOfBundle, type Spawn, spawnPart } from "../spawn.ts";
import { variablesOfDialect } from "./dialect.ts";
import { anchorScripts, quoteVariables } from "./shell-line.ts";

/** Where a hook runs. */
export interface HookEnvironment {
  /** The plugin root. */
  readonly root: string;
  readonly data: string;
  readonly env: Environment;
  readonly cwd: string;
  readonly spawn?: Spawn<Child>;
}

export interface Exit {
  readonly stdout: string;
  readonly stderr: string;
  /** The exit code, or else the reason that there is none, such as `timed out after 5 s`. */
  readonly code: number | string;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** How long the output may stay open after the exit. A program that the hook left in the background may hold it. */
const LINGER_MILLISECONDS = 1000;
const WINDOWS = process.platform === "win32";
const SHELLS = new Map([
  ["bash", ["bash", "-c"]],
  ["powershell", ["pwsh", "-NoProfile", "-Command"]],
]);

const running = new Set<Lifetime>();

/** For a launcher that is told to end. */
export function stopScripts(): void {
  for (const lifetime of running) lifetime.end("SIGKILL");
}

/** Never rejects, and never takes longer than `seconds`. */
export async function runScript(
  hook: Hook,
  input: string,
  seconds: number,
  around: HookEnvironment & PartOfBundle & { readonly sessionFolder?: unknown },
): Promise<Exit> {
  const { sessionFolder } = around;
  const cwd = typeof sessionFolder === "string" && kindOf(sessionFolder) === "folder" ? sessionFolder : around.cwd;
  try {
    const child = spawnPart({ ...scriptLaunch(hook, { ...around, cwd }), input }, around.spawn ?? quickSpawn);
    child.stdin?.on("error", () => {}).end(input);
    return await exitOf(child, seconds);
  } catch (error) {
    return { stdout: "", stderr: "", code: `could not start (${messageOf(error)})` };
  }
}

export function scriptLaunch(hook: Hook, around: HookEnvironment & PartOfBundle): Launch {
  const { bundle, part, cwd } = around;
  const project = around.env.CLAUDE_PROJECT_DIR || cwd;
  const variables = {
    ...variablesOfDialect(hook, around.root, project),
    PLUGIN_ROOT: around.root,
    PLUGIN_DATA: offerDataFolder(around.data),
    CLAUDE_PLUGIN_ROOT: around.root,
    CLAUDE_PLUGIN_DATA: around.data,
    CLAUDE_PROJECT_DIR: project,
  };
  const [command = "", ...args] =
    hook.run?.map((word) => argument(word, variables)) ?? shellCommand(hook, variables, cwd);
  // Python would write its caches into the signed tree.
  const env = { ...around.env, PYTHONDONTWRITEBYTECODE: "1", ...variables };
  return { bundle, part, command, args, env, cwd, detached: OWN_GROUP };
}

function exitOf(child: Child, seconds: number): Promise<Exit> {
  const lifetime = tieToLauncher(child);
  running.add(lifetime);
  return new Promise((resolve) => {
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let size = 0;
    const finish = (code: Exit["code"]): void => {
      clearTimeout(timer);
      running.delete(lifetime);
      lifetime.release();
      for (const stream of child.stdio) stream?.destroy();
      child.removeAllListeners("exit").unref();
      resolve({
        code,
        stdout: Buffer.concat(output.stdout).toString(),
        stderr: Buffer.concat(output.stderr).toString(),
      });
    };
    // Killed at once, since any later output would be ignored.
    const giveUp = (why: string): void => {
      lifetime.end("SIGKILL");
      finish(why);
    };
    let timer = setTimeout(giveUp, seconds * 1000, `timed out after ${Number(seconds.toFixed(1))} s`);
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_OUTPUT_BYTES) giveUp("printed more than 64 MiB");
        else output[name].push(chunk);
      });
    }
    child.on("error", (error) => finish(`could not start (${error.message})`));
    child.on("exit", (status, signal) => {
      const done = (): void => finish(status ?? `was ended by ${signal}`);
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(done), LINGER_MILLISECONDS);
      child.on("close", done);
    });
  });
}

function argument(word: string, variables: Readonly<Record<string, string>>): string {
  const filled = word.replace(/\$\{([A-Z_]+)\}/g, (whole, name: string) => variables[name] ?? whole);
  const path = join(variables.PLUGIN_ROOT ?? "", word);
  return filled === word && !/^[\\/]|(^|[\\/])\.\.([\\/]|$)/.test(word) && kindOf(path) === "file" ? path : filled;
}

function shellCommand(
  { shell = "", extra, dialect }: Hook,
  variables: Readonly<Record<string, string>>,
  cwd: string,
): string[] {
  const start = SHELLS.get(String(extra?.shell)) ?? [WINDOWS ? "bash" : "/bin/sh", "-c"];
  if (extra?.shell === "powershell") return [...start, shell];
  // Claude Code starts a hook in the project, so a line that was written for it may mean the project's script.
  const isOwn = (path: string): boolean =>
    kindOf(join(variables.PLUGIN_ROOT ?? "", path)) === "file" && (dialect !== undefined || !kindOf(join(cwd, path)));
  return [...start, quoteVariables(anchorScripts(shell, isOwn), variables)];
}

function kindOf(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}
