import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { Connection } from "../../oci/registry/connection.ts";
import { TIMING, Transient, withRetries } from "../../oci/registry/retry.ts";
import { mapInParallel } from "../../support/parallel.ts";
import type { DownloadJob } from "./gathering.ts";

const DOWNLOADS_AT_ONCE = 4;

/** What the user's npm or uv settings say about reaching their packages. */
export interface DownloadSettings {
  /** The `Authorization` for an address. */
  loginFor(url: URL): Promise<string | undefined>;
  readonly loginHint: string;
  /** Proxy variables that outrank the process's. */
  readonly env?: Environment;
  readonly caFile?: string;
}

/** Streams to a new file, and gives its path. A host that has no login of its own gets that of `via`, if it is the same. */
export type Download = (url: URL, options?: { readonly via?: URL; readonly accept?: string }) => Promise<string>;

/** Does `work` for a few items at a time. uv cannot save a wheel, and npm holds a whole tarball in memory. */
export async function downloadEach<Item, Result>(
  items: readonly Item[],
  access: DownloadSettings,
  { context, caFile, folder }: DownloadJob,
  work: (item: Item, download: Download) => Promise<Result>,
): Promise<Result[]> {
  const connection = new Connection(
    { ...context, env: { ...context.env, ...access.env } },
    caFile ?? access.caFile,
    TIMING,
  );
  const download: Download = async (url, { via, accept = "*/*" } = {}) => {
    const path = join(folder, randomUUID());
    const value = (await access.loginFor(url)) ?? (via?.origin === url.origin ? await access.loginFor(via) : undefined);
    const authorization = value ? { origin: url.origin, value } : undefined;
    await withRetries(TIMING, async () => {
      const response = await connection.send({ method: "GET", url, headers: { accept } }, authorization);
      if (response.status === 200) return writeFile(path, response.body);
      await response.discard();
      throw refusal(url, response.status, access);
    });
    return path;
  };
  return mapInParallel(items, DOWNLOADS_AT_ONCE, (item) => work(item, download)).finally(() => connection.close());
}

export function basicLogin(user = "", password = ""): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}

function refusal({ origin, pathname }: URL, status: number, { loginHint }: DownloadSettings): Error {
  const message = `${origin}${pathname} answered ${status}`;
  if (status === 401 || status === 403) return new SkillociError("registry-auth", message, { hint: loginHint });
  const hint = "Check the mirror in your own npm or uv settings, then run the command again.";
  const failure = new SkillociError(status === 404 ? "registry-not-found" : "registry-error", message, { hint });
  return status === 429 || status >= 500 ? new Transient(failure) : failure;
}
