import type { Transport } from "@modelcontextprotocol/client";
import type { PinnedServer } from "../bundle/pins/match.ts";
import type { Context } from "../context.ts";
import { expander, type PluginFolders, serverCommand } from "../launch/server/command.ts";
import { spawnPart } from "../launch/spawn.ts";
import { refuseStopped, targetOf } from "../managed/servers.ts";
import { remoteTransport } from "../mcp/remote.ts";
import type { ServerValues } from "../settings/given.ts";
import type { Owner } from "../settings/resolve.ts";
import { ChildTransport } from "./child-transport.ts";
import { listingSpawn } from "./confined.ts";

export async function transportOf(
  owner: Owner,
  pinned: PinnedServer,
  folders: PluginFolders,
  values: ServerValues,
  context: Context,
  onStderr: (text: string) => void,
  onUnreachable: () => void,
): Promise<Transport> {
  const { name, server } = pinned;
  await refuseStopped(name, targetOf(server, expander(name, folders, context.env, values)), context);
  if (server.type === "stdio") {
    const command = serverCommand(pinned, server, folders, context, values);
    const spawn = await listingSpawn(owner, pinned, folders, context);
    const start = () => spawnPart({ bundle: owner.name, part: `server:${name}`, ...command }, spawn);
    return new ChildTransport(start, onStderr);
  }
  if (context.offline) throw new Error("It is remote, and --offline was given");
  return remoteTransport(server, expander(name, folders, context.env, values), context, onUnreachable);
}
