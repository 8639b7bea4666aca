import { listCapabilities } from "../bundle/capabilities/list.ts";
import type { Capabilities } from "../bundle/capabilities/model.ts";
import { type Scan, scanSchema, withFailClosed } from "../bundle/capabilities/scanned.ts";
import type { Bundle, BundleIndex } from "../bundle/model.ts";
import type { Selection } from "../bundle/parts.ts";
import { hasCode } from "../errors.ts";
import type { Session } from "../session.ts";
import { type Records, readRecord, recordPath } from "../store/records.ts";
import { BUILD_ID } from "../support/build.ts";
import { collectIfGrown } from "../support/runtime.ts";
import { type Artifact, readableBundle } from "./artifact.ts";

const scans = new WeakMap<BundleIndex, Promise<Scan>>();
/** By the choice of parts. One pull asks for the gate, the policy and its report. */
const listed = new WeakMap<Scan, Map<string, Capabilities>>();

/** What the chosen parts of an artifact can do, read from its files. An installed one needs no request. */
export async function capabilitiesOf(
  session: Session,
  artifact: Artifact,
  selection?: Selection,
): Promise<Capabilities> {
  const scan = await scanOf(session, artifact);
  const key = JSON.stringify([selection?.skills, selection?.exclude ?? []]);
  const known = listed.get(scan) ?? new Map<string, Capabilities>();
  const capabilities = known.get(key) ?? listCapabilities(artifact.index, scan, selection);
  listed.set(scan, known.set(key, capabilities));
  collectIfGrown();
  return capabilities;
}

/** The config, with each hook required that the signed files say is. */
export async function scannedIndex(session: Session, artifact: Artifact): Promise<BundleIndex> {
  return withFailClosed(artifact.index, await scanOf(session, artifact));
}

/** The same for a working tree, which has no digest to keep the result under. */
export async function capabilitiesOfSource(bundle: Bundle): Promise<Capabilities> {
  return listCapabilities(bundle, await scanFiles(bundle));
}

/** What an install keeps in the store, so that each digest is read once. */
export async function scanRecords(session: Session, artifact: Artifact): Promise<Records> {
  return new Map([[scanPath(session, artifact), Buffer.from(JSON.stringify(await scanOf(session, artifact)))]]);
}

function scanOf(session: Session, artifact: Artifact): Promise<Scan> {
  const read = async (): Promise<Scan> =>
    readRecord(scanPath(session, artifact), scanSchema) ??
    (await scanInstalled(session, artifact)) ??
    scanFiles(await readableBundle(artifact, session));
  const scan = scans.get(artifact.index) ?? read();
  scans.set(artifact.index, scan);
  return scan;
}

/** So that an upgrade of skilloci needs no registry. Undefined where a file that counts is not on this machine. */
async function scanInstalled({ installed, context }: Session, artifact: Artifact): Promise<Scan | undefined> {
  if (installed.length === 0) return undefined;
  try {
    return await scanFiles((await import("./installed-copy.ts")).installedCopy(artifact, installed, context));
  } catch (error) {
    if (hasCode(error, "offline")) return undefined;
    throw error;
  }
}

async function scanFiles(bundle: Bundle): Promise<Scan> {
  return (await import("../bundle/capabilities/scan.ts")).scanBundle(bundle);
}

/** Each build reads for itself, since it may know of more ways to start code. */
function scanPath({ context }: Session, { digest, parseId = digest }: Artifact): string {
  return recordPath(context, "scans", `${parseId} ${BUILD_ID}`);
}
