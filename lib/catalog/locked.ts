import type { ScopeOptions } from "../project/workspace.ts";
import { readableBundle } from "../resolve/artifact.ts";
import { type LockedArtifact, lockedBundles } from "../resolve/open.ts";
import { type Chunk, chunksOf } from "../search/chunks.ts";
import type { Session } from "../session.ts";

export interface LockedChunks extends LockedArtifact {
  readonly chunks: readonly Chunk[];
}

/** The text of the skills that a project already has, from the verified bundles and never the installed files. */
export async function lockedChunks(session: Session, options: ScopeOptions): Promise<LockedChunks[]> {
  const bundles: LockedChunks[] = [];
  for (const locked of await lockedBundles(session, options)) {
    const { name, artifact, index } = locked;
    const bundle = await readableBundle({ ...artifact, index }, session);
    bundles.push({ ...locked, chunks: chunksOf(bundle, name, artifact.digest) });
  }
  return bundles;
}
