import type { Bundle } from "../bundle/model.ts";
import { draftAdapter } from "./adapter/generate.ts";
import type { Component, Profile } from "./profile.ts";
import { componentsOf } from "./report.ts";
import { isWritten, supportOf } from "./tiers.ts";

/** What one harness will not get of a bundle that is pulled into a project. */
export interface HarnessLosses {
  readonly harness: string;
  /** A sentence for each part that is skipped, or that works in another way than on Claude Code. */
  readonly losses: readonly string[];
}

const PLURALS: Partial<Record<Component, string>> = {
  agents: "subagents",
  mcpServers: "MCP servers",
  outputStyles: "output styles",
  languageServers: "language servers",
};

export function lossesOf(bundle: Bundle, profile: Profile): HarnessLosses {
  const isAbsent = (component: Component): boolean => !isWritten(supportOf(profile, component, "project"));
  const absent = [...componentsOf(bundle, profile)]
    .filter(([component]) => isAbsent(component))
    .map(([component, items]) => `no ${PLURALS[component] ?? component} (${[...items].join(", ")})`);
  const notes = draftAdapter(bundle, profile, "").notes.filter(
    ({ component, scope = "project" }) => scope === "project" && !isAbsent(component),
  );
  return { harness: profile.id, losses: [...new Set([...absent, ...notes.map(({ text }) => text)])] };
}
