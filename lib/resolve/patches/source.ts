import { posix } from "node:path";
import { isText, type ReadText } from "../../bundle/patches/edits.ts";
import { findFile } from "../../bundle/paths.ts";
import { SkillociError } from "../../errors.ts";
import type { Session } from "../../session.ts";
import { readStoredBlob } from "../../store/records.ts";
import { plainTextOf } from "../../support/files.ts";
import { type Artifact, readableBundle } from "../artifact.ts";

/** The store keeps each file that a patch changes, so an installed patch needs no request. */
export async function bytesAt(session: Session, artifact: Artifact, path: string): Promise<Buffer | undefined> {
  const file = findFile(artifact.index.files, path);
  return file && (readStoredBlob(session.context, file.sha256) ?? (await readableBundle(artifact, session)).read(path));
}

export function textsIn(session: Session, artifact: Artifact, folder: string): ReadText {
  return async (name) => {
    const path = posix.join(folder, name);
    const bytes = await bytesAt(session, artifact, path);
    if (!bytes || isText(bytes)) return bytes && plainTextOf(bytes);
    throw new SkillociError("conflict", `${path} of ${artifact.index.name} is not text, so no patch can change it`, {
      advice: (command) =>
        `Leave that file as it is. ${command("patch", "--remove PART")} drops a patch that changes it.`,
    });
  };
}
