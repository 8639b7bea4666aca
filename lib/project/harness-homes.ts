import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { locate } from "../harness/locations.ts";
import type { Profile } from "../harness/profile.ts";
import { isInside } from "../support/files.ts";
import type { HarnessHome } from "./choices.ts";
import type { Project } from "./project.ts";

/** A person may have several homes for one harness, such as two values of CLAUDE_CONFIG_DIR. All stay installed. */
export function harnessHomes(
  { context, workspace, state }: Project,
  profiles: readonly Profile[],
): HarnessHome[] | undefined {
  if (workspace.scope !== "user") return undefined;
  const { ledger, choices } = state;
  return profiles.flatMap((profile) => {
    const isInUse = (home: HarnessHome): boolean => {
      const folder = locate("{own}", {
        profile,
        scope: "user",
        project: context.home,
        context: movedTo(home, profile, context),
      });
      return folder !== undefined && existsSync(folder) && ledger.paths.some((path) => isInside(folder, path));
    };
    const current = homeOf(profile, context);
    // An install that names no homes may be in the default one.
    const earlier = choices.homes?.filter(({ harness }) => harness === profile.id) ?? [{ ...current, variables: {} }];
    const kept = earlier.filter((home) => isDeepStrictEqual(home, current) || isInUse(home));
    return kept.some((home) => isDeepStrictEqual(home, current)) ? kept : [...kept, current];
  });
}

/** The machine as it looks from each home but the one that the environment names now. */
export function otherHomes(homes: readonly HarnessHome[], profiles: readonly Profile[], context: Context): Context[] {
  return profiles.flatMap((profile) =>
    homes
      .filter((home) => home.harness === profile.id && !isDeepStrictEqual(home, homeOf(profile, context)))
      .map((home) => movedTo(home, profile, context)),
  );
}

function homeOf(profile: Profile, { env, cwd }: Context): HarnessHome {
  const absolute = (value: string): string => (value.startsWith("~") ? value : resolve(cwd, value));
  const values = variablesOf(profile).flatMap((name) => (env[name] ? [[name, absolute(env[name])]] : []));
  return { harness: profile.id, variables: Object.fromEntries(values) };
}

function movedTo({ variables }: HarnessHome, profile: Profile, context: Context): Context {
  const moved = Object.fromEntries(variablesOf(profile).map((name) => [name, variables[name]]));
  return { ...context, env: { ...context.env, ...moved } };
}

function variablesOf({ folder }: Profile): string[] {
  return folder.user.flatMap((place) => /^\$\{(\w+)/.exec(place)?.[1] ?? []);
}
