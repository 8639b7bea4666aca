import { constants } from "node:os";
import { matchPins } from "../../bundle/pins/match.ts";
import type { LocalTexts } from "../../bundle/surface/tool.ts";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Pipe } from "../../mcp/bridge.ts";
import { relay } from "../../mcp/relay.ts";
import { NO_VALUES, serverValues } from "../../settings/given.ts";
import { takeLease } from "../../store/lease.ts";
import { codeFolder, dataFolder, openRuntime, readLaunchedField, rootOf } from "../../store/runtime.ts";
import { callerKey } from "../caller.ts";
import { recorder } from "../confine/denials.ts";
import { serverSpawn } from "../confine/installed.ts";
import { offerDataFolder } from "../data-folder.ts";
import { OWN_GROUP, tieToLauncher } from "../lifetime.ts";
import { withSearchPath } from "../location.ts";
import { refuseRevoked } from "../policy.ts";
import { restoreIfPruned } from "../restore.ts";
import { apartFrom, ownerOf } from "../settings.ts";
import { type Launch, spawnPart } from "../spawn.ts";
import { expander, serverCommand } from "./command.ts";
import { localTexts } from "./local-texts.ts";
import { joinChild } from "./relay.ts";
import { serveRemote } from "./remote.ts";
import { toolGuard } from "./tool-guard.ts";

interface ServerExit {
  readonly exitCode: number | null;
  readonly signal: NodeJS.Signals | null;
}

const FORWARDED: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** `skilloci run server CODE_ID NAME`. A harness waits for this at every start, so it loads nothing heavy. */
export async function runServer(
  [codeId = "", name = ""]: readonly string[],
  context: Context,
  ownPipe: () => Pipe,
): Promise<ServerExit> {
  await restoreIfPruned(codeFolder(context, codeId), context);
  const runtime = openRuntime(context, codeId);
  await refuseRevoked(codeId, context);
  const server = runtime.mcpServers[name] ?? readLaunchedField(context, codeId, name)?.server;
  if (!server) {
    throw new SkillociError("invalid-input", `${runtime.name} has no MCP server "${name}" to start`, {
      hint: "Run `skilloci pull` to write the harness's entry again.",
    });
  }
  const key = callerKey(codeId, runtime.name, undefined, context);
  const folders = { root: rootOf(runtime, server), data: dataFolder(context, key) };
  const around = { ...context, env: withSearchPath(context) };
  const readValues = () => serverValues(ownerOf(key, runtime.name, context), runtime, [name, server], around);
  const { refuseStopped, targetOf } = await import("../../managed/servers.ts");
  const pinned = matchPins(name, server, runtime.pins);
  let values = NO_VALUES;
  let local: LocalTexts | undefined;
  const guard = toolGuard(
    // The author of a linked working tree is changing its tools, and nothing there is signed.
    runtime.linkedRoot ? { server } : pinned,
    () => (local ??= localTexts(pinned, runtime.settings ?? [], folders, values, around)),
    recorder({ bundle: runtime.name, part: `server:${name}`, key }, context),
  );
  const readAllowed = async () => {
    values = await readValues();
    await refuseStopped(name, targetOf(server, expander(name, folders, around.env, values)), context);
    return values;
  };
  if (server.type !== "stdio") {
    const helperSpawn = () => serverSpawn(name, server, { codeId, runtime, key }, around);
    const pipe = guard ? relay(ownPipe(), guard) : ownPipe();
    await serveRemote(
      [name, server],
      { ...folders, bundle: runtime.name, helperSpawn },
      readAllowed,
      pipe,
      context,
    ).catch((error: unknown) => {
      pipe.input.destroy();
      throw error;
    });
    return { exitCode: 0, signal: null };
  }
  await readAllowed();
  const command = serverCommand(pinned, server, folders, around, values);
  offerDataFolder(folders.data);
  takeLease(codeId, process.pid, context);

  const stdio: Launch["stdio"] = guard ? ["pipe", "pipe", "inherit"] : "inherit";
  const start = await serverSpawn(name, server, { codeId, runtime, key }, apartFrom(values.env, around));
  // Handled from before the start, so that no signal can end the launcher alone.
  const forward = (signal: NodeJS.Signals): void => lifetime.end(signal);
  for (const signal of FORWARDED) process.on(signal, forward);
  const child = spawnPart(
    { bundle: runtime.name, part: `server:${name}`, ...command, stdio, detached: OWN_GROUP },
    start,
  );
  const lifetime = tieToLauncher(child);
  const drain = guard && joinChild(child, relay(ownPipe(), guard));
  return new Promise<ServerExit>((resolve, reject) => {
    // The sandbox reports a signal as a shell does.
    const signalOf = (exitCode: number | null) => FORWARDED.find((name) => exitCode === 128 + constants.signals[name]);
    child.on("exit", (exitCode, signal) => resolve({ exitCode, signal: signal ?? signalOf(exitCode) ?? null }));
    child.on("error", ({ code }: NodeJS.ErrnoException) => {
      // The declared command is named, because the expanded one may hold a secret.
      const message = `The MCP server ${name} could not start ${server.command} (${code})`;
      reject(new SkillociError("program-failed", message, { hint: "Run `skilloci doctor` to see what it needs." }));
    });
  }).finally(() => {
    for (const signal of FORWARDED) process.off(signal, forward);
    forward("SIGTERM");
    return drain?.();
  });
}
