import { parse, resolve } from "node:path";
import type { CommonOptions } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { loadProfiles } from "../harness/catalog.ts";
import type { Backup } from "../install/backup.ts";
import { Boundary } from "../install/boundary.ts";
import { planPlace } from "../install/plan-place.ts";
import { transact } from "../install/transaction.ts";
import type { RegistryOptions } from "../oci/open.ts";
import { readProjectAt } from "../project/project.ts";
import { findWorkspace, type ScopeOptions, selectLocked } from "../project/workspace.ts";
import type { Artifact } from "../resolve/artifact.ts";
import { openReference } from "../resolve/open.ts";
import { requireAlsoSignedBy, verifyLocked } from "../resolve/verified.ts";
import { type Session, underCurrentPolicy, withSession } from "../session.ts";
import { isInside, realPathOf } from "../support/files.ts";
import type { WriteOptions } from "../sync/apply.ts";
import { isNamedByPolicy } from "../sync/gate/accepted.ts";
import { type GateOptions, requireYes } from "../sync/gate/gate.ts";
import { beyondAccepted } from "../sync/gate/questions.ts";
import { nativePluginOf } from "../sync/native-plugin.ts";
import { misplacementOf } from "../trust/belonging.ts";
import { signersFromOptions, type TrustOptions } from "../trust/signer.ts";

export interface PullPluginOptions
  extends CommonOptions,
    GateOptions,
    ScopeOptions,
    TrustOptions,
    WriteOptions,
    RegistryOptions {
  /** Default: the lockfile's bundle; `as` chooses among several. */
  readonly reference?: string;
  readonly as?: string;
  readonly harness: string;
  readonly pluginDir: string;
}

export interface PullPluginResult {
  readonly name: string;
  readonly version?: string;
  readonly digest: string;
  readonly signer: string | null;
  readonly pluginDir: string;
  readonly changed: boolean;
  readonly dryRun: boolean;
  readonly backups: readonly Backup[];
  /** What to run so that the harness installs it. */
  readonly install: readonly string[];
}

/** Unpacks a verified bundle as one harness's native plugin. It touches neither the lockfile nor the harness. */
export function pullPlugin(options: PullPluginOptions): Promise<PullPluginResult> {
  return withSession(options, (session) => underCurrentPolicy(() => unpackPlugin(session, options)));
}

async function unpackPlugin(session: Session, options: PullPluginOptions): Promise<PullPluginResult> {
  await session.refreshPolicy();
  const { context } = session;
  const { dryRun = false, force = false } = options;
  const named = resolve(context.cwd, options.pluginDir);
  // Anywhere but inside .git.
  const path = new Boundary([parse(named).root]).follow(named);
  if ([context.cwd, context.home].some((folder) => isInside(path, realPathOf(folder)))) {
    throw new SkillociError("invalid-input", `${path} holds your home or working folder`, {
      hint: "Give --plugin-dir a folder of its own.",
    });
  }
  const [profile] = await loadProfiles([options.harness], context);
  if (!profile?.packaging && !profile?.manifest) {
    throw new SkillociError("invalid-input", `${options.harness} has no native plugin format that skilloci knows`, {
      hint: "Leave out --plugin-dir to install the bundle directly.",
    });
  }
  const { artifact, signer } = await verifiedArtifact(session, options);
  const { files, install } = await nativePluginOf(session, artifact, profile, path);

  const { name, version } = artifact.index;
  const { differences, replacement } = planPlace(
    { path, bundle: name, wanted: files, owned: [] },
    { force, modes: context.platform !== "win32" },
  );
  if (!force && differences.some(({ problem }) => problem === "in-the-way" || problem === "added")) {
    throw new SkillociError("conflict", `${path} holds something else`, {
      hint: "Name an empty folder, or add --force to back this one up and replace it.",
    });
  }
  let backups: readonly Backup[] = [];
  if (replacement && !dryRun) {
    const plan = { replacements: [replacement], edits: [] };
    const contents = new Map([[name, artifact.content]]);
    ({ backups } = await transact(
      {
        plan,
        contents,
        force,
        root: path,
        stateFolder: session.scratch(),
        beforeCommit: () => session.requireSamePolicy(),
      },
      context,
    ));
  }
  return {
    name,
    version,
    digest: artifact.digest,
    signer,
    pluginDir: path,
    changed: replacement !== undefined,
    dryRun,
    backups,
    install,
  };
}

async function verifiedArtifact(
  session: Session,
  options: PullPluginOptions,
): Promise<{ artifact: Artifact; signer: string | null }> {
  if (options.reference !== undefined) {
    const opened = await openReference(session, options.reference, options, "required");
    const { name } = opened.artifact.index;
    const misplaced = opened.verdict && misplacementOf(opened.locator.repository, name, opened.verdict);
    if (misplaced && !options.dryRun)
      await requireYes(session, [{ name, misplaced, isOwnChange: misplaced.isCertain }], options);
    return opened;
  }
  const project = readProjectAt(session, findWorkspace(options, session.context));
  const { workspace, state } = project;
  const [first, ...others] = selectLocked(workspace, state, options.as);
  if (!first || others.length > 0)
    throw new SkillociError("invalid-input", "Several bundles are locked", { hint: "Choose one with --as NAME." });
  const [name, locked] = first;
  if (locked.skills)
    session.context.warn("A native plugin holds every skill of the bundle, not only those in the lockfile");
  await requireAlsoSignedBy(session, workspace, locked, await signersFromOptions(options, session.context));
  const verified = await verifyLocked(session, workspace, name, locked);
  const whole = { name, locked: { ...locked, skills: undefined, exclude: undefined }, verified };
  const isCovered = options.dryRun || (await isNamedByPolicy(project, locked));
  const unaccepted = isCovered ? undefined : await beyondAccepted(project, whole);
  if (unaccepted) await requireYes(project, [{ name, ...unaccepted }], options);
  return verified;
}
