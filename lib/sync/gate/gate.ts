import { SkillociError } from "../../errors.ts";
import { isStartedByAgent } from "../../harness/detect.ts";
import { saveInstalledEntries } from "../../project/installed.ts";
import type { Project } from "../../project/project.ts";
import type { ResolvedEntry } from "../../resolve/lock-entry.ts";
import type { Review } from "../../resolve/review.ts";
import type { Planned } from "../plan.ts";
import { isNamedByPolicy, saveAccepted, saveUnrecorded } from "./accepted.ts";
import {
  type Move,
  type NewSigner,
  type Question,
  questionAbout,
  questionsAboutLeaving,
  signerOf,
} from "./questions.ts";
import { capabilityLines, reasonsOf } from "./reasons.ts";

// Anyone who can push a branch can write a lockfile, so its word is not yet this user's word.

export interface GateOptions {
  /** The answer to all that needs a yes. A function is asked only when something does. */
  readonly approve?: boolean | ((reviews: readonly Review[], questions: readonly Question[]) => Promise<boolean>);
  /** Asked in place of `approve` about a signer, or unsigned content, that only the lockfile vouches for. */
  readonly confirmSigners?: (signers: readonly NewSigner[]) => Promise<boolean>;
}

/** What passed the gate. */
export interface Passed {
  readonly bundles: readonly ResolvedEntry[];
  /** Those that this user said yes to, which counts in every clone. The others count in this one. */
  readonly answered?: readonly string[];
}

/** Every command that installs the lockfile passes here, before anything is written or started. */
export async function passGate(
  project: Project,
  bundles: readonly ResolvedEntry[],
  moves: readonly Move[],
  options: GateOptions,
): Promise<Passed> {
  const questions = await openQuestions(project, bundles, moves);
  const answered = await requireYes(project, questions, options);
  const named = moves.filter(({ named, review }) => named || !review).map(({ name }) => name);
  return { bundles, answered: options.approve === true ? bundles.map(({ name }) => name) : [...answered, ...named] };
}

/** For a command that installs on the side, and asks nobody. */
export async function requireAccepted(project: Project, bundles: readonly ResolvedEntry[]): Promise<void> {
  const questions = await openQuestions(project, bundles);
  if (questions.length > 0) throw await refusal(project, questions, true);
}

export async function openQuestions(
  project: Project,
  bundles: readonly ResolvedEntry[],
  moves: readonly Move[] = [],
): Promise<Question[]> {
  const moveOf = ({ name }: ResolvedEntry): Move | undefined => moves.find((move) => move.name === name);
  const found = await Promise.all(bundles.map((entry) => questionAbout(project, entry, moveOf(entry))));
  return [...found.flatMap((question) => question ?? []), ...questionsAboutLeaving(project)];
}

/** Gives the names that someone said yes to. Where nobody can be asked, only a script gets past, and only with the lockfile. */
export async function requireYes(
  project: Pick<Project, "context">,
  questions: readonly Question[],
  { approve, confirmSigners }: GateOptions,
): Promise<string[]> {
  const { context } = project;
  const signers = confirmSigners ? questions.flatMap(({ newSigner }) => newSigner ?? []) : [];
  if (signers.length > 0 && !(await confirmSigners?.(signers))) throw await refusal(project, questions);
  const isAnswered = ({ newSigner, newPatches, isOwnChange, lostGuards = [] }: Question): boolean =>
    Boolean(confirmSigners && newSigner && !newPatches && !isOwnChange && lostGuards.length === 0);
  const open = questions.filter((question) => !isAnswered(question));
  if (open.length === 0 || approve === true) return questions.map(({ name }) => name);
  if (approve) {
    const reviews = open.flatMap(({ review }) => review ?? []);
    if (await approve(reviews, open)) return questions.map(({ name }) => name);
    throw await refusal(project, open);
  }
  const stopsScript = open.some((one) => one.isOwnChange || one.getsSecrets || one.patchesInstalled);
  if (stopsScript || (await isStartedByAgent(context))) throw await refusal(project, open);
  for (const { name, lostGuards, misplaced } of open)
    if (lostGuards?.length || misplaced)
      for (const reason of reasonsOf({ name, lostGuards, misplaced })) context.warn(reason);
  for (const { name, newPatches = {} } of open)
    for (const part of Object.keys(newPatches))
      context.warn(`${name}: ${part} has an UNSIGNED patch that you have not reviewed`);
  return signers.map(({ name }) => name);
}

/** Once the plan is applied. A bundle that it left as it was stays as it was recorded. */
export async function rememberPassed(project: Project, passed: Passed, { desired }: Planned): Promise<void> {
  const installed = passed.bundles.filter(({ name }) => desired.install.some((one) => one.name === name));
  await rememberYes(project, { ...passed, bundles: installed });
  if (installed.length > 0)
    saveInstalledEntries(project.context, project.state, new Map(installed.map(({ name, locked }) => [name, locked])));
}

export async function rememberYes(project: Project, { bundles, answered = [] }: Passed): Promise<void> {
  for (const { name, locked, verified } of bundles) {
    // What a policy grants ends with that policy.
    if (await isNamedByPolicy(project, locked)) continue;
    saveUnrecorded(project, name, locked, signerOf(verified));
    saveAccepted(project, name, locked, signerOf(verified), answered.includes(name) ? "everywhere" : "clone");
  }
}

async function refusal(
  { context }: Pick<Project, "context">,
  questions: readonly Question[],
  isOnTheSide = false,
): Promise<SkillociError> {
  const { reviewLines } = await import("../../resolve/review.ts");
  const details = await Promise.all(
    questions.map(async (question) => [
      ...reasonsOf(question),
      ...(question.review ? reviewLines(question.review) : await capabilityLines(question)),
    ]),
  );
  const names = questions.map(({ name }) => name).join(", ");
  const who = (await isStartedByAgent(context))
    ? "Show this to the person whom you work for. If they agree"
    : "Read what is listed. To accept it";
  return new SkillociError("needs-approval", `The change to ${names} needs your yes, so nothing was changed`, {
    details: details.flat(),
    advice: (command) => (isOnTheSide ? `Run ${command("pull")} first.` : `${who}, run the same command with --yes.`),
  });
}
