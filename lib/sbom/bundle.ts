import type { BundleIndex, Origin } from "../bundle/model.ts";
import { type Part, partsOf } from "../bundle/parts.ts";
import { matchPins } from "../bundle/pins/match.ts";
import { describeServers } from "../bundle/pins/status.ts";
import { type GitRemote, urlOf } from "../git/reference.ts";
import { parseHash } from "../pins/hashes.ts";
import { type GraphNode, hashesOf, licensesOf, propertiesOf, referencesOf } from "./model.ts";
import { gitPurl, npmNodes, ociPurl, packageNodes } from "./packages.ts";

export interface SbomBundle {
  readonly index: BundleIndex;
  /** Of its manifest, or of a git source's content. */
  readonly digest: string;
  /** Only a git source's is used, since it has no other name. */
  readonly locator?: GitRemote & { readonly commit?: string };
}

/** The bundle's own node, and those of its parts, origins and packages. They say nothing of where it is kept. */
export function bundleNodes({ index, digest, locator }: SbomBundle): { top: GraphNode; below: GraphNode[] } {
  const { name, version, description, license, homepage, repository } = index;
  const ref = locator?.commit ? gitPurl(name, urlOf(locator), locator.commit, digest) : ociPurl(name, digest);
  const origins = Object.entries(index.origins ?? {}).map(([folder, origin]) => originNode(ref, folder, origin));
  const parts = partsOf(index).map((part) => partNodes(ref, part, index));
  const component = {
    ...({ "bom-ref": ref, type: "application", name, version, description, purl: ref } as const),
    hashes: hashesOf([parseHash(digest)]),
    licenses: licensesOf(license),
    externalReferences: referencesOf({ website: homepage, vcs: repository }),
  };
  const own = (index.pins.dependencies ?? []).map(({ code }) => npmNodes(code));
  const dependsOn = [...origins, ...parts.map(({ top }) => top)].map((node) => node.component["bom-ref"]);
  return {
    top: { component, dependsOn: [...dependsOn, ...own.flatMap(({ direct }) => direct)] },
    below: [...origins, ...parts.flatMap(({ top, below }) => [top, ...below]), ...own.flatMap(({ nodes }) => nodes)],
  };
}

function originNode(bundle: string, folder: string, origin: Origin): GraphNode {
  const { name, from, version, commit, digest, license } = origin;
  const component = {
    ...({ "bom-ref": `${bundle}#origin:${folder}`, type: "library", name, version } as const),
    hashes: hashesOf(digest ? [parseHash(digest)] : []),
    licenses: licensesOf(license),
    properties: propertiesOf({ from, commit }),
  };
  return { component, dependsOn: [] };
}

function partNodes(bundle: string, part: Part, index: BundleIndex): { top: GraphNode; below: GraphNode[] } {
  const origin = part.origin === undefined ? undefined : index.origins?.[part.origin];
  const server = part.kind === "server" ? index.components.mcpServers[part.name] : undefined;
  const { nodes = [], direct = [] } = server ? packageNodes(matchPins(part.name, server, index.pins)) : {};
  const status = server && describeServers(index).find(({ name }) => name === part.name);
  const component = {
    "bom-ref": `${bundle}#${part.id}`,
    type: server || part.kind === "hook" ? ("application" as const) : ("file" as const),
    name: part.id,
    licenses: licensesOf(origin ? origin.license : index.license),
    externalReferences: referencesOf({ other: server && "url" in server ? server.url : undefined }),
    properties: propertiesOf({ origin: origin?.from, code: status?.kind, pinned: status && String(status.pinned) }),
  };
  const dependsOn = [...(origin ? [`${bundle}#origin:${part.origin}`] : []), ...direct];
  return { top: { component, dependsOn }, below: nodes };
}
