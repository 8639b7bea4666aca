import { posix } from "node:path";
import { ACCESS_KINDS, type Access, type AccessKind, coversHost, describeAccess, looksSecret } from "../access.ts";
import type { BundleIndex } from "../model.ts";
import { namedHooks } from "../parts.ts";
import { type Capability, capability, type Limit, titleOfPart } from "./model.ts";
import type { Scan } from "./scanned.ts";

/** Each hook and server that the launcher starts, with what it declares. */
export function launchedParts({
  components,
}: Pick<BundleIndex, "components">): [part: string, access: Access | undefined][] {
  return [
    ...namedHooks(components.hooks).flatMap(({ name, native, access }) => (native ? [] : [[`hook:${name}`, access]])),
    ...Object.entries(components.mcpServers).flatMap(([name, server]) =>
      server.type === "stdio" ? [[`server:${name}`, server.access]] : [],
    ),
  ] as [string, Access | undefined][];
}

/** What each part declares or, where it declares nothing, the secrets that its code names. */
export function accessOf(bundle: BundleIndex, scan: Scan): Capability[] {
  const named = new Map(scan.secrets);
  return launchedParts(bundle).flatMap(([part, access]): Capability[] => {
    if (access) return [{ ...capability("access", titleOfPart(part), describeAccess(access), { part }), access }];
    // A server is named as in the line for a secret of its config, so that one secret is not listed twice.
    const title = titleOfPart(part).replace(/^server /, "");
    return (named.get(part) ?? []).map((variable) => capability("secret", variable, `given to ${title}`, { part }));
  });
}

export function limitsOfAccess(bundle: BundleIndex): Limit[] {
  const dropped = "no longer declares its access, so it may reach most files and any host";
  return launchedParts(bundle).flatMap(([part, access]) => (access ? [{ part, id: "access", dropped }] : []));
}

/** Whether `next` gives nothing new. Without `old`, the part declared nothing, and so had the project and the network. */
export function isNoWider(next: Access, old: Access | undefined): boolean {
  const earlier = { ...old, read: [...(old?.read ?? []), ...(old?.write ?? [])] };
  const isHad = (kind: AccessKind, entry: string): boolean => {
    if (!old) return kind === "hosts" || (kind === "env" ? !looksSecret(entry) : isPlainlyBelow(".", entry));
    const covers = { hosts: coversHost, env: Object.is, read: isPlainlyBelow, write: isPlainlyBelow }[kind];
    return (earlier[kind] ?? []).some((one) => one === entry || covers(one, entry));
  };
  return ACCESS_KINDS.every((kind) => (next[kind] ?? []).every((entry) => isHad(kind, entry)));
}

/** Access to a folder does not cover a protected place inside it, so only ordinary folders of the project count as below. */
function isPlainlyBelow(folder: string, path: string): boolean {
  if (/^[~/]/.test(path) || /^[~/]/.test(folder)) return false;
  return !/(^|\/)(\.|bin(\/|$))|\.jsonc?$/.test(posix.relative(`/${folder}`, `/${path}`));
}
