import { SkillociError } from "../../errors.ts";
import type { BundleIndex, McpServer } from "../model.ts";
import { exactArgs, exactSpecs, namesGit, packagesOf } from "./exact.ts";
import { isBundled, matchAll, matchPins, type PinnedServer, runsScripts } from "./match.ts";
import type { CodeRequest } from "./request.ts";

type Pinnable = Pick<BundleIndex, "components" | "pins">;

export interface ServerStatus {
  readonly name: string;
  readonly kind: "npm" | "python" | "image" | "git" | "bundled" | "remote" | "path";
  /** Whether a hash under the signature fixes its code. */
  readonly pinned: boolean;
  readonly pinnable: boolean;
  /** For people: what runs, and how firmly. */
  readonly label: string;
  /** The whole tree as `name@version` or `name@url#commit`, or the image's digest. */
  readonly packages: string[];
  /** Absent when the tool surface was not recorded. */
  readonly tools?: string[];
}

export function describeServers({ components, pins }: Pinnable): ServerStatus[] {
  return matchAll(components.mcpServers, pins).map((match) => ({
    name: match.name,
    ...(match.request ? describeFetched(match, match.request) : describeUnfetched(match)),
    packages: match.code ? packagesOf(match.code) : [],
    ...(match.surface && { tools: match.surface.tools.entries.map((entry) => entry.name ?? "") }),
  }));
}

export function requirePinned({ components, pins }: Pinnable): void {
  const details = matchAll(components.mcpServers, pins).flatMap(({ name, request, code, stale }) => {
    if (request?.problem) return [`${name}: ${request.problem}`];
    if (stale) return [`${name}: its declaration has changed since it was pinned`];
    return request && !code && !namesDigest(request) ? [`${name}: ${specsOf(request)} is not pinned`] : [];
  });
  if (details.length === 0) return;
  throw new SkillociError("unpinned", "A signature would not fix what these MCP servers run", {
    details,
    hint: "Run `skilloci pin` and commit skilloci.pins.json, or pass --allow-unpinned.",
  });
}

/** For native plugins, which run without the launcher: the runner fetches the pinned version itself. */
export function portableServer(name: string, { components, pins }: Pinnable): McpServer {
  const server = components.mcpServers[name];
  if (!server) throw new SkillociError("invalid-input", `The bundle has no MCP server "${name}"`);
  const { request, code } = matchPins(name, server, pins);
  return server.type === "stdio" && request && code
    ? { ...server, args: exactArgs(server.args, request, code) }
    : server;
}

type Description = Pick<ServerStatus, "kind" | "pinned" | "pinnable" | "label">;

function describeFetched({ server, code }: PinnedServer, request: CodeRequest): Description {
  const kind = request.kind !== "image" && namesGit(request.specs[0]?.text ?? "") ? "git" : request.kind;
  if (!code) {
    const pinned = namesDigest(request);
    const why = request.problem ? ` (${request.problem})` : "";
    const label = `${specsOf(request) || `${kind} code`}, ${pinned ? "pinned by digest" : `not pinned${why}`}`;
    return { kind, pinned, pinnable: true, label };
  }
  const size = packagesOf(code).length;
  const notes = [
    ...exactSpecs(request, code),
    kind === "image" ? "pinned by digest" : `${size} ${size === 1 ? "package" : "packages"} pinned`,
    ...(kind === "git" ? ["built from source"] : []),
    ...(runsScripts(server) ? ["runs install scripts"] : []),
  ];
  return { kind, pinned: true, pinnable: true, label: notes.join(", ") };
}

function describeUnfetched(match: PinnedServer): Description {
  const { server } = match;
  const loose = { pinned: false, pinnable: false };
  if (server.type !== "stdio")
    return { kind: "remote", ...loose, label: `${server.url}, remote: cannot be pinned by hash` };
  const line = [server.command, ...server.args].join(" ");
  if (!isBundled(match))
    return { kind: "path", ...loose, label: `${line}, a program on PATH: cannot be pinned by hash` };
  const label = `${line}, bundled: its files are signed, but its runtime cannot be pinned by hash`;
  return { kind: "bundled", pinned: true, pinnable: true, label };
}

function namesDigest({ kind, specs }: CodeRequest): boolean {
  return kind === "image" && /@sha256:[a-f0-9]{64}$/.test(specs[0]?.text ?? "");
}

function specsOf(request: CodeRequest): string {
  return request.specs.map((spec) => spec.text).join(", ");
}
