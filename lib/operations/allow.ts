import { rmSync } from "node:fs";
import { basename, resolve } from "node:path";
import { ACCESS_KINDS, type Access, coversHost } from "../bundle/access.ts";
import { accessSchema } from "../bundle/access-schema.ts";
import { launchedParts } from "../bundle/capabilities/access.ts";
import { NO_COMPONENTS } from "../bundle/model.ts";
import { unknownParts } from "../bundle/parts.ts";
import type { CommonOptions, Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { type Denial, forgetDenials, readDenials } from "../launch/confine/denials.ts";
import { type Grant, grantsPath, readGrants } from "../launch/confine/grants.ts";
import { isOwnSecret } from "../launch/own-secrets.ts";
import { isSandboxRequired } from "../launch/policy.ts";
import { findWorkspace, type ScopeOptions } from "../project/workspace.ts";
import { withSession } from "../session.ts";
import { readProject } from "../store/projects.ts";
import { openRuntime } from "../store/runtime.ts";
import { isInside, realPathOf, writeAtomically } from "../support/files.ts";
import { formatJson } from "../support/json.ts";
import { validate } from "../support/validate.ts";

export type { Grant };

export interface AllowOptions extends CommonOptions, ScopeOptions, Omit<Access, "env"> {
  /** `hook:NAME` or `server:NAME`. Where two bundles have it, `BUNDLE/` goes in front. */
  readonly part: string;
  /** Names of variables to pass. */
  readonly variables?: readonly string[];
  /** Run it with no sandbox, and with every variable but skilloci's own secrets. */
  readonly unconfined?: boolean;
  /** First take back all that was granted. */
  readonly reset?: boolean;
}

export interface AllowResult {
  readonly bundle: string;
  readonly part: string;
  /** What the bundle declares for it. */
  readonly declared?: Access;
  /** All that this user has granted it. */
  readonly granted: Grant;
}

interface InstalledPart extends Pick<AllowResult, "bundle" | "part" | "declared"> {
  readonly key: string;
  readonly codeId: string;
}

/** Grants a hook or server more, for this user, wherever its bundle is installed. With nothing to grant, it only reports. */
export function allow(options: AllowOptions): Promise<AllowResult> {
  return withSession(options, ({ context }) => grant(options, context));
}

async function grant(options: AllowOptions, context: Context): Promise<AllowResult> {
  const { key, codeId, ...found } = findPart(options, context);
  const asked = askedFor(options, context);
  if (options.unconfined && (await isSandboxRequired(codeId, context))) {
    throw new SkillociError("policy-denied", `The policy requires a sandbox for ${found.bundle}`, {
      hint: "Allow only what it needs, with --read, --write, --host or --env.",
    });
  }
  const { [found.part]: before, ...others } = readGrants(key, context);
  const kept = options.reset ? undefined : before;
  const lists = ACCESS_KINDS.map(
    (kind) => [kind, [...new Set([...(kept?.[kind] ?? []), ...(asked[kind] ?? [])])]] as const,
  );
  const granted: Grant = {
    ...Object.fromEntries(lists.filter(([, list]) => list.length > 0)),
    ...((options.unconfined || kept?.unconfined) && { unconfined: true }),
  };
  const grants = Object.keys(granted).length > 0 ? { ...others, [found.part]: granted } : others;
  if (Object.keys(grants).length > 0) writeAtomically(grantsPath(key, context), formatJson(grants));
  else rmSync(grantsPath(key, context), { force: true });
  forgetDenials(key, (denial) => denial.part === found.part && (options.reset || settles(granted, denial)), context);
  return { ...found, granted };
}

function askedFor({ read, write, hosts, variables: env }: AllowOptions, { cwd, home }: Context): Access {
  const paths = (given: readonly string[] = []): string[] =>
    given.map(
      (path) =>
        path &&
        realPathOf(
          resolve(
            cwd,
            path.replace(/^~(?=[\\/]|$)/, () => home),
          ),
        ),
    );
  const origin = { what: "The grant", hint: "Correct that, and run the command again." };
  // A path on this machine may hold any character, but not be empty or a pattern.
  const plain = (given: readonly string[] = []): string[] => given.map((path) => path.replace(/[^*]/g, "x"));
  validate(accessSchema, { read: plain(read), write: plain(write), hosts, env }, origin);
  const own = env?.find(isOwnSecret);
  if (!own) return { read: paths(read), write: paths(write), hosts: hosts?.map((host) => host.toLowerCase()), env };
  throw new SkillociError("invalid-input", `${own} is what skilloci signs or logs in with, and no bundle gets it`, {
    hint: "Give the part a credential of its own, under another name.",
  });
}

function settles(
  { unconfined, read = [], write = [], hosts = [] }: Grant,
  { kind, target, grant = target }: Denial,
): boolean {
  if (unconfined || kind === "other") return unconfined === true;
  if (kind === "host") return hosts.some((entry) => !target || coversHost(entry, target));
  return (kind === "read" ? [...read, ...write] : write).some((path) => isInside(path, grant));
}

function findPart(options: AllowOptions, context: Context): InstalledPart {
  const { folder } = findWorkspace(options, context);
  const [here = [], global = []] = [folder, realPathOf(context.dirs.config)].map((one) => partsIn(one, context));
  const matches = (parts: readonly InstalledPart[]): InstalledPart[] =>
    parts.filter(({ bundle, part }) => [part, `${bundle}/${part}`].includes(options.part));
  const [found, ...more] = matches(here).length > 0 ? matches(here) : matches(global);
  if (!found)
    throw unknownParts("This install", [options.part], [...new Set([...here, ...global].map(({ part }) => part))]);
  if (more.length === 0) return found;
  throw new SkillociError("invalid-input", `More than one bundle has ${options.part}`, {
    details: [found, ...more].map(({ bundle, part }) => `${bundle}/${part}`),
    hint: "Name one of those.",
  });
}

function partsIn(folder: string, context: Context): InstalledPart[] {
  return [...readProject(context, folder).bundles].flatMap(([bundle, { uses, key = "" }]) => {
    const codeId = basename(uses.find((path) => path.startsWith("code/")) ?? "");
    if (!codeId || !key) return [];
    const parts = new Map(launchedParts({ components: { ...NO_COMPONENTS, ...openRuntime(context, codeId) } }));
    // A hook or server in a text's frontmatter is known only by what it was refused or granted.
    for (const part of [...readDenials(key, context).map(({ part }) => part), ...Object.keys(readGrants(key, context))])
      if (!parts.has(part)) parts.set(part, undefined);
    return [...parts].map(([part, declared]) => ({ bundle, part, declared, key, codeId }));
  });
}
