import type { BundleIndex, Components, Grants } from "../../bundle/model.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { type AppliedRule, applyPolicy, denied, type Policy } from "../../trust/policy/policy.ts";
import { LINK_SCHEME } from "../../trust/policy/prefix.ts";
import { requireUnrevoked } from "../../trust/policy/revocation.ts";
import type { Denial } from "../../trust/policy/schema.ts";

type Holdings = Pick<BundleIndex, "components" | "pins" | "origins">;

const NOUNS = { hooks: "hooks", servers: "servers", unpinned: "servers that are not pinned" } as const;

/** Applies `deny` to the bundle as it was published, whatever a lockfile leaves out. */
export async function requireNothingDenied(
  rules: readonly AppliedRule[],
  name: string,
  bundle: Holdings,
): Promise<void> {
  for (const rule of rules) {
    for (const kind of rule.deny?.filter((one) => one !== "git") ?? []) {
      const found = await holdingsOf(kind, bundle);
      const hint = "Ask the publisher for a bundle without them, or ask whoever keeps the policy.";
      if (found.length > 0) throw denied(rule, `${name} has ${NOUNS[kind]}, and the policy denies those`, found, hint);
    }
  }
}

/** To a policy, a link is an unsigned bundle from `link:FOLDER`. */
export async function requireLinkAllowed(policy: Policy | undefined, root: string, bundle: Holdings): Promise<void> {
  const repository = LINK_SCHEME + root.replaceAll("\\", "/");
  requireUnrevoked(policy, repository, { origins: bundle.origins });
  await requireNothingDenied(rulesForLink(policy, repository), repository, bundle);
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

async function holdingsOf(kind: Exclude<Denial, "git">, bundle: Holdings): Promise<string[]> {
  const { hooks, mcpServers, languageServers = [] } = bundle.components;
  if (kind === "hooks") return [...hooks.map(({ on }) => `a ${on} hook`), ...inFrontmatter("hooks", bundle.components)];
  // A server in frontmatter is started by the harness, and nothing pins it.
  const embedded = inFrontmatter("mcpServers", bundle.components);
  if (kind === "servers") {
    const languages = languageServers.map(({ name }) => `language server ${name}`);
    return [...Object.keys(mcpServers).map((name) => `server ${name}`), ...languages, ...embedded];
  }
  const { describeServers } = await import("../../bundle/pins/status.ts");
  const loose = describeServers(bundle).filter(({ pinnable, pinned }) => pinnable && !pinned);
  return [...loose.map(({ name, label }) => `server ${name}: ${label}`), ...embedded];
}

function inFrontmatter(field: "hooks" | "mcpServers", { skills, commands, agents }: Components): string[] {
  const declares = ({ runs = [] }: Grants): boolean => runs.some((json) => json.startsWith(`{"${field}":`));
  return [...skills, ...commands, ...agents]
    .filter(declares)
    .map(({ name }) => `${field} in the frontmatter of ${name}`);
}
