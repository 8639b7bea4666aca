import { resolve } from "node:path";
import type { BundleIndex } from "../bundle/model.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { FetchedManifest, Target } from "../oci/target.ts";
import { type AttachedPackages, type Attachment, describeAttachments } from "../pins/carry/attachment.ts";
import { type Platform, parsePlatforms, platformName } from "../pins/platform.ts";
import type { Session } from "../session.ts";

export interface PackagesOptions {
  /** Also attach the pinned servers' packages and images. */
  readonly withPackages?: boolean;
  /** Each as `OS/ARCH`. Default: this machine's. */
  readonly platforms?: readonly string[];
}

export interface PackagesResult {
  /** For each platform that has attached packages. */
  readonly packages?: readonly AttachedPackages[];
  /** With `withPackages`: what the other side has to provide, one line for each thing. */
  readonly notCarried?: readonly string[];
}

interface Addition extends RegistryOptions {
  readonly bundle: BundleIndex;
  readonly manifest: FetchedManifest;
  readonly destination: Target;
  readonly platforms: readonly Platform[];
  /** What the destination has been given already. */
  readonly kept: readonly Attachment[];
}

/** Undefined when no packages are asked for. */
export function wantedPlatforms(
  { withPackages, platforms }: PackagesOptions,
  context: Context,
): Platform[] | undefined {
  if (withPackages) return parsePlatforms(platforms, context);
  if (!platforms?.length) return undefined;
  throw new SkillociError("invalid-input", "--platform chooses packages, and none are asked for", {
    hint: "Add --with-packages.",
  });
}

/** Fetches nothing for a platform that is there, so that it also works where no package registry can be reached. */
export async function addPackages(session: Session, addition: Addition): Promise<PackagesResult & { added: string[] }> {
  const { context } = session;
  const { bundle, manifest, destination, kept, caFile } = addition;
  const { carryPackages } = await import("../pins/carry/carry.ts");
  const { attachments, notCarried } = await carryPackages({
    ...{ bundle, manifest, destination, context },
    platforms: addition.platforms.filter((wanted) => !kept.some(({ platform }) => platform === platformName(wanted))),
    caFile: caFile && resolve(context.cwd, caFile),
    open: (repository) => session.target(repository),
  });
  const packages = describeAttachments([...kept, ...attachments]);
  return { packages, notCarried, added: attachments.map(({ digest }) => digest) };
}
