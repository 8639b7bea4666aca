import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../context.ts";
import { hasCode } from "../../errors.ts";
import { refuseRevoked } from "../policy.ts";

const CHECK_MILLISECONDS = 5000;

/** Gives the refusal once the policy revokes this code, since a server may run for days. It keeps no process alive. */
export async function untilRevoked(codeId: string, context: Context): Promise<unknown> {
  for (;;) {
    await sleep(CHECK_MILLISECONDS, undefined, { ref: false });
    const failure = await refuseRevoked(codeId, context).catch((error: unknown) => error);
    if (hasCode(failure, "policy-denied")) return failure;
  }
}
