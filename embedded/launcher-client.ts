// Runs inside a harness whose hooks are code, and starts the launcher for the events that some hook wants.
import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createContext } from "../lib/context.ts";
import type { ModuleHook } from "../lib/harness/adapter/hook-module.ts";
import { matchedTools } from "../lib/launch/hook/matcher.ts";
import { GRACE_SECONDS, type HookProtocol, type Payload, parseObject } from "../lib/launch/hook/protocol.ts";
import { failureOf, type Verdict } from "../lib/launch/hook/verdict.ts";
import { launcherPath } from "../lib/launch/location.ts";
import { RECEIPT_PATH } from "../lib/store/project-root.ts";
import type { RunHooks } from "./harness-module.ts";

const ADVICE = "skilloci did not start. Put its binary on PATH or use npm install --global, then run skilloci pull.";

export function connect(
  hooks: readonly ModuleHook[],
  launcher: string | null,
  { args, protocol }: { args: readonly string[]; protocol: HookProtocol },
): RunHooks {
  return async (on, payload) => {
    const wanted = hooks.filter((hook) => hook.on === on && matchedTools(hook.matcher, payload, protocol).length > 0);
    if (wanted.length === 0) return {};
    const positions = wanted.map(({ position }) => position).join("_");
    const words = args.map((word) => (word === "{positions}" ? positions : word === "{event}" ? on : word));
    const seconds = Math.max(...wanted.map((hook) => hook.seconds)) + GRACE_SECONDS;
    return start(launcher ?? launcherPath(createContext()), words, payload, seconds).then(
      (stdout) => (parseObject(stdout) as Verdict | undefined) ?? { text: stdout.trim() || undefined },
      (error: Error) =>
        args.includes("dispatch") && !isInProject(String(payload.cwd ?? process.cwd()))
          ? {}
          : failureOf({ on, required: wanted.some(({ guards }) => guards) || undefined }, error.message),
    );
  };
}

function isInProject(folder: string): boolean {
  return existsSync(join(folder, RECEIPT_PATH)) || (dirname(folder) !== folder && isInProject(dirname(folder)));
}

function start(path: string, args: readonly string[], payload: Payload, seconds: number): Promise<string> {
  const shell = process.platform === "win32";
  const script = shell ? `${path}.cmd` : path;
  // An empty script would end with 0, which allows.
  const program = statSync(script, { throwIfNoEntry: false })?.size ? (shell ? `"${script}"` : script) : "skilloci";
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(payload);
    const options = { shell, timeout: Math.ceil(seconds * 1000), killSignal: "SIGKILL", maxBuffer: 2 ** 26 } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || ADVICE)) : resolve(stdout),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}
