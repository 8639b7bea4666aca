import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Context } from "../context.ts";
import { mainCheckoutOf } from "../git/worktree.ts";
import { readIfPresent, textOf } from "../support/files.ts";
import { fillText } from "../support/template.ts";
import { formatOf, locate, type Site } from "./locations.ts";
import { COMPONENTS, type Component, type Profile, type Scope, type SettingCondition } from "./profile.ts";

export interface HarnessAdvice {
  readonly kind: "approval" | "setting";
  readonly problem: string;
  readonly fix: string;
}

/** What keeps the harness from loading the `installed` components, as far as its own files show. It only reads. */
export async function harnessAdvice(
  profile: Profile,
  scope: Scope,
  project: string,
  context: Context,
  installed: readonly Component[] = COMPONENTS,
): Promise<HarnessAdvice[]> {
  const site = { profile, scope, project, context };
  const matters = ({ components }: { components: readonly Component[] }): boolean =>
    components.some((component) => installed.includes(component));
  const advice: HarnessAdvice[] = [];
  for (const { problem, fix, records, scope: only = scope } of profile.approvals?.filter(matters) ?? []) {
    if (only === scope && records && !(await anyHolds(records, site))) advice.push({ kind: "approval", problem, fix });
  }
  for (const { problem, fix, when, unless } of profile.settings?.filter(matters) ?? []) {
    const applies = (!when || (await anyHolds(when, site))) && !(await anyHolds(unless ?? [], site));
    if (applies) advice.push({ kind: "setting", problem, fix });
  }
  return advice;
}

/** What keeps the harness from running hooks. */
export async function hookAdvice(site: Site): Promise<HarnessAdvice[]> {
  const { profile, scope, project, context } = site;
  const advice = await harnessAdvice(profile, scope, project, context, ["hooks"]);
  for (const lookup of profile.hooks?.offWhen ?? []) {
    const key = lookup.at.join(".");
    if (await anyHolds([lookup], site))
      advice.push({ kind: "setting", problem: `${key} turns hooks off`, fix: `Remove ${key} from its settings.` });
  }
  return advice;
}

async function anyHolds(lookups: readonly SettingCondition[], site: Site): Promise<boolean> {
  const user = { ...site, scope: "user", project: site.context.home } as const;
  const sites = [site, user];
  const main = site.scope === "project" ? mainCheckoutOf(site.project) : undefined;
  // Such a worktree's hooks run through the dispatch entry, which is in the user's own folder.
  const own = locate("{own}", main && site.profile.hooks?.readsMainCheckout ? user : site);
  for (const { file, at, is } of lookups) {
    for (const path of new Set(sites.flatMap((each) => locate(file, each) ?? []))) {
      const document = await readConfig(path);
      const values = ancestors(site.project).flatMap((folder) =>
        at
          .map((key) => fillText(key, { project: site.project, folder, own, checkout: main ?? folder }))
          .reduce(children, [document]),
      );
      if (values.some((value) => (is ? is.some((one) => isDeepStrictEqual(one, value)) : isSet(value)))) return true;
    }
  }
  return false;
}

/** A config file that cannot be read counts as empty, as it does for the harness. */
export async function readConfig(path: string): Promise<unknown> {
  try {
    const bytes = readIfPresent(path);
    if (!bytes) return undefined;
    const { parse } = formatOf(path) === "toml" ? await import("smol-toml") : await import("jsonc-parser");
    return parse(textOf(bytes));
  } catch {
    return undefined;
  }
}

function children(parents: unknown[], key: string): unknown[] {
  const fits = (name: unknown): boolean =>
    key.endsWith("*") ? String(name).startsWith(key.slice(0, -1)) : name === key;
  return parents.flatMap((parent) => {
    if (Array.isArray(parent)) return parent.filter(fits);
    const entries = typeof parent === "object" ? Object.entries(parent ?? {}) : [];
    return entries.filter(([name]) => fits(name)).map(([, value]) => value);
  });
}

function isSet(value: unknown): boolean {
  return typeof value === "object" ? Object.keys(value ?? {}).length > 0 : Boolean(value);
}

function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}
