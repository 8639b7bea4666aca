import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BaseFetcher, Updater } from "tuf-js";
import { DownloadHTTPError } from "tuf-js/dist/error.js";
import type { Context } from "../context.ts";
import { collect } from "../oci/read.ts";
import { Connection } from "../oci/registry/connection.ts";
import { removeTree } from "../support/files.ts";

/** Text by file name. */
export type TufFiles = Readonly<Record<string, string>>;

const ROLES = ["root", "timestamp", "snapshot", "targets"];
const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** Where Sigstore is blocked, a pull goes on soon with the root that it has. */
const TIMING = { backoff: 0, stall: 3000, total: 15_000 };

/**
 * Follows a TUF repository on from trusted metadata, which needs at least `root.json`. Gives the new metadata and
 * those of the targets that exist. This is the client inside @sigstore/tuf, whose wrapper cannot be given a proxy.
 */
export async function updateTuf(
  mirror: string,
  trusted: TufFiles,
  names: readonly string[],
  context: Context,
): Promise<{ metadata: TufFiles; targets: TufFiles }> {
  const folder = mkdtempSync(join(tmpdir(), "skilloci-"));
  const connection = new Connection(context, undefined, TIMING);
  const files = ROLES.map((role) => `${role}.json`);
  try {
    for (const file of files) if (trusted[file]) writeFileSync(join(folder, file), trusted[file]);
    const updater = new Updater({
      metadataDir: folder,
      metadataBaseUrl: mirror,
      targetDir: folder,
      targetBaseUrl: `${mirror}/targets`,
      fetcher: new ConnectionFetcher(connection),
    });
    const targets: Record<string, string> = {};
    for (const name of names) {
      const target = await updater.getTargetInfo(name);
      if (target) targets[name] = readFileSync(await updater.downloadTarget(target), "utf8");
    }
    return {
      metadata: Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file), "utf8")])),
      targets,
    };
  } finally {
    await connection.close();
    removeTree(folder);
  }
}

class ConnectionFetcher extends BaseFetcher {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    super();
    this.#connection = connection;
  }

  override async fetch(url: string): ReturnType<BaseFetcher["fetch"]> {
    const { status, body } = await this.#connection.send({ method: "GET", url: new URL(url) });
    const bytes = await collect(body, MAX_FILE_BYTES, url);
    // This error is how the client learns that there is no newer root.
    if (status !== 200) throw new DownloadHTTPError(`${url} answered ${status}`, status);
    return new Blob([new Uint8Array(bytes)]).stream();
  }
}
