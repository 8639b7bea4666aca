import { canonicalJson } from "../bundle/config.ts";
import { readConfig } from "../harness/advice.ts";
import { locate, type Site } from "../harness/locations.ts";
import { asObject, type Payload } from "../launch/hook/protocol.ts";
import { sha256 } from "../support/digest.ts";
import type { JsonObject } from "../support/json.ts";
import { listOf } from "../support/values.ts";

const USUAL_TIMEOUT = 600;

/**
 * Whether the harness would skip an entry of ours for `event`, because the user has not reviewed it as it now stands.
 * The record is keyed by the entry's position, and holds a hash of the entry with its defaults filled in.
 */
export async function awaitsReview(site: Site, file: string, event: string): Promise<boolean> {
  const { hooks } = site.profile;
  const user = { ...site, scope: "user", project: site.context.home } as const;
  const record = hooks?.channel === "config" && hooks.reviewedIn && locate(hooks.reviewedIn, user);
  if (!record) return false;
  const hooksIn = async (path: string): Promise<Payload | undefined> =>
    asObject(asObject((await readConfig(path)) as JsonObject)?.hooks);
  const [state, entries] = [asObject((await hooksIn(record))?.state), (await hooksIn(file))?.[event]];
  const event_name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
  return listOf(entries as JsonObject[]).some((entry, index) => {
    const handler = asObject(listOf(asObject(entry)?.hooks as JsonObject[])[0]);
    if (!/skilloci run (hook|dispatch) /.test(String(handler?.command))) return false;
    const reviewed = { ...entry, event_name, hooks: [{ async: false, timeout: USUAL_TIMEOUT, ...handler }] };
    const { trusted_hash, enabled } = asObject(state?.[`${file}:${event_name}:${index}:0`]) ?? {};
    return enabled === false || trusted_hash !== `sha256:${sha256(canonicalJson(reviewed))}`;
  });
}
