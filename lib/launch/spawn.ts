// The one place that starts a bundle's code. Native plugins carry this file, so it imports no library.
import type { ChildProcess, SpawnOptions } from "node:child_process";
import type { Environment } from "../context.ts";
import type { Child } from "../support/quick-spawn.ts";
import { withoutOwnSecrets } from "./own-secrets.ts";

export type { ChildProcess };

/** Whose code is started. */
export interface PartOfBundle {
  readonly bundle: string;
  /** Such as `hook:format` or `server:tracker`. */
  readonly part: string;
}

export interface Launch extends PartOfBundle, Pick<SpawnOptions, "stdio" | "detached"> {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Environment;
  readonly cwd: string;
  /** All that the caller is going to write to its standard input. */
  readonly input?: string;
}

export type StartOptions = SpawnOptions & Pick<Launch, "input">;
export type Spawn<Started extends Child = ChildProcess> = (
  command: string,
  args: readonly string[],
  options: StartOptions,
) => Started;

/** `start` comes from `confinedSpawn`, except in a native plugin. */
export function spawnPart<Started extends Child>(
  { command, args, env, cwd, stdio, detached, input }: Launch,
  start: Spawn<Started>,
): Started {
  return start(command, args, { env: withoutOwnSecrets(env), cwd, stdio, detached, input, windowsHide: true });
}
