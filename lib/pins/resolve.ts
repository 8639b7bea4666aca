import canonicalize from "canonicalize";
import type { Setting } from "../bundle/model.ts";
import { packagesOf } from "../bundle/pins/exact.ts";
import { isBundled, type PinnedServer, requestDigest, runsScripts, serverDigest } from "../bundle/pins/match.ts";
import type { CodeRequest } from "../bundle/pins/request.ts";
import { type CodePin, type Pins, pinsSchema, type ServerPin, type SurfaceLock } from "../bundle/pins.ts";
import { diffSurfaces } from "../bundle/surface/diff.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { STAND_IN, serverValues } from "../settings/given.ts";
import { linkKey } from "../store/key.ts";
import { realPathOf } from "../support/files.ts";
import { findProgram } from "../support/programs.ts";
import { validate } from "../support/validate.ts";
import { installServer } from "./install.ts";
import { resolveNpm } from "./npm.ts";
import { resolvePython } from "./python.ts";
import { inScratchFolder } from "./scratch.ts";
import { serverJob } from "./tool.ts";

/** A server may list more tools for a client that has these, as harnesses do. */
const OFFERED = ["elicitation", "roots", "sampling"];

export interface PinContext {
  /** The bundle's name. */
  readonly bundle: string;
  /** The plugin root. */
  readonly root: string;
  readonly settings?: readonly Setting[];
  readonly update: boolean;
  readonly minPackageAge?: string;
  readonly registry: RegistryOptions;
  readonly context: Context;
}

/**
 * Keeps the pins that still match the declaration. A bundled server is always asked, as its code changes with the
 * source.
 */
export async function pinServer(known: PinnedServer, pinning: PinContext): Promise<ServerPin> {
  const { name, server, request } = known;
  const code = request && (!known.code || pinning.update) ? await resolveCode(known, request, pinning) : known.code;
  const kept = canonicalize(code) === canonicalize(known.code) ? known.surface : undefined;
  const asks = server.surface !== false && (!kept || pinning.update || isBundled(known));
  const asked = asks ? await recordSurface({ ...known, code, offered: OFFERED }, pinning) : undefined;
  const lock = asked ?? kept;
  const offered = asked && (pinning.update || asked.root !== kept?.root) ? OFFERED : known.offered;
  return { name, code, surface: lock && { declaration: serverDigest(server), lock, ...(offered && { offered }) } };
}

/** Why `pin` would change this server's entry. Fetches nothing. */
export async function staleness(known: PinnedServer, pinning: PinContext): Promise<string[]> {
  const { server, request, code, surface, stale } = known;
  if (stale) return ["its declaration has changed"];
  if (request && !code) return [request.problem ?? "not pinned"];
  if (!surface) return server.surface === false || code?.kind === "image" ? [] : ["its tools are not recorded"];
  const now = isBundled(known) && (await recordSurface(known, pinning));
  return now ? diffSurfaces(surface, now) : [];
}

/** What a reviewer should know of the step from one entry to the next. */
export function describeChange(before: ServerPin | undefined, after: ServerPin | undefined): string[] {
  if (canonicalize(before) === canonicalize(after)) return [];
  if (!before || !after) return [after ? "added" : "removed"];
  const [was = [], is = []] = [before, after].map(({ code }) => (code ? packagesOf(code) : []));
  const lines = [
    ...was.filter((name) => !is.includes(name)).map((name) => `- ${name}`),
    ...is.filter((name) => !was.includes(name)).map((name) => `+ ${name}`),
    ...(before.surface && after.surface ? diffSurfaces(before.surface.lock, after.surface.lock) : []),
  ];
  return lines.length > 0 ? lines : ["pinned again"];
}

/** Keys in one order, whichever program produced them, with each server's name first. */
export function normalized(servers: readonly ServerPin[]): Pins {
  const sorted = JSON.parse(canonicalize(servers) ?? "[]") as unknown;
  const origin = { what: "What npm or uv resolved", hint: "Declare the package by name, or by a git or HTTPS URL." };
  return validate(pinsSchema, { pinsVersion: 1, servers: sorted }, origin);
}

export async function resolveCode(
  { name, server }: PinnedServer,
  request: CodeRequest,
  pinning: Pick<PinContext, "bundle" | "registry" | "context" | "minPackageAge">,
): Promise<CodePin> {
  const { context, registry, minPackageAge } = pinning;
  if (request.problem) {
    throw new SkillociError("unpinned", `The MCP server ${name} cannot be pinned: ${request.problem}`, {
      hint: "Name the package or image plainly; a mirror belongs in each user's own npm or uv settings.",
    });
  }
  context.step(`Resolving the MCP server ${name}`);
  const declaration = requestDigest(server, request);
  if (request.kind === "image") {
    const { resolveImage } = await import("./image.ts");
    return { ...(await resolveImage(request.specs[0]?.text ?? "", registry, context)), declaration };
  }
  return inScratchFolder(async (folder) => {
    const job = {
      ...serverJob(pinning.bundle, name),
      folder,
      installScripts: runsScripts(server),
      minPackageAge,
      context,
    };
    const resolved = request.kind === "npm" ? await resolveNpm(request, job) : await resolvePython(request, job);
    const code = { ...resolved, declaration };
    return normalized([{ name, code }]).servers[0]?.code ?? code;
  });
}

async function recordSurface(
  pinned: PinnedServer,
  { bundle, root, settings, context }: PinContext,
): Promise<SurfaceLock | undefined> {
  const { name, server, code } = pinned;
  if (code?.kind === "image" && server.type === "stdio" && !(await findProgram(server.command, context))) {
    context.warn(`${server.command} is not on PATH, so the MCP server ${name} was not asked for its tools`);
    return undefined;
  }
  await installServer(bundle, pinned, context);
  context.step(`Asking the MCP server ${name} for its tools`);
  const { askSurface } = await import("./surface-client.ts");
  // The author's values are those of the linked working tree. Most servers list their tools with any token.
  const owner = { name: bundle, key: linkKey(bundle, realPathOf(root)) };
  const values = await serverValues(owner, { settings, hooks: [], mcpServers: {} }, [name, server], context, STAND_IN);
  return askSurface(owner, pinned, root, context, values);
}
