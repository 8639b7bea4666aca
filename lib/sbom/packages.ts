import { PackageURL } from "packageurl-js";
import { isGit, nameAt } from "../bundle/pins/exact.ts";
import type { PinnedServer } from "../bundle/pins/match.ts";
import type { NpmPackage, NpmPin, PythonPackage } from "../bundle/pins.ts";
import { parseReference } from "../oci/reference.ts";
import { parseGitSource } from "../pins/git-source.ts";
import { hashOfIntegrity, type PinnedHash, parseHash } from "../pins/hashes.ts";
import { withRegistry } from "../pins/image.ts";
import { publicUrl } from "../support/public-url.ts";
import { isRecord } from "../support/values.ts";
import { type GraphNode, hashesOf, type SbomComponent } from "./model.ts";

/** A server's pinned code. `direct` is what the server itself depends on. */
export function packageNodes({ code, request }: PinnedServer): { nodes: GraphNode[]; direct: string[] } {
  if (code?.kind === "npm") return npmNodes(code);
  // A Python pin is a flat list, which does not say who needs what.
  const components =
    code?.kind === "python"
      ? code.packages.map(pythonComponent)
      : code
        ? [imageComponent(request?.specs[0]?.text ?? "", code.digest)]
        : [];
  return {
    nodes: components.map((component) => ({ component, dependsOn: [] })),
    direct: components.map((component) => component["bom-ref"]),
  };
}

export function ociPurl(name: string, digest: string, qualifiers?: Record<string, string>): string {
  return new PackageURL("oci", undefined, name.toLowerCase(), digest, qualifiers).toString();
}

export function gitPurl(name: string, url: string, commit: string, digest: string): string {
  const address = publicUrl(url);
  const qualifiers = { checksum: digest, ...(address && { vcs_url: `git+${address}@${commit}` }) };
  return new PackageURL("generic", undefined, name, commit, qualifiers).toString();
}

export function npmNodes({ roots, packages }: NpmPin): { nodes: GraphNode[]; direct: string[] } {
  const components = new Map(Object.entries(packages).map(([folder, entry]) => [folder, npmComponent(folder, entry)]));
  // As Node finds a module: in the nearest node_modules that has it.
  const find = (from: string, name: string): string[] => {
    const found = components.get(`${from && `${from}/`}node_modules/${name}`);
    if (found || !from) return found ? [found["bom-ref"]] : [];
    return find(from.slice(0, Math.max(from.lastIndexOf("/node_modules/"), 0)), name);
  };
  const nodes = [...components].map(([folder, component]) => {
    const lists = Object.entries(packages[folder] ?? {}).filter(([field]) =>
      /^(d|optionalD|peerD)ependencies$/.test(field),
    );
    const names = lists.flatMap(([, list]) => (isRecord(list) ? Object.keys(list) : []));
    return { component, dependsOn: names.flatMap((name) => find(folder, name)) };
  });
  return { nodes, direct: roots.flatMap((name) => find("", name)) };
}

function npmComponent(folder: string, entry: NpmPackage): SbomComponent {
  const hash = hashOfIntegrity(entry.integrity);
  return library("npm", nameAt(folder, entry), entry.version, entry.resolved, hash ? [hash] : []);
}

/** It has a hash for each of its wheels and source archives. */
function pythonComponent({ name, version, url, hashes }: PythonPackage): SbomComponent {
  return library("pypi", name, version, url, hashes.map(parseHash));
}

function library(
  type: "npm" | "pypi",
  name: string,
  version: string | undefined,
  source: string | undefined,
  hashes: readonly PinnedHash[],
): SbomComponent {
  const git = source && isGit(source) ? parseGitSource(source) : undefined;
  const address = source && publicUrl(git?.url ?? source);
  const qualifiers: Record<string, string> = {};
  if (address) qualifiers[git ? "vcs_url" : "download_url"] = git ? `git+${address}@${git.commit}` : address;
  const [, scope, bare = name] = /^(@[^/]+)\/(.+)$/.exec(name) ?? [];
  const purl = new PackageURL(type, scope, bare, version, qualifiers).toString();
  const fixedBy = git ? [{ algorithm: "sha1", hex: git.commit }] : hashes;
  return { "bom-ref": purl, type: "library", name, version, purl, hashes: hashesOf(fixedBy) };
}

function imageComponent(image: string, digest: string): SbomComponent {
  const { repository, tag } = parseReference(withRegistry(image));
  const purl = ociPurl(repository.replace(/^.*\//, ""), digest, { repository_url: repository });
  const hashes = hashesOf([parseHash(digest)]);
  return { "bom-ref": purl, type: "container", name: repository, version: tag ?? digest, purl, hashes };
}
