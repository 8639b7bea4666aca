import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { loadProfiles } from "../harness/catalog.ts";
import { parseObject } from "../launch/hook/protocol.ts";
import { fillObject } from "../support/template.ts";
import { followedName } from "./session-receipt.ts";

/** Cursor runs a user's hooks in its own folder, and names the session's in `workspace_roots`. */
export function sessionFolder(payload: Buffer, { cwd }: Context): string {
  const { cwd: named, workspace_roots: roots } = parseObject(payload.toString()) ?? {};
  const folder = [named, roots].flat().find((one) => typeof one === "string" && one !== "");
  return resolve(cwd, typeof folder === "string" ? folder : ".");
}

/** What `pull --auto` printed, in the form in which the harness takes a session-start hook's text. */
export async function sessionReply(harness: string, text: string, context: Context): Promise<string> {
  const [profile] = await followedName(harness, context)
    .then((name) => loadProfiles([name], context))
    .catch(() => []);
  const { protocol, events } = profile?.hooks ?? {};
  const event = events?.["session-start"];
  if (protocol?.native) {
    // The skills were listed before this hook ran. `systemMessage` is shown to the user.
    const hookSpecificOutput = { hookEventName: event, reloadSkills: true };
    return `${JSON.stringify({ systemMessage: text || undefined, hookSpecificOutput })}\n`;
  }
  return text && `${protocol?.context ? JSON.stringify(fillObject(protocol.context, { text, event })) : text}\n`;
}
