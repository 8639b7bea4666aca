import type { Capabilities, Capability } from "../../bundle/capabilities/model.ts";
import { lineOf, reviewRows } from "../../bundle/capabilities/review.ts";
import type { BundleIndex } from "../../bundle/model.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { type AppliedRule, applyPolicy, denied, type Policy } from "../../trust/policy/policy.ts";
import { LINK_SCHEME } from "../../trust/policy/prefix.ts";
import { requireUnrevoked } from "../../trust/policy/revocation.ts";
import type { DeniedKind } from "../../trust/policy/schema.ts";
import { requireConfinable } from "./confinement.ts";

type ReadCapabilities = () => Promise<Pick<Capabilities, "list">>;

/** Code that a harness starts by itself counts as a hook. A hand-written harness file could be either. */
const DENIED: Readonly<Record<Exclude<DeniedKind, "git">, { noun: string; has(found: Capability): boolean }>> = {
  hooks: { noun: "hooks", has: ({ kind }) => ["hook", "inline-code", "workflow", "adapter-file"].includes(kind) },
  servers: { noun: "servers", has: ({ kind }) => kind === "server" || kind === "adapter-file" },
  unpinned: { noun: "servers that are not pinned", has: ({ unpinned }) => unpinned === true },
};

/** Applies `deny` to the bundle as it was published, whatever a lockfile leaves out. */
export async function requireNothingDenied(
  rules: readonly AppliedRule[],
  name: string,
  read: ReadCapabilities,
): Promise<void> {
  let list: readonly Capability[] | undefined;
  for (const rule of rules) {
    for (const { noun, has } of rule.deny?.flatMap((one) => (one === "git" ? [] : DENIED[one])) ?? []) {
      list ??= (await read()).list;
      const found = list.filter(has);
      if (found.length === 0) continue;
      const isOtherCode = found.every(({ kind }) => kind !== "hook" && kind !== "server");
      const message = `${name} has ${isOtherCode ? "code that counts as " : ""}${noun}, and the policy denies those`;
      const hint = "Ask the publisher for a bundle without them, or ask whoever keeps the policy.";
      throw denied(rule, message, reviewRows(found).map(lineOf), hint);
    }
  }
}

/** To a policy, a link is an unsigned bundle from `link:FOLDER`. */
export async function requireLinkAllowed(
  policy: Policy | undefined,
  root: string,
  { origins, pins, components }: Pick<BundleIndex, "origins" | "pins" | "components">,
  read: ReadCapabilities,
): Promise<void> {
  const repository = LINK_SCHEME + root.replaceAll("\\", "/");
  requireUnrevoked(policy, repository, { origins, pins });
  const rules = rulesForLink(policy, repository);
  await requireNothingDenied(rules, repository, read);
  await requireConfinable(rules, repository, { components }, read);
}

function rulesForLink(policy: Policy | undefined, repository: string): readonly AppliedRule[] {
  try {
    return applyPolicy(policy, { repository, unsigned: true }).rules ?? [];
  } catch (error) {
    if (!(error instanceof SkillociError) || !hasCode(error, "policy-denied")) throw error;
    const hint = `Ask whoever keeps the policy for the rule { prefix: "${LINK_SCHEME}", allowUnsigned: true }.`;
    throw new SkillociError(error.code, error.message, { details: error.details, hint });
  }
}
