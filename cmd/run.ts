import { type Context, createContext, type ProgressEvent } from "../lib/context.ts";
import { asSkillociError, SkillociError } from "../lib/errors.ts";
import type { Reply } from "../lib/launch/hook/reply.ts";
import { forgetEngineSetting, readStandardInput } from "../lib/support/runtime.ts";

/** `skilloci run`: what the config entries that we write start. Its stdout belongs to the harness. */
export async function launch([kind, ...args]: readonly string[]): Promise<void> {
  // The harness keeps this in its log.
  const onProgress = ({ message }: ProgressEvent): void => {
    void import("./format.ts").then(({ printable }) => process.stderr.write(`skilloci: ${printable(message)}\n`));
  };
  forgetEngineSetting();
  const context = createContext({ onProgress });
  const isHookCall = kind === "hook" || kind === "dispatch" || kind === "router";
  try {
    if (kind === "server") {
      const { runServer } = await import("../lib/launch/server/run.ts");
      void stopWhenRevoked(args[0] ?? "", context);
      const { exitCode, signal } = await runServer(args, context, () => ({
        input: process.stdin,
        output: process.stdout,
      }));
      process.exitCode = exitCode ?? 1;
      if (signal) process.kill(process.pid, signal);
    } else if (kind === "attached") {
      void stopWhenRevoked(args[0] ?? "", context);
      process.exitCode = await (await import("../lib/launch/hook/attached.ts")).runAttached(args, context);
    } else if (isHookCall) {
      const input = await readStandardInput();
      const { stdout, stderr, exitCode } =
        kind !== "router"
          ? await hook(kind, args, input, context)
          : await (await import("../lib/launch/router.ts")).runRouter(args, input, context);
      if (stdout) process.stdout.write(stdout);
      if (stderr) process.stderr.write(stderr);
      process.exitCode = exitCode;
    } else if (kind === "refresh") {
      await (await import("../lib/launch/refresh.ts")).runRefresh(context);
    } else if (kind === "probe") {
      await (await import("../lib/launch/confine/probe.ts")).runProbe(args[0]);
    } else if (kind === "follow") {
      const { runFollow } = await import("../lib/follow/run.ts");
      process.stdout.write(await runFollow(args, readStandardInput, context));
    } else {
      throw new SkillociError("invalid-input", "`run` takes `server`, `hook`, `dispatch` or `router`", {
        hint: "Harnesses call it from the entries that `skilloci pull` writes.",
      });
    }
  } catch (error) {
    const exitCode = await report(error);
    // Exit code 2 from a hook denies the action, and only the hook's own logic may decide that.
    process.exitCode = isHookCall ? 1 : exitCode;
  }
}

/** The part's processes end with the launcher. */
async function stopWhenRevoked(codeId: string, context: Context): Promise<void> {
  const { untilRevoked } = await import("../lib/launch/server/recall.ts");
  process.exit(await report(await untilRevoked(codeId, context)));
}

/** Gives the exit code. */
async function report(error: unknown): Promise<number> {
  const { printable } = await import("./format.ts");
  const { message, hint, exitCode } = asSkillociError(error);
  process.stderr.write(`skilloci: ${printable(`${message}. ${hint ?? ""}`)}\n`);
  return exitCode;
}

async function hook(kind: string, args: readonly string[], input: Buffer, context: Context): Promise<Reply> {
  const { runHook, stopScripts } = await import("../lib/launch/hook/run.ts");
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stopScripts);
  if (kind === "hook") return runHook(args, input, context);
  return (await import("../lib/launch/hook/dispatch.ts")).runDispatch(args, input, context);
}
