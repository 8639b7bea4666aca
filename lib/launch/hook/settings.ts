import type { Configurable } from "../../bundle/settings.ts";
import type { Context, Environment } from "../../context.ts";
import { asSkillociError } from "../../errors.ts";
import { hookValues } from "../../settings/given.ts";
import { withValues } from "../../settings/hook-line.ts";
import type { Owner } from "../../settings/resolve.ts";
import type { HookCall, NamedHook } from "./call.ts";
import { failureOf, type Verdict } from "./verdict.ts";

interface Prepared {
  readonly calls: readonly HookCall[];
  /** The variables to add, for each hook. */
  readonly values: ReadonlyMap<NamedHook, Environment>;
  /** Of the hooks whose values could not be had. They do not run, so a required guard denies. */
  readonly failures: readonly Verdict[];
}

/** `seconds` is how long the harness still waits for a hook. Half of that is left for the hook itself. */
export async function withSettings(
  calls: readonly HookCall[],
  owner: Owner,
  bundle: Configurable,
  context: Context,
  seconds: (hook: NamedHook) => number,
): Promise<Prepared> {
  const values = new Map<NamedHook, Environment>();
  const failures: Verdict[] = [];
  const prepared = calls.map(async (call) => {
    try {
      const variables = await hookValues(owner, bundle, call.hook, context, seconds(call.hook) / 2);
      const hook = withValues(call.hook, variables);
      values.set(hook, variables);
      return [{ ...call, hook }];
    } catch (error) {
      const { message, hint = "" } = asSkillociError(error);
      failures.push(failureOf(call.hook, `${message}. ${hint}`));
      return [];
    }
  });
  return { calls: (await Promise.all(prepared)).flat(), values, failures };
}
