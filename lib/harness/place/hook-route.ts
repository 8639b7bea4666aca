import { join } from "node:path";
import { isMainCheckoutTop, mainCheckoutOf } from "../../git/worktree.ts";
import type { HookRoute, RoutedHook } from "../../store/hooks.ts";
import { textOf } from "../../support/files.ts";
import { DISPATCH_NAME } from "../adapter/dispatch-entry.ts";
import { hookFiles, locate, type Site } from "../locations.ts";
import { chooseFile } from "./config-choice.ts";
import { hookPlanOf, moduleCallOf } from "./entry.ts";
import type { Installation, Placed } from "./placement.ts";

/** What the launcher needs to run this bundle's hooks for this harness without the bundle's own entries. */
export function routeOf(site: Installation): HookRoute | undefined {
  const { index, adapter, profile, excludedHooks } = site;
  const inEntries = index.entries
    .filter(({ component }) => component === "hooks")
    .map((entry) => ({ event: entry.name, ...hookPlanOf(entry, site) }))
    .filter(({ handler }) => !handler)
    .map(({ args, hooks, event }) => ({ args, hooks: hooks.map((hook) => ({ ...hook, event })) }));
  const inModules = index.files
    .filter(({ slot, scope }) => slot === "hook-plugin" && scope === site.scope)
    .map(({ from }) => moduleCallOf(textOf(adapter.read(from))))
    .map(({ args, hooks }) => ({ args, hooks: hooks.map((hook) => ({ ...hook, event: hook.on })) }));
  const calls = [...inEntries, ...inModules];
  const hooks = calls
    .flatMap((call) => call.hooks as readonly Partial<RoutedHook>[])
    .flatMap(({ event = "", position, matcher, guards }) =>
      position === undefined || excludedHooks.includes(position) ? [] : [{ event, position, matcher, guards }],
    );
  const [, , codeId, , protocol] = calls[0]?.args ?? [];
  if (!codeId || !protocol || hooks.length === 0) return undefined;
  return {
    harness: profile.id,
    codeId,
    protocol,
    hooks,
    guests: site.guests,
    dispatchIn: needsDispatch(site) ? userPlace(site) : undefined,
  };
}

/** From a subfolder, a harness may read only the personal file. It runs a line that is in both files once. */
export function personalCopies(placed: readonly Placed[], site: Installation): Placed[] {
  const personal = hookFiles(site.profile).find((config) => config.personal);
  const file = site.vendored && site.profile.hooks?.rootOnly && personal && locate(personal.path, site);
  return placed.flatMap((one) =>
    file && one.component === "hooks" && one.entry ? [{ ...one, entry: { ...one.entry, file } }] : [],
  );
}

/** Whether some session in the project would read none of the project's own entries. */
function needsDispatch(site: Site): boolean {
  const { profile, scope } = site;
  if (scope !== "project" || !profile.hooks) return false;
  if (profile.hooks.readsMainCheckout && mainCheckoutOf(site.project)) return true;
  if ("folder" in profile.hooks) return profile.hooks.rootOnly === true || !locate(profile.hooks.folder, site);
  const files = hookFiles(profile).filter(({ path }) => locate(path, site));
  if (files.length === 0 || !profile.hooks.rootOnly) return files.length === 0;
  // From a subfolder, only the personal file at the top of the main checkout is read.
  return !files.some(({ personal }) => personal) || !isMainCheckoutTop(site.project);
}

function userPlace({ profile, context }: Site): string | undefined {
  const site = { profile, scope: "user", project: context.home, context } as const;
  if (profile.hooks && "folder" in profile.hooks) {
    const folder = locate(profile.hooks.folder, site);
    return folder && join(folder, `${DISPATCH_NAME}.js`);
  }
  return chooseFile(hookFiles(profile), site, { owned: new Set(), coming: new Set() })?.file;
}
