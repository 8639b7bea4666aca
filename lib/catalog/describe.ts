import { capabilitiesOf } from "../bundle/capabilities.ts";
import { readDescriptions, shortDescription } from "../bundle/descriptions.ts";
import { namedHooks, partsOf } from "../bundle/parts.ts";
import type { Artifact } from "../resolve/artifact.ts";
import type { Release } from "./release.ts";

type Contents = Omit<Release, "repository" | "tag" | "digest" | "signer" | "verifiedAgainst">;

export async function describeBundle({ index, content }: Artifact): Promise<Contents> {
  const { name, version, description, license, keywords, origins = {}, components } = index;
  const descriptions = new Map([
    ...Object.entries(await readDescriptions(index, content)),
    ...namedHooks(components.hooks).map(({ name, on }) => [`hook:${name}`, `Runs on ${on}`] as const),
  ]);
  return {
    ...{ name, version, description: shortDescription(description), license, keywords },
    origins: Object.values(origins),
    parts: partsOf(index).map(({ id, kind, name }) => {
      return { kind, name, description: shortDescription(descriptions.get(id)) };
    }),
    // A server's packages run to hundreds, and `sbom` lists them.
    capabilities: capabilitiesOf(index, [])
      .filter(({ kind }) => kind !== "signer" && kind !== "package")
      .map(({ kind, name, detail }) => ({ kind, name, detail })),
  };
}
