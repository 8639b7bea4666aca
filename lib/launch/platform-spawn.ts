import type { Context } from "../context.ts";
import type { Spawn } from "./spawn.ts";

/** On Windows, Node's own `spawn` cannot start a .cmd file or a script with a #! line. Elsewhere this is undefined. */
export async function platformSpawn({ platform }: Context): Promise<Spawn | undefined> {
  return platform === "win32" ? (await import("cross-spawn")).default : undefined;
}
