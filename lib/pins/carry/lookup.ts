import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import type { Target } from "../../oci/target.ts";
import { currentPlatform, platformName } from "../platform.ts";
import { filesFor, findAttachments } from "./attachment.ts";
import type { AttachedFiles } from "./unpack.ts";

/** Where a bundle's attached packages would be. */
export interface PackageSource {
  /** Of the bundle's manifest. */
  readonly digest: string;
  target(): Promise<Target>;
}

/** What a look at the bundle's referrers found. With no field, nothing is attached. */
export interface AttachmentLookup {
  readonly files?: AttachedFiles;
  /** Some are attached, but for other platforms. */
  readonly problem?: SkillociError;
  readonly unreachable?: true;
}

export async function lookUp(source: PackageSource, context: Context): Promise<AttachmentLookup> {
  const attachments = await findAttachments(await source.target(), source.digest).catch(asOutage);
  // The bundle may have come from the store, and then a pull needs only the package registries.
  if (attachments instanceof SkillociError) return { unreachable: true };
  if (attachments.length === 0) return {};
  const here = platformName(currentPlatform(context));
  const platforms = [...new Set(attachments.map(({ platform }) => platform))].sort();
  if (platforms.includes(here)) return { files: filesFor(attachments, here) };
  const message = `The bundle's packages are attached for ${platforms.join(", ")}, but not for ${here}`;
  const hint = `Where the packages can be fetched, run \`skilloci copy --with-packages --platform ${here}\`, and bring that copy here.`;
  return { problem: new SkillociError("registry-not-found", message, { hint }) };
}

/** Returns an error that says a download was unavailable. Rethrows any other, such as a wrong hash. */
export function asOutage(error: unknown): SkillociError {
  if (error instanceof SkillociError && error.exitCode === 6) return error;
  throw error;
}
