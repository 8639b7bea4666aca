import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Context } from "../context.ts";
import { type Advice, hasCode, messageOf, SkillociError } from "../errors.ts";
import { isStartedByAgent } from "../harness/detect.ts";
import { skillFolders } from "../harness/locations.ts";
import type { Difference } from "../install/difference.ts";
import { readAhead } from "../install/read-ahead.ts";
import { counts, installedHarnesses, isProfilePath, recordedNames } from "../project/harness-choice.ts";
import { boundaryOf, readProjectAt } from "../project/project.ts";
import { findWorkspace, nothingLocked, type ScopeOptions } from "../project/workspace.ts";
import type { Session } from "../session.ts";
import { listIfPresent, realPathOf } from "../support/files.ts";
import { compare, type DesiredState } from "../sync/compare.ts";
import { renderAll, verifyAll } from "../sync/desired.ts";
import { requireAccepted } from "../sync/gate/gate.ts";
import { describeLacking } from "../sync/packages.ts";
import { describeReadOnly } from "../sync/placeable.ts";
import { inspectStore } from "../sync/store.ts";
import { describeWithheld } from "../sync/withheld.ts";
import { signersFromOptions, type TrustOptions } from "../trust/signer.ts";
import { inspectReach } from "./dispatch.ts";
import { withOutdated } from "./outdated.ts";

export interface AuditOptions extends ScopeOptions, TrustOptions {
  /** Harnesses that must be installed for, beside those that the receipt and the lockfile name. */
  readonly harnesses?: readonly string[];
}

export interface Warning {
  readonly kind: "debris" | "shadowed" | "linked" | "interrupted" | "read-only" | "withheld" | "left-out";
  readonly message: string;
}

export interface Audit {
  readonly desired: DesiredState;
  readonly drift: readonly Difference[];
  readonly warnings: readonly Warning[];
}

export const UNLINK: Advice = (command) =>
  `End the link with ${command("pull")} if the bundle is locked here, else with ${command("remove", "NAME")}.`;

