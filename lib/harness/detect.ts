import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { knownProfiles } from "./catalog.ts";
import { locateAll } from "./locations.ts";
import type { Profile } from "./profile.ts";

/** The harnesses that this user has. It starts no program. */
export function detectHarnesses(profiles: readonly Profile[], context: Context): Profile[] {
  return profiles.filter((profile) => evidenceOf(profile, context) !== undefined);
}

/** A harness sets its variable for the commands that its agent runs. Several share `AI_AGENT`. */
export async function isStartedByAgent(context: Context): Promise<boolean> {
  if (context.env.AI_AGENT) return true;
  return (await knownProfiles(context)).some(({ detect }) => detect?.variables?.some((name) => context.env[name]));
}

/** A harness that our tests never saw is installed for only when it is named or confirmed. */
export function isVerified(profile: Profile): boolean {
  return profile.verified !== undefined;
}

/** The program, folder or variable that shows the harness to be here. */
export function evidenceOf(profile: Profile, context: Context): string | undefined {
  const { programs = [], folders = [], variables = [] } = profile.detect ?? {};
  const homes = locateAll(folders, { profile, scope: "user", project: context.home, context });
  return (
    [...programs.flatMap((program) => pathsOf(program, context)), ...homes].find((path) => existsSync(path)) ??
    variables.find((variable) => context.env[variable])
  );
}

/** Where a program could be on PATH. */
export function pathsOf(program: string, { env, platform }: Context): string[] {
  const windows = platform === "win32";
  const folders = (env.PATH ?? env.Path ?? "").split(windows ? ";" : ":").filter(Boolean);
  const endings = windows ? [".exe", ".cmd"] : [""];
  return folders.flatMap((folder) =>
    endings.map((ending) => join(windows ? folder.replaceAll('"', "") : folder, program + ending)),
  );
}
