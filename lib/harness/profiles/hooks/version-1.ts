import type { EarlyWaits } from "../../../launch/hook/run.ts";

/** Where an entry of a version 1 adapter does not say for how many seconds the harness waits. */
export const VERSION_1_WAITS: EarlyWaits = { grok: { usual: 5 }, qwen: { longest: 60 } };
