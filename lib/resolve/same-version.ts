import { isGitReference } from "../git/name.ts";
import { parseReference } from "../oci/reference.ts";
import type { Locator, LockedBundle } from "../project/lockfile.ts";
import { defined } from "../support/values.ts";
import type { EntryOptions } from "./lock-entry.ts";
import type { Resolution, Resolver } from "./resolver.ts";

/** Whether the command chooses parts, and names no version but the one that the entry follows already. */
export async function choosesOnlyParts(
  text: string,
  found: Resolution,
  earlier: LockedBundle,
  { skills, exclude }: EntryOptions,
): Promise<boolean> {
  if (!skills?.length && !exclude?.length) return false;
  if (found.wanted === earlier.wanted) return true;
  if (isGitReference(text.trim()))
    return (await import("../git/reference.ts")).parseGitReference(text).ref === undefined;
  const { tag, range, digest } = parseReference(text);
  return (tag ?? range ?? digest) === undefined;
}

/** The version that is locked, as if a reference had led to it. */
export function lockedResolution(resolver: Resolver, name: string, earlier: LockedBundle): Resolution {
  const { repository, path, plugin, marketplace, commit, digest, wanted, version, signatures } = earlier;
  const withPins = (serverPins: Locator["serverPins"]): Resolution => {
    const locator = defined({ repository, path, plugin, marketplace, commit, digest, serverPins });
    return {
      ...{ locator, wanted, withPins: commit ? withPins : undefined },
      read: () => resolver.readLocked(locator),
      verify: ({ signers = [], unsigned, signersFromPolicy }, prefetch = false) => {
        const trust = { signers, unsigned: unsigned || undefined, signersFromPolicy: signersFromPolicy || undefined };
        return resolver.verifyLocked(
          name,
          { ...locator, ...trust, name: earlier.name, wanted, version, signatures },
          prefetch,
        );
      },
    };
  };
  return withPins(undefined);
}
