import { setTimeout as sleep } from "node:timers/promises";
import { SkillociError } from "../errors.ts";
import { localPathOf } from "./reference.ts";
import type { FetchedManifest, Target } from "./target.ts";
import { versionOfTag, versionTaken } from "./versions.ts";

const SHORTEST_PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 2000;
/** A registry behind a cache may serve the old tag for a moment. */
const STALE_PAUSES_MS = [100, 400, 1500];

/**
 * Registries cannot write a tag only if it is free, so this looks just before the write and reads it back after.
 * With `force`, a version that holds other content is replaced.
 */
export async function writeTag(target: Target, manifest: FetchedManifest, tag: string, force = false): Promise<void> {
  const { digest } = manifest.descriptor;
  const read = async (): Promise<string | undefined> => (await target.resolve(tag))?.descriptor.digest;
  const started = Date.now();
  const before = await read();
  if (before === digest) return;
  if (before && versionOfTag(tag) && !force) throw versionTaken(target, tag, before);
  await target.tag(manifest, tag);

  // Another client that also found the tag free would overwrite it within about the time that our write took.
  const pause = Math.min(Math.max(Date.now() - started, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  for (const wait of [localPathOf(target.name) ? 0 : pause, ...STALE_PAUSES_MS]) {
    await sleep(wait);
    const after = await read();
    if (after === digest) return;
    if (after && after !== before) throw overtaken(target, tag, after);
  }
  throw new SkillociError("registry-error", `${target.name} took the tag ${tag} but does not serve it`, {
    hint: "Check that no proxy answers in the registry's place, then run the command again.",
  });
}

function overtaken(target: Target, tag: string, digest: string): SkillociError {
  const message = `Another push wrote ${target.name}:${tag} at the same time, and it now holds ${digest}`;
  return versionOfTag(tag)
    ? new SkillociError("version-taken", message, { hint: "Publish this content as a new version." })
    : new SkillociError("conflict", message, { hint: "Look at what it holds, then run the command again." });
}
