import type { Authenticator } from "./auth.ts";
import type { Connection, Request, Response } from "./connection.ts";
import type { HttpReply } from "./failures.ts";

/** A challenge and a renewal each for the registry and for a host that it redirects to. */
const MAX_CHALLENGES = 4;

interface AuthContext {
  readonly connection: Connection;
  /** Each origin has its own, so that nothing meant for one reaches another. */
  readonly authenticatorFor: (url: URL) => Authenticator;
  readonly scopesFor: (url: URL) => readonly string[] | undefined;
  readonly read: (response: Response) => Promise<HttpReply>;
}

/** One attempt. For each origin on the way, it answers the first challenge, and renews a refused token once. */
export async function sendAuthorized(
  request: Request,
  { connection, authenticatorFor, scopesFor, read }: AuthContext,
): Promise<Response> {
  const renewed = new Set<string>();
  const headerFor = (url: URL): Promise<string | undefined> => authenticatorFor(url).header(scopesFor(url));
  for (let challenges = 0; ; challenges++) {
    const response = await connection.send(request, headerFor);
    const { url, status, header, authorization } = response;
    if (status !== 401 || renewed.has(url.origin) || challenges === MAX_CHALLENGES) return response;
    if (!authenticatorFor(url).challenged(header("www-authenticate"), authorization, scopesFor(url))) return response;
    // Read now, since the token service may need this connection.
    const denial = await read(response);
    if (authorization !== undefined) renewed.add(url.origin);
    if ((await headerFor(url)) === undefined) return { ...response, body: only(denial.bytes) };
  }
}

async function* only(bytes: Buffer): AsyncGenerator<Buffer> {
  yield bytes;
}
