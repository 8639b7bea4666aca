import { defined, unlessEmpty } from "../support/values.ts";
import type { BundleIndex, ExtraKind } from "./model.ts";

/** What a bundle holds, by name. */
export interface BundleContents {
  readonly skills: readonly string[];
  readonly commands: readonly string[];
  readonly agents: readonly string[];
  /** The event of each hook. */
  readonly hooks: readonly string[];
  readonly mcpServers: readonly string[];
  readonly router?: string;
  /** These five are there only where the bundle has any. */
  readonly workflows?: readonly string[];
  readonly outputStyles?: readonly string[];
  readonly rules?: readonly string[];
  readonly languageServers?: readonly string[];
  /** Their paths. */
  readonly instructions?: readonly string[];
}

export function contentsOf({ components }: BundleIndex): BundleContents {
  const names = (items: readonly { readonly name: string }[]): string[] => items.map(({ name }) => name);
  const extras = (kind: ExtraKind): string[] | undefined =>
    unlessEmpty(names(components.extras?.filter((extra) => extra.kind === kind) ?? []));
  return {
    skills: names(components.skills),
    commands: names(components.commands),
    agents: names(components.agents),
    hooks: components.hooks.map(({ on }) => on),
    mcpServers: Object.keys(components.mcpServers),
    router: components.router,
    ...defined({
      workflows: extras("workflows"),
      outputStyles: extras("outputStyles"),
      rules: extras("rules"),
      languageServers: unlessEmpty(names(components.languageServers ?? [])),
      instructions: unlessEmpty(components.instructions?.map(({ path }) => path) ?? []),
    }),
  };
}
