import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { kindOf } from "./paths.ts";

/**
 * With an open network, landstrip takes no list of sockets. But it refuses the one that `$XDG_RUNTIME_DIR/bus` leads to,
 * so it gets a folder with such a link, and the part gets the variable back. It still refuses the bus in /run/user.
 */
export function closeSocket(
  socket: string | undefined,
  parent: string,
  words: string[],
  env: NodeJS.ProcessEnv = {},
): { words: string[]; env: NodeJS.ProcessEnv } {
  const { XDG_RUNTIME_DIR: own } = env;
  const isOwnNeeded =
    own && own !== `/run/user/${process.getuid?.()}` && ["bus", "systemd"].some((name) => existsSync(join(own, name)));
  if (!socket || isOwnNeeded) return { words, env };
  const folder = join(parent, ".closed-sockets", socket);
  try {
    if (!kindOf(join(folder, "bus"))) {
      mkdirSync(folder, { recursive: true });
      symlinkSync(socket, join(folder, "bus"));
    }
  } catch (error) {
    // Another launcher may have been first.
    if (!existsSync(join(folder, "bus"))) throw error;
  }
  const restore = own === undefined ? ["-u", "XDG_RUNTIME_DIR"] : [`XDG_RUNTIME_DIR=${own}`];
  // env would take a program with `=` in its path for a variable.
  const start = words[0]?.includes("=") ? ["/bin/sh", "-c", 'exec "$@"', "sh"] : [];
  return { words: ["/usr/bin/env", ...restore, ...start, ...words], env: { ...env, XDG_RUNTIME_DIR: folder } };
}
