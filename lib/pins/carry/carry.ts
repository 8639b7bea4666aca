import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { BundleIndex } from "../../bundle/model.ts";
import { isGit, nameAt } from "../../bundle/pins/exact.ts";
import { isBundled, matchAll, type PinnedServer, runsScripts } from "../../bundle/pins/match.ts";
import type { FetchedManifest, Target } from "../../oci/target.ts";
import { dependencyJob } from "../dependencies.ts";
import { type Platform, platformName } from "../platform.ts";
import { inScratchFolder } from "../scratch.ts";
import { serverJob } from "../tool.ts";
import { type Attachment, attachFiles, type PackageFile } from "./attachment.ts";
import type { DownloadJob } from "./gathering.ts";
import { gatherImage } from "./image.ts";
import { gatherNpm } from "./npm.ts";
import { gatherPython } from "./python.ts";

export interface CarryInput extends Pick<DownloadJob, "context" | "open" | "caFile"> {
  readonly bundle: BundleIndex;
  readonly manifest: FetchedManifest;
  readonly destination: Target;
  readonly platforms: readonly Platform[];
}

export interface Carried {
  readonly attachments: readonly Attachment[];
  /** One line for each thing that the other side has to provide. */
  readonly notCarried: readonly string[];
}

/** Fetches each pinned server's packages once, checks them against the pins, and attaches them for each platform. */
export function carryPackages({ bundle, manifest, destination, platforms, ...tools }: CarryInput): Promise<Carried> {
  const servers = matchAll(bundle.components.mcpServers, bundle.pins);
  const notCarried = new Set([
    ...servers.flatMap((server) => outsideThePins(server).map((what) => `server:${server.name}: ${what}`)),
    ...bundle.files.flatMap(({ path }) => (path.endsWith(".py.lock") ? [`${path}: the script's Python packages`] : [])),
  ]);
  return inScratchFolder(async (scratch) => {
    const fetched = new Map<string, PackageFile>();
    const attachments: Attachment[] = [];
    for (const platform of platforms) {
      const files: PackageFile[] = [];
      for (const pinned of servers.filter(({ code }) => code)) {
        const { subject, owner } = serverJob(bundle.name, pinned.name);
        tools.context.step(`Fetching the packages of ${subject} for ${platformName(platform)}`);
        const folder = mkdtempSync(join(scratch, "server-"));
        const leaveOut = (what: string): unknown => notCarried.add(`server:${pinned.name}: ${what}`);
        const job = { ...tools, subject, owner, folder, installScripts: runsScripts(pinned.server), fetched, leaveOut };
        files.push(...(await gather(pinned, platform, job)));
      }
      for (const { folder: above, code } of bundle.pins.dependencies ?? []) {
        const folder = mkdtempSync(join(scratch, "dependencies-"));
        const leaveOut = (what: string): unknown => notCarried.add(what);
        const job = {
          ...tools,
          ...dependencyJob(bundle.name, above),
          folder,
          installScripts: false,
          fetched,
          leaveOut,
        };
        files.push(...(await gatherNpm(code, platform, job)));
      }
      if (files.length > 0) attachments.push(await attachFiles(destination, manifest, platformName(platform), files));
    }
    for (const line of notCarried) tools.context.warn(`Not carried: ${line}`);
    return { attachments, notCarried: [...notCarried] };
  });
}

async function gather({ code, request }: PinnedServer, platform: Platform, job: DownloadJob): Promise<PackageFile[]> {
  if (code?.kind === "npm") return gatherNpm(code, platform, job);
  if (code?.kind === "python") return gatherPython(code, platform, job);
  return code ? gatherImage(code, request?.specs[0]?.text ?? "", platform, job) : [];
}

function outsideThePins(pinned: PinnedServer): string[] {
  const { server, request, code } = pinned;
  if (server.type !== "stdio") return ["the remote service that it calls"];
  if (!code && request) return ["its code, which is not pinned"];
  if (!code) return isBundled(pinned) ? [] : [`the program ${server.command}`];
  if (code.kind === "python")
    return code.packages.filter(({ url }) => isGit(url)).map(({ name }) => `what the build of ${name} requires`);
  if (code.kind === "image" || !runsScripts(server)) return [];
  return Object.entries(code.packages).flatMap(([folder, entry]) => {
    if (isGit(entry.resolved)) return [`what the build of ${nameAt(folder, entry)} requires`];
    return "hasInstallScript" in entry ? [`what the install script of ${nameAt(folder, entry)} downloads`] : [];
  });
}
