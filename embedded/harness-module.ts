import type { Payload } from "../lib/launch/hook/protocol.ts";
import type { Verdict } from "../lib/launch/hook/verdict.ts";

/** What a profile's hook module is given as `runHooks`. It never rejects. */
export type RunHooks = (on: string, payload: Payload) => Promise<Verdict>;
