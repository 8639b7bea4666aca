import type { Context } from "../context.ts";
import { blobPath, readStoredFile } from "../store/runtime.ts";
import { readCaller, unclaimed } from "./hook/entry.ts";
import { readPayload } from "./hook/payload.ts";
import { type Reply, replyTo, SILENCE } from "./hook/reply.ts";
import { withNotice } from "./hook/session-notice.ts";
import { refuseRevoked } from "./policy.ts";
import { restoreIfPruned } from "./restore.ts";

/** `skilloci run router TEXT PROTOCOL SCOPE [GUEST_VARIABLE...]` */
export async function runRouter(args: readonly string[], input: Buffer, context: Context): Promise<Reply> {
  const [textId = "", ...rest] = args;
  await restoreIfPruned(blobPath(context, textId), context);
  const caller = readCaller(rest, context);
  const stored = readStoredFile(context, textId).toString();
  if (caller.isGuest) return SILENCE;
  await refuseRevoked(textId, context, { scope: caller.scope, atSessionStart: true, harness: caller.protocol.harness });
  const payload = readPayload(input);
  const [text] = unclaimed([stored], () => textId, payload, caller, context);
  return replyTo("session-start", withNotice({ text }, textId, payload, caller, context), caller.protocol);
}
