import type { BundleIndex } from "./model.ts";

/** What a bundle holds, by name. */
export interface BundleContents {
  readonly skills: readonly string[];
  readonly commands: readonly string[];
  readonly agents: readonly string[];
  /** The event of each hook. */
  readonly hooks: readonly string[];
  readonly mcpServers: readonly string[];
  readonly router?: string;
}

export function contentsOf({ components }: BundleIndex): BundleContents {
  const names = (items: readonly { readonly name: string }[]): string[] => items.map(({ name }) => name);
  return {
    skills: names(components.skills),
    commands: names(components.commands),
    agents: names(components.agents),
    hooks: components.hooks.map(({ on }) => on),
    mcpServers: Object.keys(components.mcpServers),
    router: components.router,
  };
}
