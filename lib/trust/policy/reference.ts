import { basename } from "node:path";
import { SkillociError } from "../../errors.ts";
import { localPathOf, parseReference } from "../../oci/reference.ts";
import { versionOfTag } from "../../oci/versions.ts";
import { normalRepository } from "./prefix.ts";

export interface PolicyReference {
  readonly repository: string;
  readonly tag: string;
}

/** Only a tag that moves can bring the next revocation. */
export function parsePolicyReference(text: string): PolicyReference {
  const { repository, tag, digest } = parseReference(text);
  if (tag && !digest && !versionOfTag(tag)) return { repository, tag };
  throw new SkillociError("invalid-input", `A policy needs a tag that can move, as in ${repository}:current`, {
    hint: "Give a tag that is no version, range or digest.",
  });
}

/**
 * Signed with the policy, since a signature names no repository or tag.
 * A layout's path differs between machines, so only its last part counts.
 */
export function signedNameOf(text: string): string {
  const { repository, tag } = parsePolicyReference(text);
  const local = localPathOf(repository);
  return `${local ? `${local.scheme}:${basename(local.path)}` : normalRepository(repository)}:${tag}`;
}
