import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { readStoredFile } from "../../store/runtime.ts";
import { fingerprint } from "../../support/fingerprint.ts";
import type { Payload, StoredProtocol } from "./protocol.ts";

/** The config entry that started us. */
export interface Caller {
  readonly protocol: StoredProtocol;
  readonly scope: string;
  /** Started by a neighbouring harness, which has an entry of its own for the same hook. */
  readonly isGuest: boolean;
  /** Tells it from another entry of the same scope that reaches the same hooks. */
  readonly id?: string;
  /** It is a dispatch entry, so the harness knows neither a hook's matcher nor its time limit. */
  readonly isDispatch?: boolean;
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
 * A hook that two entries reach, such as those of both scopes, is called twice for each event. The first call claims
 * the event for its entry, and only the other entry's call stands down. In any doubt the hook runs: twice is better than never.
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
  // Where a harness runs entries in turn, the first may have changed the input or the result.
  const same = event.tool_use_id ? { ...event, tool_input: undefined, tool_response: undefined } : event;
  const call = fingerprint(JSON.stringify([caller.protocol.harness, same]));
  const { scope, id = scope } = caller;
  try {
    mkdirSync(folder, { recursive: true });
    dropOldClaims(folder);
    return items.filter((item) => holds(id, join(folder, `${call}-${fingerprint(nameOf(item))}`)));
  } catch {
    return items;
  }
}

/** The first entry to append holds the claim. A file that is created and then written could be read in between. */
function holds(id: string, claim: string): boolean {
  appendFileSync(claim, `${id}\n`);
  return readFileSync(claim, "utf8").startsWith(`${id}\n`);
}

function dropOldClaims(folder: string): void {
  for (const name of readdirSync(folder)) {
    const made = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs;
    if (made && Math.abs(Date.now() - made) > CLAIM_MILLISECONDS) rmSync(join(folder, name), { force: true });
  }
}
