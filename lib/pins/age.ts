// A malicious release is mostly withdrawn within hours, so `pin` leaves the newest packages alone.
import { SkillociError } from "../errors.ts";
import { millisecondsOf } from "../support/duration.ts";
import type { ToolJob } from "./tool.ts";

const DEFAULT_AGE = "1d";

/** The last moment at which a package may have been published, in ISO 8601. Undefined where any will do. */
export function cutoffOf({ minPackageAge = DEFAULT_AGE }: ToolJob): string | undefined {
  const age = millisecondsOf(minPackageAge);
  return age > 0 ? new Date(Math.max(Date.now() - age, 0)).toISOString().replace(/\.\d+/, "") : undefined;
}

export function tooNew({ subject, minPackageAge = DEFAULT_AGE }: ToolJob, cause: SkillociError): SkillociError {
  return new SkillociError("unpinned", `A package of ${subject} has no fitting version that is ${minPackageAge} old`, {
    details: cause.details,
    hint: "Wait, name that package's exact version in the server's arguments, or set `minPackageAge: 0` in skilloci.yaml.",
    cause,
  });
}
