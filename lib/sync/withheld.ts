// A bundle goes to a harness with all its required guards, or not at all.
import type { BundleIndex, Hook } from "../bundle/model.ts";
import { namedHooks } from "../bundle/parts.ts";
import { lossOf, obstacleTo } from "../harness/adapter/hook-plans.ts";
import type { HookDialect } from "../harness/hook-dialect.ts";
import type { Profile, Scope } from "../harness/profile.ts";
import { componentsOf, type HarnessReport } from "../harness/report.ts";
import { isWritten, supportOf } from "../harness/tiers.ts";
import { listedNames, matcherOf, TOOLS_OF_KIND } from "../launch/hook/matcher.ts";
import { isGuard } from "../launch/hook/protocol.ts";

export interface Withheld {
  readonly profile: Profile;
  /** The guards that it cannot run, as `hook:NAME`. */
  readonly guards: readonly string[];
  /** Why it cannot run the first. */
  readonly why: string;
}

/** The harnesses that cannot run some guard of the bundle. */
export function withheldFrom(bundle: BundleIndex, profiles: readonly Profile[], scope: Scope): Withheld[] {
  const guards = namedHooks(bundle.components.hooks).filter(isGuard);
  return profiles.flatMap((profile) => {
    const dialect = isWritten(supportOf(profile, "hooks", scope)) ? profile.hooks : undefined;
    const blocked = guards.flatMap((guard) => {
      const why = dialect
        ? (obstacleTo(guard, dialect) ?? blindnessOf(guard, dialect))
        : "skilloci writes no hooks for it";
      return why ? [{ part: `hook:${guard.name}`, why }] : [];
    });
    return blocked[0] ? [{ profile, guards: blocked.map(({ part }) => part), why: blocked[0].why }] : [];
  });
}

/** Why the harness would do what the guard's matcher names, and never ask it. */
function blindnessOf(guard: Hook, dialect: HookDialect): string | undefined {
  const { tools = {}, mcpTools } = dialect.protocol;
  if (guard.on !== "before-tool" || !lossOf(guard, dialect)) return undefined;
  const matcher = matcherOf(guard);
  if (matcher?.includes("mcp__") && !mcpTools) return "the harness shows hooks no MCP tool";
  const usual = Object.values(TOOLS_OF_KIND).flat();
  const isUnseen = listedNames(matcher)?.every((name) => usual.includes(name) && !tools[name]);
  return isUnseen ? "the harness shows hooks no tool of that kind" : undefined;
}

export function describeWithheld(name: string, { profile, guards, why }: Withheld): string {
  const excludes = guards.map((guard) => `--exclude ${guard}`).join(" ");
  return (
    `${name} is not installed for ${profile.title}, which cannot run its required ${guards.join(", ")}: ${why}. ` +
    `Drop the harness with \`skilloci remove --harness ${profile.id}\`, or pull the bundle again with \`${excludes}\`, which leaves every harness unguarded`
  );
}

export function withheldReport(bundle: BundleIndex, { profile, guards }: Withheld): HarnessReport {
  const note = `not installed, since it cannot run the required ${guards.join(", ")}`;
  const components = [...componentsOf(bundle, profile).keys()].map((component) => ({
    component,
    tier: "unsupported" as const,
    note,
  }));
  return { harness: profile.id, components, approvals: [], warnings: [] };
}
