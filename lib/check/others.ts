// What a harness loads that skilloci did not install. Only names are given: commands, URLs and variables hold tokens.
import type { Context } from "../context.ts";
import type { Profile } from "../harness/profile.ts";
import { OTHER_PARTS } from "../harness/profiles/other-parts.ts";
import type { Claims } from "../install/claims.ts";
import { type FoundPart, partsAt, partsPlaces } from "../project/found-parts.ts";
import type { Workspace } from "../project/workspace.ts";

export type OtherPart = Omit<FoundPart, "value">;

/** A file that cannot be read gives a warning, and hides nothing else. */
export function othersOf(
  profile: Profile,
  { scope, root }: Pick<Workspace, "scope" | "root">,
  claims: readonly Claims[],
  context: Context,
): OtherPart[] {
  return partsPlaces({ profile, scope, project: root, context }, OTHER_PARTS[profile.id]).flatMap((place) => {
    try {
      return partsAt(place, claims).map(({ kind, name, path }) => ({ kind, name, path }));
    } catch {
      // A parser's message may quote the file.
      context.warn(`${place.path} cannot be read, so what it holds is not listed`);
      return [];
    }
  });
}
