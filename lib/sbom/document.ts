import { sha256 } from "../support/digest.ts";
import { compareText, formatJson } from "../support/json.ts";
import { bundleNodes, type SbomBundle } from "./bundle.ts";
import type { GraphNode, Sbom } from "./model.ts";

export function sbomOfBundle(bundle: SbomBundle): Sbom {
  const { top, below } = bundleNodes(bundle);
  return documentOf(top, below);
}

export function sbomOfLockfile(bundles: readonly SbomBundle[]): Sbom {
  const graphs = bundles.map(bundleNodes);
  const component = { "bom-ref": "lockfile", type: "application", name: "skilloci.lock.json" } as const;
  const dependsOn = graphs.map(({ top }) => top.component["bom-ref"]);
  return documentOf(
    { component, dependsOn },
    graphs.flatMap(({ top, below }) => [top, ...below]),
  );
}

/** ASCII only, so that a terminal, a pipe and a file all get the same bytes. */
export function formatSbom(sbom: Sbom): string {
  return formatJson(sbom).replace(/[^\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Sorted, and with no time or tool version, so that the same bundles give the same bytes. */
function documentOf(top: GraphNode, below: readonly GraphNode[]): Sbom {
  const nodes = merged(below);
  const body = {
    metadata: { component: top.component },
    components: nodes.map(({ component }) => component),
    dependencies: [top, ...nodes].map(({ component, dependsOn }) => ({
      ref: component["bom-ref"],
      dependsOn: [...new Set(dependsOn)].sort(),
    })),
  };
  // A version 8 UUID is one that its maker derives in its own way.
  const uuid = sha256(JSON.stringify(body)).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
  return { bomFormat: "CycloneDX", specVersion: "1.6", serialNumber: `urn:uuid:${uuid}`, version: 1, ...body };
}

/** A package that several servers use is listed once, with every hash that they pin for it. */
function merged(nodes: readonly GraphNode[]): GraphNode[] {
  const byRef = new Map<string, GraphNode>();
  for (const { component, dependsOn } of nodes) {
    const known = byRef.get(component["bom-ref"]);
    const all = [...(known?.component.hashes ?? []), ...(component.hashes ?? [])];
    const hashes = [...new Map(all.map((hash) => [hash.content, hash])).values()];
    byRef.set(component["bom-ref"], {
      component:
        hashes.length > 0
          ? { ...component, hashes: hashes.sort((a, b) => compareText(a.content, b.content)) }
          : component,
      dependsOn: [...(known?.dependsOn ?? []), ...dependsOn],
    });
  }
  return [...byRef].sort(([a], [b]) => compareText(a, b)).map(([, node]) => node);
}
