import type { RemoteServer } from "../../bundle/model.ts";
import type { Context } from "../../context.ts";
import type { Pipe } from "../../mcp/bridge.ts";
import type { ServerValues } from "../../settings/given.ts";
import { expander, type PluginFolders } from "./command.ts";

/** Serves a remote server over stdio, so that no harness's config holds its token. No code of the bundle runs. */
export async function serveRemote(
  [name, server]: readonly [string, RemoteServer],
  folders: PluginFolders,
  readValues: () => Promise<ServerValues>,
  pipe: Pipe,
  context: Context,
): Promise<void> {
  const [first, { bridge, remoteTransport }] = await Promise.all([readValues(), import("../../mcp/bridge.ts")]);
  const transportWith = (values: ServerValues) =>
    remoteTransport(server, expander(name, folders, context.env, values), context);
  // Made now, so that a missing value stops the start, as it does for a local server.
  const unused = [await transportWith(first)];
  const connect = async () => unused.pop() ?? transportWith(await readValues());
  await bridge({ name, connect, hint: `Check its token with \`skilloci config ${first.bundle}\`.` }, pipe);
}
