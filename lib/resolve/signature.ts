import { programsOf } from "../bundle/capabilities/programs.ts";
import { canonicalJson } from "../bundle/config.ts";
import type { Bundle } from "../bundle/model.ts";
import { SkillociError } from "../errors.ts";
import type { Session } from "../session.ts";
import { noteOf, signaturePath } from "../store/bundles.ts";
import { blobRecords, type Records, readRecord, readStoredBlob } from "../store/records.ts";
import { sha256 } from "../support/digest.ts";
import { type Acceptance, type AppliedRule, applyPolicy, type TrustRequest } from "../trust/policy/policy.ts";
import { requireUnrevoked } from "../trust/policy/revocation.ts";
import { findSignatures, type Signature, signatureSchema } from "../trust/signatures.ts";
import { describeSigner } from "../trust/signer.ts";
import { type SignatureVerdict, verifySignatures } from "../trust/verify.ts";
import type { Artifact, Repository } from "./artifact.ts";
import { capabilitiesOf, capabilitiesOfSource } from "./capabilities.ts";
import { requireConfinable } from "./policy/confinement.ts";
import { requireLinkAllowed, requireNothingDenied } from "./policy/content.ts";

/** An artifact that a trusted signer signed, or that was accepted unsigned on purpose. */
export interface Verified {
  readonly artifact: Artifact;
  readonly verdict: SignatureVerdict;
  /** Null when it is unsigned. */
  readonly signer: string | null;
  readonly records: Records;
  /** Where patches were applied to `artifact`: their texts by part, and the bundle without them. */
  readonly patches?: ReadonlyMap<string, string>;
  readonly unpatched?: Verified;
}

/** A verdict, with what `admit` still has to check once the bundle is read. */
export type Checked = SignatureVerdict & {
  readonly acceptance: Acceptance;
  readonly repository: Pick<Repository, "target">;
};

/** Asks the registry only when the store's signatures do not suffice. */
export async function checkSignature(
  session: Session,
  repository: Pick<Repository, "target">,
  request: TrustRequest,
  hints: readonly string[],
): Promise<Checked> {
  const { context } = session;
  const { digest } = request;
  const acceptance = applyPolicy(await session.policy(), request);
  const paths = acceptance.lists.flatMap(({ signers }) => signers.map((one) => signaturePath(context, digest, one)));
  const stored = [...new Set(paths)].flatMap((path) => readRecord(path, signatureSchema) ?? []);
  const candidates = async function* (): AsyncIterable<Signature> {
    yield* stored;
    yield* findSignatures(await repository.target(), digest, hints);
  };
  // Offline first, so that what is installed never causes a refresh of Sigstore's root.
  const verdict = await verifySignatures(digest, stored, acceptance, { ...context, offline: true }).catch(() =>
    verifySignatures(digest, candidates(), acceptance, context),
  );
  return { ...verdict, acceptance, repository };
}

/** Every bundle passes here, whatever it was resolved from. */
export async function admit(session: Session, signed: Artifact, verdict: Checked): Promise<Verified> {
  const { context } = session;
  const { artifact, readings = [] } = mayLackSettings(signed)
    ? await (await import("./earlier-settings.ts")).withEarlierSettings(signed, session)
    : { artifact: signed };
  const { digest, index, format, metadata } = artifact;
  const { repository, rules = [] } = verdict.acceptance;
  const name = `${repository}@${digest}`;
  requireUnrevoked(await session.policy(), name, { origins: index.origins, pins: index.pins });
  await requireContentAllowed(session, rules, name, artifact);
  const isOurs = format === "artifact" || format === "image";
  const blobs = isOurs ? metadata : [...metadata, noteOf(digest, index, artifact.codeId())];
  await refuseNewWhenOverdue(session, name, blobs);

  const records = new Map([...blobRecords(context, blobs), ...readings]);
  if (!verdict.signed) return { artifact, verdict, signer: null, records };
  for (const { signer, signature } of verdict.approvals)
    records.set(signaturePath(context, digest, signer), Buffer.from(canonicalJson(signature)));
  if (rules.some((rule) => rule.require?.length)) {
    const { requireAttestations } = await import("./policy/attestations.ts");
    for (const [path, bytes] of await requireAttestations(digest, verdict, context)) records.set(path, bytes);
  }
  return { artifact, verdict, signer: describeSigner(verdict.signer), records };
}

export async function requireContentAllowed(
  session: Session,
  rules: readonly AppliedRule[],
  name: string,
  artifact: Artifact,
): Promise<void> {
  const { index } = artifact;
  // The config alone may settle it, which works offline too.
  await requireNothingDenied(rules, name, async () => ({ list: programsOf(index) }));
  await requireNothingDenied(rules, name, () => capabilitiesOf(session, artifact));
  await requireConfinable(rules, name, index, () => capabilitiesOf(session, artifact));
}

/** The first release wrote no descriptions, and did not say what it left out. */
function mayLackSettings({ repository, index: { components, descriptions, files } }: Artifact): boolean {
  if (!repository || components.settings) return false;
  const isFirstRelease = !descriptions && files.some(({ path }) => /(plugin|-extension)\.json$/.test(path));
  return isFirstRelease || (components.omitted ?? []).some((line) => /: `(userConfig|settings)` /.test(line));
}

/** A working tree has no digest, so only rules and the revocation of its sources apply. */
export async function admitLink(session: Session, root: string, bundle: Bundle): Promise<void> {
  await requireLinkAllowed(await session.policy(), root, bundle, () => capabilitiesOfSource(bundle));
}

/** What the store holds already keeps working, also in a new clone or worktree. */
async function refuseNewWhenOverdue(session: Session, name: string, [first]: readonly Buffer[]): Promise<void> {
  const overdue = await session.overduePolicy();
  if (!overdue || (first && readStoredBlob(session.context, sha256(first)))) return;
  const { from, checkedAt, expiresAt } = overdue;
  if (expiresAt && Date.parse(expiresAt) < Date.now()) {
    throw new SkillociError("policy-denied", `${name} is new here, and the policy has expired`, {
      details: [`${from} expired at ${expiresAt}`],
      hint: "Ask whoever keeps the policy to push it again, and whoever keeps its mirror to copy it.",
    });
  }
  throw new SkillociError("policy-denied", `${name} is new here, and the policy is past its maxAge`, {
    details: [`${from} was last refreshed at ${checkedAt}`],
    hint: "Run the command again when the policy's registry can be reached.",
  });
}
