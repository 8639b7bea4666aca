import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { FetchedManifest, Target } from "../../oci/target.ts";
import { isSigned, type Signing } from "../sign.ts";
import { unpackPolicy } from "./artifact.ts";

const DAY_SECONDS = 86_400;

/**
 * The time in seconds, or one more than the tag's serial. By the clock, it still rises after a registry has lost
 * the tag or rolled it back.
 */
export async function nextSerial(
  target: Target,
  previous: FetchedManifest | undefined,
  signing: Signing | undefined,
  context: Context,
): Promise<number> {
  const now = Math.floor(Date.now() / 1000);
  if (!previous) return now;
  const published = await unpackPolicy(target, previous);
  if (!published) {
    throw new SkillociError("conflict", `That tag of ${target.name} holds something that is not a policy`, {
      hint: "Give the policy a repository of its own, or delete that tag.",
    });
  }
  // Whoever can write to the registry must not be able to use up the serials.
  if (published.serial > now + DAY_SECONDS && signing && !(await isSigned(target, previous, signing, context))) {
    context.warn(`The tag holds serial ${published.serial}, which this signer did not sign, so it is not counted`);
    return now;
  }
  return Math.max(now, published.serial + 1);
}

/** Two pushes at once could take one serial, and clients would keep whichever they saw first. */
export async function requireUnmoved(
  target: Target,
  tag: string,
  previous: FetchedManifest | undefined,
): Promise<void> {
  if ((await target.resolve(tag))?.descriptor.digest === previous?.descriptor.digest) return;
  throw new SkillociError("conflict", `Someone else published ${target.name}:${tag} meanwhile`, {
    hint: "Make sure that your file has their change, then run the command again.",
  });
}
