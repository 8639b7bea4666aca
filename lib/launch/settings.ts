import type { Context } from "../context.ts";
import type { Owner } from "../settings/resolve.ts";
import { findInstall } from "./caller.ts";

/** Whose values a call gets. `key` is the caller's. Only a hint needs the name, which the lockfile may have changed. */
export function ownerOf(key: string, signedName: string, context: Context): Owner {
  return {
    key,
    get name() {
      return findInstall(key, undefined, context)?.name ?? signedName;
    },
  };
}
