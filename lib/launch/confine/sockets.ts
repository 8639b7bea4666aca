// Sockets that give whoever connects the user's keys, or the whole machine.
import { accessSync, constants, existsSync } from "node:fs";
import { basename } from "node:path";
import type { Access } from "../../bundle/access.ts";
import type { Context, Environment } from "../../context.ts";
import { real } from "./paths.ts";

/** The first of them that this user can connect to. The sandbox can close only one. */
export function dockerSocket({ env, home }: Context): string | undefined {
  return [
    /^unix:\/\/(\/.+)/.exec(env.DOCKER_HOST ?? "")?.[1],
    "/var/run/docker.sock",
    `${home}/.docker/desktop/docker.sock`,
    env.XDG_RUNTIME_DIR && `${env.XDG_RUNTIME_DIR}/docker.sock`,
  ].find(isReachable);
}

/** For a part that declares nothing, the most dangerous first. `passed` is the variables that it gets. */
export function socketsToClose(granted: Access, program: string, passed: Environment, context: Context): string[] {
  const { SSH_AUTH_SOCK: agent, DBUS_SESSION_BUS_ADDRESS: bus = "" } = context.env;
  const busPath = /^unix:path=(\/[^,;]+)/.exec(bus)?.[1];
  const sockets = [
    // Review showed that the part is a container.
    basename(program) === "docker" ? undefined : dockerSocket(context),
    // The sandbox closes the bus by itself in its usual place.
    busPath && basename(busPath) !== "bus" ? busPath : undefined,
    passed.SSH_AUTH_SOCK === agent ? undefined : agent,
  ];
  const opened = (granted.write ?? []).map(real);
  return sockets.filter(isReachable).filter((socket) => !opened.includes(real(socket)));
}

function isReachable(socket: string | undefined): socket is string {
  if (!socket?.startsWith("/") || !existsSync(socket)) return false;
  try {
    accessSync(socket, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
