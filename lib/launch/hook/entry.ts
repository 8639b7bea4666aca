import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { hasCode, SkillociError } from "../../errors.ts";
import { readStoredFile } from "../../store/runtime.ts";
import type { Payload, StoredProtocol } from "./protocol.ts";

/** The config entry that started us. */
export interface Caller {
  readonly protocol: StoredProtocol;
  readonly scope: string;
  /** Started by a neighbouring harness, which has an entry of its own for the same hook. */
  readonly isGuest: boolean;
}

const CLAIM_MILLISECONDS = 60_000;

/** Reads `PROTOCOL SCOPE [GUEST_VARIABLE...]`. Some shells also pass on the operators that follow, which are ignored. */
export function readCaller([protocol, scope, ...rest]: readonly string[], context: Context): Caller {
  if (protocol === undefined || scope === undefined) {
    throw new SkillociError("invalid-input", "This `skilloci run` entry lacks arguments", {
      hint: "Run `skilloci pull --force` to write it again.",
    });
  }
  const end = rest.findIndex((word) => !/^\w+$/.test(word));
  const guests = end < 0 ? rest : rest.slice(0, end);
  return {
    protocol: JSON.parse(readStoredFile(context, protocol).toString()) as StoredProtocol,
    scope,
    isGuest: guests.some((variable) => context.env[variable]),
  };
}

/**
 * A bundle installed at both scopes is called twice for each event. The first call claims the event for its scope,
 * and only the other scope's call stands down. In any doubt the hook runs: twice is better than never.
 */
export function unclaimed<Item>(
  items: readonly Item[],
  nameOf: (item: Item) => string,
  payload: Payload,
  caller: Caller,
  context: Context,
): readonly Item[] {
  if (!payload.session_id || items.length === 0) return items;
  const folder = join(context.dirs.cache, "hook-claims");
  const { timestamp: _, ...event } = payload;
  const call = fingerprint(JSON.stringify([caller.protocol.harness, event]));
  try {
    mkdirSync(folder, { recursive: true });
    dropOldClaims(folder);
    return items.filter((item) =>
      ["", caller.scope].includes(claimFor(caller.scope, join(folder, `${call}-${fingerprint(nameOf(item))}`))),
    );
  } catch {
    return items;
  }
}

/** The scope that holds the claim. */
function claimFor(scope: string, claim: string): string {
  try {
    writeFileSync(claim, scope, { flag: "wx" });
    return scope;
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    return readFileSync(claim, "utf8");
  }
}

function dropOldClaims(folder: string): void {
  for (const name of readdirSync(folder)) {
    const made = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
    if (made && Math.abs(Date.now() - made) > CLAIM_MILLISECONDS) rmSync(join(folder, name), { force: true });
  }
}

/** FNV-1a, since loading node:crypto would slow every tool call. */
function fingerprint(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return `${(hash >>> 0).toString(16)}-${text.length}`;
}
