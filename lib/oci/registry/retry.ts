import { setTimeout as sleep } from "node:timers/promises";
import { SkillociError } from "../../errors.ts";

/** In milliseconds. */
export interface Timing {
  /** The first wait before a retry. The next few double. */
  readonly backoff: number;
  /** How long a reply may stay silent. */
  readonly stall: number;
  /** Set where nobody may be kept waiting: the time for all requests together, and none is tried twice. */
  readonly total?: number;
}

export const TIMING: Timing = { backoff: 100, stall: 30_000 };
/** A redirected download has two chances to fail, so on a bad network five retries lose one of a bundle's many blobs. */
export const RETRIES = 10;
const MAX_DOUBLINGS = 4;
const LONGEST_WAIT_MS = 60_000;

/** Wraps a failure that may pass. It never leaves this folder: the last one is thrown unwrapped. */
export class Transient extends Error {
  readonly failure: SkillociError;
  readonly wait: number | undefined;
  readonly retries: number;

  constructor(failure: SkillociError, { wait, retries = RETRIES }: { wait?: number; retries?: number } = {}) {
    super(failure.message);
    this.failure = failure;
    this.wait = wait;
    this.retries = retries;
  }
}

export async function withRetries<Result>(timing: Timing, action: () => Promise<Result>): Promise<Result> {
  for (let retry = 0; ; retry++) {
    try {
      return await action();
    } catch (error) {
      await waitOrThrow(error, retry, timing);
    }
  }
}

export async function waitOrThrow(error: unknown, retry: number, timing: Timing): Promise<void> {
  if (!(error instanceof Transient)) throw error;
  const { failure, wait, retries } = error;
  if (wait !== undefined && wait > LONGEST_WAIT_MS) {
    const hint = `It asks for a wait of ${Math.ceil(wait / 60_000)} minutes. ${failure.hint}`;
    throw new SkillociError(failure.code, failure.message, { hint, details: failure.details });
  }
  if (retry >= retries || timing.total !== undefined) throw failure;
  // A server that asks for no wait would otherwise use up the retries at once.
  await Promise.all([backOff(retry, timing), sleep(wait ?? 0)]);
}

export function backOff(retry: number, timing: Timing): Promise<void> {
  return sleep(timing.backoff * 2 ** Math.min(retry, MAX_DOUBLINGS) * (0.25 + 0.75 * Math.random()));
}

/** `Retry-After` is seconds or a date. */
export function askedWait(retryAfter = ""): number | undefined {
  const wait = /^\d+(\.\d+)?$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}
