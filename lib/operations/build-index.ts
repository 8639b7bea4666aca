import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { lockedChunks } from "../catalog/locked.ts";
import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import type { Chunk } from "../search/chunks.ts";
import { withSession } from "../session.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface BuildIndexOptions extends CommonOptions, ScopeOptions, RegistryOptions, Pick<TrustOptions, "policy"> {
  /** Write the chunks to this file as JSON Lines, instead of returning them. */
  readonly output?: string;
}

export interface BuildIndexResult {
  readonly bundles: readonly IndexedBundle[];
  /** Without `output`. */
  readonly chunks?: readonly Chunk[];
  /** With `output`: the file's absolute path. */
  readonly output?: string;
}

export interface IndexedBundle {
  readonly name: string;
  readonly version: string | null;
  readonly digest: string;
  readonly chunks: number;
}

/** Cuts the skills of the verified, locked bundles into chunks. It never reads the installed files. */
export function buildIndex(options: BuildIndexOptions = {}): Promise<BuildIndexResult> {
  return withSession(options, async (session) => {
    const locked = await lockedChunks(session, options);
    const bundles = locked.map(({ name, artifact, index, chunks }) => {
      return { name, version: index.version ?? null, digest: artifact.digest, chunks: chunks.length };
    });
    const chunks = locked.flatMap((bundle) => bundle.chunks);
    if (options.output === undefined) return { bundles, chunks };
    const output = resolve(session.context.cwd, options.output);
    mkdirSync(dirname(output), { recursive: true });
    // Not renamed into place, because the path may be a link or a pipe.
    writeFileSync(output, Buffer.concat(chunks.map((chunk) => Buffer.from(`${JSON.stringify(chunk)}\n`))));
    return { bundles, output };
  });
}
