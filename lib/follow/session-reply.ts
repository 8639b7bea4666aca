import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { parseObject } from "../launch/hook-protocol.ts";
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
  if (harness === "claude") {
    // Claude Code has listed its skills by now. `systemMessage` is shown to the user.
    const hookSpecificOutput = { hookEventName: "SessionStart", reloadSkills: true };
    return `${JSON.stringify({ systemMessage: text || undefined, hookSpecificOutput })}\n`;
  }
  if (!text) return "";
  const { loadProfiles } = await import("../harness/catalog.ts");
  const [profile] = await followedName(harness, context)
    .then((name) => loadProfiles([name], context))
    .catch(() => []);
  const dialect = profile?.hooks;
  const template = dialect?.protocol.context;
  return `${template ? JSON.stringify(fillObject(template, { text, event: dialect.events["session-start"] })) : text}\n`;
}
