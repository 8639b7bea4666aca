import compare from "semver/functions/compare.js";
import { parseReference, type Reference } from "../oci/reference.ts";
import { versionOfTag } from "../oci/versions.ts";
import type { LockedBundle } from "../project/lockfile.ts";
import type { Workspace } from "../project/workspace.ts";
import { DIGEST_PATTERN } from "../support/digest.ts";
import { placeOf } from "./verified.ts";

/** The reference that a lockfile entry follows. */
export function wantedReference(workspace: Workspace, { repository, wanted }: LockedBundle): Reference {
  const place = placeOf(workspace, repository);
  if (DIGEST_PATTERN.test(wanted)) return { repository: place, digest: wanted };
  return parseReference(`${place}:${wanted}`);
}

export function isOlder(version: string | undefined, than: string | undefined): boolean {
  const [a, b] = [versionOfTag(version ?? ""), versionOfTag(than ?? "")];
  return a !== undefined && b !== undefined && compare(a, b) < 0;
}
