import type { RemoteServer } from "../../bundle/model.ts";
import { headersHelperOf } from "../../bundle/server-options.ts";
import type { Context } from "../../context.ts";
import type { Pipe } from "../../mcp/bridge.ts";
import type { ServerValues } from "../../settings/given.ts";
import { withSearchPath } from "../location.ts";
import type { Spawn } from "../spawn.ts";
import { expander, type PluginFolders } from "./command.ts";

/** Serves a remote server over stdio, so that no harness's config holds its token. Only its `headersHelper` is code. */
export async function serveRemote(
  [name, server]: readonly [string, RemoteServer],
  { helperSpawn, ...folders }: PluginFolders & { readonly bundle: string; helperSpawn(): Promise<Spawn> },
  readValues: () => Promise<ServerValues>,
  pipe: Pipe,
  context: Context,
): Promise<void> {
  const [first, { bridge, remoteTransport }] = await Promise.all([readValues(), import("../../mcp/bridge.ts")]);
  const transportWith = async (values: ServerValues) => {
    const expand = expander(name, folders, context.env, values);
    if (!headersHelperOf(server)) return remoteTransport(server, expand, context);
    const around = {
      ...folders,
      part: `server:${name}`,
      env: withSearchPath(context),
      cwd: folders.root,
      spawn: await helperSpawn(),
    };
    const { withPrintedHeaders } = await import("./headers.ts");
    return remoteTransport(await withPrintedHeaders([name, server], expand(server.url), around), expand, context);
  };
  // Made now, so that a missing value stops the start, as it does for a local server.
  const unused = [await transportWith(first)];
  const connect = async () => unused.pop() ?? transportWith(await readValues());
  await bridge({ name, connect, hint: `Check its token with \`skilloci config ${first.bundle}\`.` }, pipe);
}
