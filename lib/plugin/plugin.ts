import type { Bundle, GeneratedFile } from "../bundle/model.ts";
import { SkillociError } from "../errors.ts";
import { Draft, type Packaging, pluginName } from "./packaging.ts";
import { ALL_PACKAGINGS } from "./packagings/index.ts";
import { misplacedSkills } from "./skills.ts";

export const PACKAGINGS: readonly string[] = ALL_PACKAGINGS.map(({ id }) => id);

/** The files which, laid over the bundle's content, make it a native plugin. They need no launcher. */
export function nativePlugin(bundle: Bundle, packaging: string): GeneratedFile[] {
  return draftOf(bundle, packaging).files();
}

/** What the bundle holds and the format cannot carry, a sentence each. */
export function omissions(bundle: Bundle, packaging: string): string[] {
  return draftOf(bundle, packaging).omissions;
}

/** The required guards among them. */
export function lostGuards(bundle: Bundle, packaging: string): string[] {
  return draftOf(bundle, packaging).lostGuards;
}

/** When true, each skill must also be placed at `skills/<name>`. */
export function needsFlatSkills(bundle: Bundle, packaging: string): boolean {
  return packagingOf(packaging).flatSkills === true && misplacedSkills(bundle).length > 0;
}

/** What the user types to install the plugin in `dir`. `name` is the bundle's own name, not its name in a lockfile. */
export function installCommands(packaging: string, { dir, name }: { dir: string; name: string }): string[] {
  return packagingOf(packaging).install(dir, pluginName(name));
}

function draftOf(bundle: Bundle, packaging: string): Draft {
  return new Draft(bundle, { alone: true }).build(packagingOf(packaging));
}

function packagingOf(id: string): Packaging {
  const packaging = ALL_PACKAGINGS.find((candidate) => candidate.id === id);
  if (packaging) return packaging;
  throw new SkillociError("invalid-input", `There is no native packaging called "${id}"`, {
    hint: `Use one of: ${PACKAGINGS.join(", ")}.`,
  });
}
