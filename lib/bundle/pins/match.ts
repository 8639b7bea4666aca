import { join } from "node:path";
import canonicalize from "canonicalize";
import type { Context } from "../../context.ts";
import { digestOf, sha256 } from "../../support/digest.ts";
import type { McpServer } from "../model.ts";
import type { CodePin, NpmPin, Pins, PythonPin, SurfaceLock } from "../pins.ts";
import { type CodeRequest, requestOf } from "./request.ts";

/** A server, with the pins that still match its declaration. */
export interface PinnedServer {
  readonly name: string;
  readonly server: McpServer;
  readonly request?: CodeRequest;
  readonly code?: CodePin;
  readonly surface?: SurfaceLock;
  /** The client's capabilities with which `surface` was recorded. */
  readonly offered?: readonly string[];
  /** Some pin was made for another declaration. */
  readonly stale: boolean;
}

export function matchPins(name: string, server: McpServer, pins: Pins): PinnedServer {
  const pin = pins.servers.find((candidate) => candidate.name === name);
  const request = requestOf(server);
  const code = request && pin?.code?.declaration === requestDigest(server, request) ? pin.code : undefined;
  const recorded = server.surface !== false && pin?.surface?.declaration === serverDigest(server);
  const surface = recorded ? pin?.surface?.lock : undefined;
  const stale = pin?.code !== code || pin?.surface?.lock !== surface;
  return { name, server, request, code, surface, offered: surface && pin?.surface?.offered, stale };
}

export function matchAll(servers: Readonly<Record<string, McpServer>>, pins: Pins): PinnedServer[] {
  return Object.entries(servers).map(([name, server]) => matchPins(name, server, pins));
}

/** Leaves out arguments and variables, so that changing those does not move any version. */
export function requestDigest(server: McpServer, { kind, specs, python }: CodeRequest): string {
  return digestOf(JSON.stringify([kind, specs.map((spec) => spec.text), python ?? null, runsScripts(server)]));
}

export function serverDigest(server: McpServer): string {
  const parts =
    server.type === "stdio"
      ? [server.command, server.args, server.env, server.cwd ?? null, runsScripts(server)]
      : [server.url, server.headers];
  return digestOf(canonicalize([server.type, ...parts]) ?? "");
}

export function runsScripts(server: McpServer): boolean {
  return server.type === "stdio" && server.installScripts === true;
}

/** Whether the code is in the bundle's own files. */
export function isBundled({ server, request }: PinnedServer): boolean {
  if (server.type !== "stdio" || request) return false;
  const words = [server.command, ...server.args, server.cwd ?? ""];
  return [server.command, server.cwd].some((path) => path?.startsWith("./")) || words.some(namesPluginRoot);
}

function namesPluginRoot(text: string): boolean {
  return /\$\{PLUGIN_ROOT[}:]/.test(text);
}

export function serversFolder(context: Context): string {
  return join(context.dirs.store, "servers");
}

/** A pin holds a whole lockfile, and a server's start asks for its folder several times. */
const installIds = new WeakMap<NpmPin | PythonPin, string>();

export function installFolder(pin: NpmPin | PythonPin, context: Context): string {
  const id = installIds.get(pin) ?? sha256(canonicalize(pin) ?? "").slice(0, 32);
  installIds.set(pin, id);
  return join(serversFolder(context), `${id}-${context.platform}-${process.arch}`);
}

/** The packages, beside the list of their files. */
export function treeOf(folder: string): string {
  return join(folder, "tree");
}
