// Cursor counts how often a stop hook has sent the agent back to work, and ends that at a limit. Elsewhere we do.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { offerDataFolder } from "../data-folder.ts";
import type { Payload } from "./protocol.ts";

export interface FollowUps {
  readonly count: number;
  /** Says whether this call sent the agent back. */
  record(again: boolean): void;
}

export function followUpsOf(hook: string, { session_id, stop_hook_active }: Payload, data: string): FollowUps {
  const file = join(offerDataFolder(data), `.follow-ups-${`${hook}-${session_id}`.replace(/\W/g, "-").slice(0, 200)}`);
  let count = Number(stop_hook_active === true);
  try {
    if (stop_hook_active !== false) count = Number(readFileSync(file, "utf8")) || count;
  } catch {
    // There has been none.
  }
  const record = (again: boolean): void => {
    try {
      if (again) writeFileSync(file, String(count + 1));
      else rmSync(file, { force: true });
    } catch {
      // The hook's answer still counts.
    }
  };
  return { count, record };
}
