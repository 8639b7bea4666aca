import { once } from "node:events";
import { isAttached } from "../../bundle/hook-dialects/attached.ts";
import { namedHooks } from "../../bundle/parts.ts";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { hookValues } from "../../settings/given.ts";
import { withValues } from "../../settings/hook-line.ts";
import { takeLease } from "../../store/lease.ts";
import { codeFolder, dataFolder, openRuntime, rootOf } from "../../store/runtime.ts";
import { callerKey } from "../caller.ts";
import { hookSpawn } from "../confine/installed.ts";
import { disabledHooks } from "../disabled.ts";
import { tieToLauncher } from "../lifetime.ts";
import { withSearchPath } from "../location.ts";
import { refuseRevoked } from "../policy.ts";
import { restoreIfPruned } from "../restore.ts";
import { apartFrom, ownerOf } from "../settings.ts";
import { spawnPart } from "../spawn.ts";
import { scriptLaunch } from "./process.ts";

const SECONDS_FOR_SETTINGS = 30;

/** `skilloci run attached CODE POSITION SCOPE`: a hook that has the harness's own streams, and no time limit. */
export async function runAttached(
  [codeId = "", position = "", scope = ""]: readonly string[],
  context: Context,
): Promise<number> {
  await restoreIfPruned(codeFolder(context, codeId), context);
  const runtime = openRuntime(context, codeId);
  const declared = namedHooks(runtime.hooks)[Number(position)];
  if (!declared || !isAttached(declared)) {
    throw new SkillociError("invalid-input", `${runtime.name} has no monitor ${position} to start`, {
      hint: "Run `skilloci pull --force` to write its entries again.",
    });
  }
  if (disabledHooks(codeId, scope, context).includes(Number(position))) return 0;
  await refuseRevoked(codeId, context);
  takeLease(codeId, process.pid, context);

  const key = callerKey(codeId, runtime.name, scope, context);
  const around = { ...context, env: withSearchPath(context) };
  const values = await hookValues(ownerOf(key, runtime.name, context), runtime, declared, around, SECONDS_FOR_SETTINGS);
  const hook = withValues(declared, values);
  const spawn = await hookSpawn(hook, undefined, { codeId, runtime, key, scope }, apartFrom(values, around));
  const launch = scriptLaunch(hook, {
    ...{ bundle: runtime.name, part: `hook:${hook.name}`, cwd: context.cwd, env: { ...around.env, ...values } },
    ...{ root: rootOf(runtime, hook), data: dataFolder(context, key) },
  });
  const child = spawnPart({ ...launch, stdio: "inherit" }, spawn);
  const lifetime = tieToLauncher(child);
  const [exitCode] = (await once(child, "exit").finally(() => lifetime.end("SIGTERM"))) as [number | null];
  return exitCode ?? 1;
}
