import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import type { Target } from "../../oci/target.ts";
import type { ToolJob } from "../tool.ts";
import type { PackageFile } from "./attachment.ts";

/** The fetching of one server's packages. None of their code is run. */
export interface DownloadJob extends ToolJob {
  /** What was fetched for any server or platform so far, by pin. */
  readonly fetched: Map<string, PackageFile>;
  readonly caFile?: string;
  open(repository: string): Promise<Target>;
  /** Names something that the server will still have to find on the other side. */
  leaveOut(what: string): void;
}

export interface Measured extends Pick<PackageFile, "digest" | "size" | "read"> {
  /** As `ALGORITHM:HEX`. */
  readonly hashes: readonly string[];
}

export async function measureFile(path: string, algorithms: readonly string[] = []): Promise<Measured> {
  const read = (): AsyncIterable<Buffer> => createReadStream(path, { highWaterMark: 256 * 1024 });
  const running = [...new Set(["sha256", ...algorithms])].map((name) => [name, createHash(name)] as const);
  let size = 0;
  for await (const chunk of read()) {
    size += chunk.length;
    for (const [, hash] of running) hash.update(chunk);
  }
  const hashes = running.map(([name, hash]) => `${name}:${hash.digest("hex")}`);
  return { digest: hashes[0] ?? "", size, hashes, read };
}
