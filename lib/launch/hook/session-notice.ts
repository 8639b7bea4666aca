import type { Context } from "../../context.ts";
import { behindNotice } from "../behind.ts";
import { type Caller, unclaimed } from "./entry.ts";
import type { Payload } from "./protocol.ts";
import { combine, type Verdict } from "./verdict.ts";

/** At the start of a session, the first entry that runs says when the install is behind the lockfile. */
export function withNotice(
  verdict: Verdict,
  entry: string,
  payload: Payload,
  caller: Caller,
  context: Context,
): Verdict {
  const notice = behindNotice(caller.scope, context);
  const [first] = unclaimed(notice ? [notice] : [], String, payload, { ...caller, scope: entry }, context);
  if (!first) return verdict;
  const { native, warn } = caller.protocol;
  return combine([{ ...verdict, output: undefined }, native || warn ? { warning: first } : { text: first }]);
}
