import { realpathSync } from "node:fs";
import { ProtocolError, SdkHttpError, type VersionNegotiationMode } from "@modelcontextprotocol/client";
import { looksSecret } from "../bundle/access.ts";
import { installFolder, type PinnedServer } from "../bundle/pins/match.ts";
import type { SurfaceLock } from "../bundle/pins.ts";
import { secretsOf } from "../bundle/placeholders.ts";
import { type Listing, lockSurface } from "../bundle/surface/lock.ts";
import type { Context } from "../context.ts";
import type { ErrorCode } from "../errors.ts";
import { messageOf, SkillociError } from "../errors.ts";
import { readGrants } from "../launch/confine/grants.ts";
import type { PluginFolders } from "../launch/server/command.ts";
import { NO_VALUES } from "../settings/given.ts";
import type { Owner } from "../settings/resolve.ts";
import { basicVariables } from "./environment.ts";
import { inScratchFolder } from "./scratch.ts";
import { isDistinctive, lastLines, likelySecrets, masker, valuesOf } from "./secrets.ts";
import { listWithin } from "./surface-list.ts";
import { transportOf } from "./surface-transport.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;
const MAX_STDERR = 1024 * 1024;
const HINT =
  "Check its declaration, or give it longer with SKILLOCI_SERVER_TIMEOUT (seconds). " +
  "It gets only the variables that its declaration or `skilloci allow` names. If it needs credentials that are not set here, declare `surface: false` on it.";

/** Asks a server what it offers. It starts in an empty folder with no data, so that every machine asks alike. */
export function askSurface(
  owner: Owner,
  pinned: PinnedServer,
  root: string,
  outer: Context,
  values = NO_VALUES,
): Promise<SurfaceLock> {
  const seconds = Number(outer.env.SKILLOCI_SERVER_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS;
  const granted = readGrants(owner.key, outer)[`server:${pinned.name}`]?.env ?? [];
  const declared = [...secretsOf(pinned.server).map(({ variable }) => variable), ...granted];
  const given = secretsOf(pinned.server).filter(({ variable, fallback }) => outer.env[variable] !== fallback);
  const secrets = [
    ...given.flatMap(({ variable }) => valuesOf(outer.env, [variable])),
    ...valuesOf(outer.env, granted.filter(looksSecret)),
    ...values.secrets,
  ];
  return inScratchFolder(async (data) => {
    const context = { ...outer, cwd: data, env: basicVariables(outer.env, declared) };
    let stderr = "";
    const onStderr = (text: string): void => {
      if (stderr.length < MAX_STDERR) stderr += text;
    };
    let code: ErrorCode = "program-failed";
    const onUnreachable = (): void => {
      code = "network";
    };
    const ask = async (mode: VersionNegotiationMode): Promise<Listing> =>
      listWithin(
        seconds,
        mode,
        pinned.offered ?? [],
        await transportOf(owner, pinned, { root, data }, values, context, onStderr, onUnreachable),
      );
    try {
      const listing = await inEitherProtocol(ask);
      const paths = localPaths(pinned, { root, data }, context);
      return lockSurface(listing, masker([...secrets.filter(isDistinctive), ...paths]));
    } catch (error) {
      const causes = [error, error instanceof Error && error.cause].filter(Boolean).map(messageOf).join(": ");
      const hidden = [...secrets, ...likelySecrets(outer.env)];
      throw new SkillociError(code, `The MCP server ${pinned.name} did not list its tools`, {
        details: [...lastLines(causes, hidden), ...lastLines(stderr, hidden).map((line) => `stderr: ${line}`)],
        hint: HINT,
      });
    }
  });
}

/** The `initialize` handshake goes first, because some servers exit on any request before it. */
async function inEitherProtocol(ask: (mode: VersionNegotiationMode) => Promise<Listing>): Promise<Listing> {
  try {
    return await ask("legacy");
  } catch (first) {
    if (!isRefusal(first)) throw first;
    return ask("auto").catch((second: unknown) => {
      throw messageOf(second) === messageOf(first) ? first : new Error(messageOf(first), { cause: second });
    });
  }
}

/** A server of the newer protocol alone refuses the handshake with an error code of its own choice. */
function isRefusal(error: unknown): boolean {
  return error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
}

/** A description that quotes one of these would differ from machine to machine. */
function localPaths({ code }: PinnedServer, { root, data }: PluginFolders, context: Context): [string, string][] {
  const installed = code && code.kind !== "image" ? [["SERVER_ROOT", installFolder(code, context)]] : [];
  return [["PLUGIN_DATA", data], ["PLUGIN_ROOT", root], ...installed].flatMap(([name = "", path = ""]) => [
    [name, path],
    [name, realpathSync(path)],
  ]);
}
