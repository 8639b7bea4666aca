import type { Context } from "../context.ts";
import { type Advice, SkillociError } from "../errors.ts";
import { checkSigner, contentApproving, type SignedContent } from "./check.ts";
import type { Acceptance, SignerList } from "./policy/policy.ts";
import { claimedSigner, type Signature } from "./signatures.ts";
import { countParties, describeSigner, type Signer } from "./signer.ts";

export interface AcceptedSignature {
  readonly signer: Signer;
  readonly signature: Signature;
}

/** `approvals` holds every signature that counted, which is more than one under a threshold. */
export type SignatureVerdict =
  | (AcceptedSignature & { readonly signed: true; readonly approvals: readonly AcceptedSignature[] })
  | { readonly signed: false };

interface Refusal {
  readonly reason: string;
  /** True when naming this signer with flags would help. */
  readonly unlisted?: boolean;
}

/** The signers of one list whose signatures have been verified so far. */
interface Quorum {
  readonly list: SignerList;
  readonly approvals: AcceptedSignature[];
}

const NOBODY_NAMED: Refusal = { reason: "not checked, as no signer was named", unlisted: true };

type SignerListResult = { readonly signer: Signer } | Refusal;

/**
 * One signature has to satisfy every list, and a list with a threshold needs that many of its signers.
 * With a context that is online, a keyless signature may have the public Sigstore's root refreshed.
 */
export async function verifySignatures(
  manifestDigest: string,
  signatures: AsyncIterable<Signature> | Iterable<Signature>,
  acceptance: Acceptance,
  context?: Context,
): Promise<SignatureVerdict> {
  if (acceptance.unsigned) return { signed: false };
  const { lists } = acceptance;
  const quorums = lists.map((list): Quorum => ({ list, approvals: [] }));
  const refused: [Signature, Refusal][] = [];
  let main: AcceptedSignature | undefined;
  for await (const signature of signatures) {
    const outcomes = await checkLists(manifestDigest, signature, lists, context);
    for (const [position, quorum] of quorums.entries()) count(quorum, signature, outcomes[position]);
    const outcome = outcomes.find((one) => "reason" in one) ?? outcomes[0] ?? NOBODY_NAMED;
    if ("signer" in outcome) main ??= { signer: outcome.signer, signature };
    else refused.push([signature, outcome]);
    if (main && !quorums.some(isShort))
      return { signed: true, ...main, approvals: [main, ...quorums.flatMap(({ approvals }) => approvals)] };
  }
  const name = `${acceptance.repository}@${manifestDigest}`;
  const short = main && quorums.find(isShort);
  if (short) throw thresholdError(name, short);
  throw refused.length === 0 ? unsignedError(name, acceptance) : untrustedError(name, acceptance, refused);
}

/** One outcome for each list. */
async function checkLists(
  manifestDigest: string,
  signature: Signature,
  lists: readonly SignerList[],
  context: Context | undefined,
): Promise<SignerListResult[]> {
  const content = contentApproving(manifestDigest, signature);
  if (typeof content === "string") return [{ reason: content }];
  return Promise.all(lists.map((list) => findSigner(list, signature, content, context)));
}

/** A signer counts once, however often they signed. */
function count({ list, approvals }: Quorum, signature: Signature, outcome: SignerListResult | undefined): void {
  if (!list.threshold || !outcome || !("signer" in outcome)) return;
  const { signer } = outcome;
  if (countParties([signer, ...approvals.map((one) => one.signer)]) > approvals.length)
    approvals.push({ signer, signature });
}

function isShort({ list, approvals }: Quorum): boolean {
  return approvals.length < (list.threshold ?? 0);
}

async function findSigner(
  { signers, policyFile }: SignerList,
  signature: Signature,
  content: SignedContent,
  context: Context | undefined,
): Promise<SignerListResult> {
  let problem: string | undefined;
  for (const signer of signers) {
    const check = await checkSigner(signer, signature, content, context);
    if (check.valid) return { signer };
    problem ??= check.problem;
  }
  if (problem) return { reason: problem };
  return policyFile ? { reason: `not allowed by ${policyFile}` } : { reason: "not a trusted signer", unlisted: true };
}

function thresholdError(name: string, { list, approvals }: Quorum): SkillociError {
  const message = `${name} needs signatures by ${list.threshold} different signers, and has ${approvals.length}`;
  return new SkillociError("untrusted-signer", message, {
    details: [...approvals.map(({ signer }) => `signed by ${describeSigner(signer)}`), ...expected([list])],
    hint: "Ask another of those signers to run `skilloci sign REF`.",
  });
}

function unsignedError(name: string, { lists }: Acceptance): SkillociError {
  const sign = "Ask the publisher to run `skilloci sign REF`. If it was mirrored, `skilloci copy` keeps signatures.";
  return new SkillociError("unsigned", `${name} has no signature`, {
    details: expected(lists),
    hint: lists.length > 0 ? sign : `${sign} To accept it as it is, add --allow-unsigned.`,
  });
}

function untrustedError(name: string, { lists }: Acceptance, refused: readonly [Signature, Refusal][]): SkillociError {
  const found = refused.map(([signature, { reason }]) => `claims ${claimedSigner(signature).description}: ${reason}`);
  const flags = new Set(
    refused.filter(([, { unlisted }]) => unlisted).map(([signature]) => claimedSigner(signature).flags),
  );
  const choices = [...flags].join(", or: ");
  const confirm = "Confirm the signer with the publisher, by some way other than this registry.";
  const advice: Advice = (command) => {
    if (!choices) return "Ask the publisher to sign it as a trusted signer, with `skilloci sign REF`.";
    if (lists.length === 0) return `${confirm} Then run the same command with: ${choices}`;
    return `${confirm} Only if it is theirs, give this to the first \`pull\` or to ${command("trust", "add")}: ${choices}`;
  };
  const message =
    lists.length > 0 ? `${name} is not signed by a trusted signer` : `No signer is trusted yet for ${name}`;
  return new SkillociError("untrusted-signer", message, { details: [...new Set(found), ...expected(lists)], advice });
}

function expected(lists: readonly SignerList[]): string[] {
  return lists.flatMap(({ signers, policyFile }) =>
    signers.map((signer) => `${policyFile ? `${policyFile} allows` : "trusted:"} ${describeSigner(signer)}`),
  );
}
