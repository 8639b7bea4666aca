import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { CommonOptions } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { ScopeOptions } from "../project/workspace.ts";
import { readableBundle } from "../resolve/artifact.ts";
import { lockedBundles } from "../resolve/open.ts";
import { type Chunk, chunksOf } from "../search/chunks.ts";
import { withSession } from "../session.ts";
import { collectIfGrown } from "../support/runtime.ts";
import type { TrustOptions } from "../trust/signer.ts";

export interface BuildIndexOptions extends CommonOptions, ScopeOptions, RegistryOptions, Pick<TrustOptions, "policy"> {
  /** Write the chunks to this file as JSON Lines, instead of returning them. */
  readonly output?: string;
  /** Is given each chunk, instead of returning them all. */
  readonly onChunk?: (chunk: Chunk) => void;
}

export interface BuildIndexResult {
  readonly bundles: readonly IndexedBundle[];
  /** Without `output` and `onChunk`. */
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
    const locked = await lockedBundles(session, options);
    const visit = async (onChunk: (chunk: Chunk) => void): Promise<IndexedBundle[]> => {
      const bundles: IndexedBundle[] = [];
      for (const { name, artifact, index } of locked) {
        const { digest } = artifact;
        let chunks = 0;
        for (const chunk of chunksOf({ name, digest, index }, (await readableBundle(artifact, session)).read)) {
          onChunk(chunk);
          if (++chunks % 1000 === 0) collectIfGrown();
        }
        bundles.push({ name, version: index.version ?? null, digest, chunks });
      }
      return bundles;
    };
    if (options.output === undefined) {
      if (options.onChunk) return { bundles: await visit(options.onChunk) };
      const chunks: Chunk[] = [];
      return { bundles: await visit((chunk) => chunks.push(chunk)), chunks };
    }
    // A bundle that cannot be read must not cost the earlier file.
    for (const { artifact } of locked) await readableBundle(artifact, session);
    const output = resolve(session.context.cwd, options.output);
    mkdirSync(dirname(output), { recursive: true });
    // Not renamed into place, because the path may be a link or a pipe.
    const descriptor = openSync(output, "w");
    try {
      return { bundles: await visit((chunk) => writeFileSync(descriptor, `${JSON.stringify(chunk)}\n`)), output };
    } finally {
      closeSync(descriptor);
    }
  });
}