/** Follows the chain from signer to each installed file and entry. It writes nothing and starts nothing. */
export async function audit(session: Session, options: AuditOptions, willStartCode = false): Promise<Audit> {
  const { context } = session;
  const project = readProjectAt(session, findWorkspace(options, context));
  const { workspace, state } = project;
  const ahead = readAhead(state.ledger, boundaryOf(workspace));
  const linked = [...state.project.bundles].filter(
    ([name, { linkedRoot }]) => linkedRoot && state.ledger.local.bundles.has(name),
  );
  // A new clone at an old path has no receipt, and owes nothing to what was installed there before.
  const remembered = state.ledger.local.bundles.size > 0 ? state.project.harnesses : [];
  // A clone of vendored files is checked in CI without ever being pulled, and only to read its profiles does no harm.
  const onlyVendored = state.ledger.local.bundles.size === 0 && state.lock.vendor.length > 0;
  const named = [
    ...recordedNames(options.harnesses ?? [], workspace, context),
    ...(onlyVendored && !willStartCode ? state.lock.vendor : []),
  ];
  const harnesses = [
    ...new Set([...installedHarnesses(project), ...remembered.filter((name) => counts(project, name)), ...named]),
  ].sort();
  if (state.lock.bundles.size + linked.length === 0) throw nothingLocked(workspace, state, "drift");
  if (harnesses.length === 0) {
    throw new SkillociError("drift", `Nothing is installed in ${workspace.root}`, {
      advice: (command) => `Run ${command("pull")}.`,
    });
  }

  const alsoSignedBy = await signersFromOptions(options, context);
  if (alsoSignedBy.length > 0 && linked[0]) {
    throw new SkillociError("unsigned", `${linked[0][0]} is linked to a working tree, so nobody signed it`, {
      advice: UNLINK,
    });
  }
  const files = named.map((name) => (isProfilePath(name) ? resolve(workspace.root, name) : name));
  const bundles = await verifyAll(project, [], alsoSignedBy);
  // With nothing pulled, no drift stands between a stranger's lockfile and its servers.
  if (willStartCode && onlyVendored && (await isStartedByAgent(context))) await requireAccepted(project, bundles);
  const desired = await renderAll(project, bundles, harnesses, { harnesses: files }).catch((cause: unknown) => {
    // The store holds all that an install by this build needs.
    if (state.ledger.local.bundles.size === 0 || !hasCode(cause, "network", "offline", "registry-not-found"))
      throw cause;
    throw new SkillociError(
      "drift",
      "The install may be outdated, and the files to check it against are out of reach",
      {
        details: [messageOf(cause)],
        advice: (command) => `Run ${command("pull")} once they can be reached.`,
        cause,
      },
    );
  });
  const committed = {
    ...desired,
    install: desired.install.map((one) => ({ ...one, desired: one.vendored ?? one.desired })),
  };
  const isCommittedOnly = onlyVendored && desired.profiles.every(({ id }) => desired.vendor.includes(id));
  const { plan, readOnly } = await compare(
    { ...(isCommittedOnly ? committed : desired), readAhead: ahead },
    false,
    context,
  ).catch((cause: unknown) => {
    if (!hasCode(cause, "conflict")) throw cause;
    throw new SkillociError("drift", messageOf(cause), cause as SkillociError);
  });
  const store = (await Promise.all(desired.install.map((rendered) => inspectStore(rendered, context)))).flat();

  const isExcused = ({ problem }: Difference): boolean => onlyVendored && problem === "missing";
  const reach = onlyVendored ? [] : await inspectReach(desired, context);
  const differences = withOutdated(
    [...plan.differences, ...reach, ...store.filter((one) => !isExcused(one))],
    desired,
    context,
  );
  const warnings: Warning[] = [
    ...differences
      .filter(isDebris)
      .map(({ path }) => warning("debris", `${path} is runtime debris, and is not signed`)),
    ...linked.map(([name, { linkedRoot }]) =>
      warning("linked", `${name} is unsigned and local: it is linked to ${linkedRoot}`),
    ),
    ...readOnly.map((path) => warning("read-only", describeReadOnly(path))),
    ...desired.install.flatMap(({ name, withheld = [] }) =>
      withheld.map((one) => warning("withheld", describeWithheld(name, one))),
    ),
    ...desired.install.flatMap(describeLacking).map((message) => warning("left-out", message)),
    ...shadowedSkills(desired, context),
  ];
  if (store.some(isExcused)) context.warn("Hooks and servers cannot start for this user until `skilloci pull` has run");
  if (state.ledger.interrupted)
    warnings.push(warning("interrupted", "A run is under way or was cut off; `skilloci pull` finishes it"));
  return { desired, drift: differences.filter((difference) => !isDebris(difference)), warnings };
}

function isDebris({ problem }: Difference): boolean {
  return problem === "debris";
}

function warning(kind: Warning["kind"], message: string): Warning {
  return { kind, message };
}

/** Warns of each other skill with the same name that a harness reads, since harnesses differ in which one wins. */
function shadowedSkills({ workspace, profiles, install }: DesiredState, context: Context): Warning[] {
  const project = workspace.scope === "project" ? workspace.root : context.cwd;
  const read = profiles.flatMap((profile) => [
    ...skillFolders(profile, "project", project, context),
    ...skillFolders(profile, "user", context.home, context),
  ]);
  const placed = install.flatMap(({ desired }) => desired.folders.map(({ path }) => path));
  const homes = new Set([...new Set(placed.map((path) => dirname(path)))].map(realPathOf));
  const names = new Set(install.flatMap(({ bundle }) => bundle.components.skills.map(({ name }) => name)));
  return [...new Set(read)]
    .filter((folder) => existsSync(folder) && !homes.has(realPathOf(folder)))
    .flatMap((folder) => listIfPresent(folder).flatMap((name) => (names.has(name) ? [join(folder, name)] : [])))
    .filter((path) => !homes.has(dirname(realPathOf(path))))
    .map((path) =>
      warning("shadowed", `The skill ${basename(path)} is also at ${path}, and a harness may load that one instead`),
    );
}
