import type { Context, Environment } from "../context.ts";
import type { Owner } from "../settings/resolve.ts";
import { findInstall } from "./caller.ts";

/** For the sandbox, which filters inherited variables. A setting stays, even if the shell has the very same value. */
export function apartFrom(values: Environment, context: Context): Context {
  const inherited = Object.entries(context.env).filter(([name]) => values[name] === undefined);
  return { ...context, env: Object.fromEntries(inherited) };
}

/** Whose values a call gets. `key` is the caller's. Only a hint needs the name, which the lockfile may have changed. */
export function ownerOf(key: string, signedName: string, context: Context): Owner {
  return {
    key,
    get name() {
      return findInstall(key, undefined, context)?.name ?? signedName;
    },
  };
}
