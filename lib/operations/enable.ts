import type { InstallResult } from "../sync/result.ts";
import { type SwitchOptions, switchParts } from "../sync/switch-parts.ts";

export type EnableOptions = SwitchOptions;
export type EnableResult = InstallResult;

/** Switches parts on again. */
export function enable(options: EnableOptions): Promise<EnableResult> {
  return switchParts("on", options);
}
