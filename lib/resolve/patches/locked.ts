import { LIMITS } from "../../bundle/limits.ts";
import { SkillociError } from "../../errors.ts";
import type { LockedBundle } from "../../project/lockfile.ts";
import { PATCH_FOLDER, patchPath, readPatch } from "../../project/patch-files.ts";
import type { Workspace } from "../../project/workspace.ts";
import type { Session } from "../../session.ts";
import { noteOf } from "../../store/bundles.ts";
import { blobRecords, readStoredBlob } from "../../store/records.ts";
import { digestOf, hexOf } from "../../support/digest.ts";
import { sortedRecord, unlessEmpty } from "../../support/values.ts";
import { applyPolicy } from "../../trust/policy/policy.ts";
import type { Artifact } from "../artifact.ts";
import type { ResolvedEntry } from "../lock-entry.ts";
import { requirePatchesAllowed } from "../policy/patches.ts";
import { requireContentAllowed, type Verified } from "../signature.ts";
import { type Patches, patchArtifact } from "./artifact.ts";

/** The patches that an entry names. With `orStored`, for an entry that the lockfile no longer has, the store's copy will do. */
export function lockedPatches(
  { context }: Session,
  workspace: Workspace,
  name: string,
  { patches = {} }: Pick<LockedBundle, "patches">,
  orStored = false,
): Patches {
  const textOf = (part: string, digest: string): string => {
    const stored = orStored ? readStoredBlob(context, hexOf(digest))?.toString() : undefined;
    const text = stored ?? readPatch(workspace, digest);
    if (text !== undefined) return text;
    throw new SkillociError(
      "digest-mismatch",
      `${patchPath(name, part, digest)} is missing, or is not what the lockfile holds`,
      {
        advice: (command) =>
          `Restore it from version control, or have its author commit ${PATCH_FOLDER}/. To drop it, run ${command("patch", `--remove ${part}`)}.`,
      },
    );
  };
  return new Map(Object.entries(patches).map(([part, digest]) => [part, textOf(part, digest)]));
}

/** The entry with exactly these patches. The policy then judges the patched bytes. */
export async function withPatches(session: Session, entry: ResolvedEntry, patches: Patches): Promise<ResolvedEntry> {
  const { name } = entry;
  const unpatched = entry.verified.unpatched ?? entry.verified;
  const digests = sortedRecord([...patches].map(([part, text]) => [part, digestOf(text)] as const));
  const locked = { ...entry.locked, patches: unlessEmpty(digests) };
  if (patches.size === 0) return { name, locked, verified: unpatched };
  const { rules = [] } = applyPolicy(await session.policy(), locked);
  requirePatchesAllowed(rules, locked);
  for (const [part, text] of patches) requireWithinLimit(part, text);
  const { artifact, blobs } = await patchArtifact(session, unpatched.artifact, patches);
  await requireContentAllowed(session, rules, `${name} with its patches`, artifact);
  // The note tells the launcher which bundle the patched code is from, so that a revocation reaches it.
  const note = noteOf(artifact.digest, artifact.index, artifact.codeId());
  const records = new Map([...unpatched.records, ...blobRecords(session.context, [...blobs, note])]);
  const verified: Verified = { ...unpatched, artifact, records, unpatched, patches };
  return { name, locked, verified };
}

/** An earlier version as it was installed, only to compare with. */
export async function asPatched(
  session: Session,
  workspace: Workspace,
  original: Artifact,
  earlier: Pick<LockedBundle, "patches">,
): Promise<Artifact> {
  const patches = lockedPatches(session, workspace, original.index.name, earlier, true);
  return (await patchArtifact(session, original, patches)).artifact;
}

function requireWithinLimit(part: string, text: string): void {
  if (Buffer.byteLength(text) <= LIMITS.patchBytes) return;
  throw new SkillociError("limit-exceeded", `The patch of ${part} is larger than ${LIMITS.patchBytes} bytes`, {
    hint: "Move the large files out of it, or publish your own version of the bundle.",
  });
}
