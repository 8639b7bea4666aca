import { readFileSync, statSync } from "node:fs";
import { hasCode, SkillociError } from "../errors.ts";

const MIB = 1024 * 1024;

/** A key, trusted root or policy. `what` stands in for the path, which may be a secret given by mistake. */
export function readTrustFile(
  path: string,
  what: string,
  hint = "Check the path, then run the command again.",
  maxBytes = MIB,
): Buffer {
  try {
    if (statSync(path).size <= maxBytes) return readFileSync(path);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ENAMETOOLONG", "EISDIR")) {
      throw new SkillociError("invalid-input", `${what} is not a file that exists`, { hint });
    }
    throw error;
  }
  throw new SkillociError("limit-exceeded", `${what} is larger than ${maxBytes / MIB} MiB`, { hint });
}
