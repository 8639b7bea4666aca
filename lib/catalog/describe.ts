import { contentOf } from "../bundle/content.ts";
import { readDescriptions, shortDescription } from "../bundle/descriptions.ts";
import { namedHooks, partsOf } from "../bundle/parts.ts";
import { type Artifact, readableBundle } from "../resolve/artifact.ts";
import { capabilitiesOf } from "../resolve/capabilities.ts";
import type { Session } from "../session.ts";
import type { Release } from "./release.ts";

type Contents = Omit<Release, "repository" | "tag" | "digest" | "signer" | "verifiedAgainst">;

export async function describeBundle(session: Session, artifact: Artifact): Promise<Contents> {
  const { index } = artifact;
  const { name, version, description, license, keywords, origins = {}, components } = index;
  const descriptions = new Map([
    ...Object.entries(
      await readDescriptions(index, async (visit) => contentOf(await readableBundle(artifact, session))(visit)),
    ),
    ...namedHooks(components.hooks).map(({ name, on }) => [`hook:${name}`, `Runs on ${on}`] as const),
  ]);
  return {
    ...{ name, version, description: shortDescription(description), license, keywords },
    origins: Object.values(origins),
    parts: partsOf(index).map(({ id, kind, name }) => {
      return { kind, name, description: shortDescription(descriptions.get(id)) };
    }),
    // A server's packages run to hundreds, and `sbom` lists them.
    capabilities: (await capabilitiesOf(session, artifact)).list
      .filter(({ kind }) => kind !== "package")
      .map(({ kind, name, detail }) => ({ kind, name, detail })),
  };
}
