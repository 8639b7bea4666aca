import type { LockedBundle } from "../../project/lockfile.ts";
import { type AppliedRule, denied } from "../../trust/policy/policy.ts";

/** Nobody signs a patch, so a rule that names signers has to allow unsigned content too. */
export function requirePatchesAllowed(
  rules: readonly AppliedRule[],
  { repository, patches = {} }: Pick<LockedBundle, "repository" | "patches">,
): void {
  const parts = Object.keys(patches);
  const rule = rules.find(({ signers, allowUnsigned }) => signers !== "any" && !allowUnsigned);
  if (!rule || parts.length === 0) return;
  throw denied(
    rule,
    `${repository} may not be patched, because a patch is unsigned`,
    parts.map((part) => `patched: ${part}`),
    "Drop a locked patch with `skilloci patch --remove PART`, or ask whoever keeps the policy for `allowUnsigned`.",
  );
}
