import type { InstallResult } from "../sync/result.ts";
import { type SwitchOptions, switchParts } from "../sync/switch-parts.ts";

export type DisableOptions = SwitchOptions;
export type DisableResult = InstallResult;

/** Switches parts off for this user alone. The choice is kept outside git, and holds across updates. */
export function disable(options: DisableOptions): Promise<DisableResult> {
  return switchParts("off", options);
}
