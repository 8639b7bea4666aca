import { join } from "node:path";
import * as v from "valibot";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import type { Session } from "../session.ts";
import { readRecord, saveRecords } from "../store/records.ts";
import { hexOf } from "../support/digest.ts";
import { latestOf, type SignedNotice, signedNoticeSchema, verifiedNotices } from "../trust/deprecation.ts";
import type { Deprecation } from "../trust/deprecation-model.ts";
import { applyPolicy, type SignerList, type TrustRequest } from "../trust/policy/policy.ts";
import { sameSigner } from "../trust/signer.ts";
import type { Repository } from "./artifact.ts";

/** What this user has learnt of a version so far. It makes no request. */
export async function knownDeprecation(session: Session, request: TrustRequest): Promise<Deprecation | undefined> {
  const known = readNotices(session.context, request.digest);
  return known.length > 0 ? deprecationIn(known, await listsFor(session, request)) : undefined;
}

/**
 * Asks the registry, and keeps the answer. A deprecation is advice, so where the registry cannot say, what is known
 * serves. A notice that was seen once stands until a later one, also behind a mirror that lacks it.
 */
export async function findDeprecation(
  session: Session,
  repository: Pick<Repository, "target">,
  request: TrustRequest,
): Promise<Deprecation | undefined> {
  const { context } = session;
  const { digest } = request;
  const lists = await listsFor(session, request);
  if (lists.length === 0) return undefined;
  const found = await repository
    .target()
    .then((target) => verifiedNotices(target, digest, lists, context))
    .catch(noneIfRefused);
  const notices = [
    ...new Map([...readNotices(context, digest), ...found].map((one) => [JSON.stringify(one), one])).values(),
  ];
  try {
    if (found.length > 0) saveRecords(new Map([[pathOf(context, digest), Buffer.from(JSON.stringify(notices))]]));
  } catch {
    // With a read-only home, only `status` goes without it.
  }
  return deprecationIn(notices, lists);
}

function deprecationIn(notices: readonly SignedNotice[], [list]: readonly SignerList[]): Deprecation | undefined {
  return latestOf(notices.filter(({ signer }) => list?.signers.some((one) => sameSigner(one, signer))))?.deprecated;
}

/** None for what is unsigned, or what the policy refuses. */
async function listsFor(session: Session, request: TrustRequest): Promise<readonly SignerList[]> {
  const { files } = await session.loadedPolicy();
  try {
    return applyPolicy(files, request).lists;
  } catch (error) {
    return noneIfRefused(error);
  }
}

function noneIfRefused(error: unknown): [] {
  if (error instanceof SkillociError) return [];
  throw error;
}

function readNotices(context: Context, digest: string): SignedNotice[] {
  return readRecord(pathOf(context, digest), v.array(signedNoticeSchema)) ?? [];
}

function pathOf({ dirs }: Context, digest: string): string {
  return join(dirs.store, "deprecations", `${hexOf(digest)}.json`);
}
