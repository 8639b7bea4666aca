import { Collector } from "../catalog/collect.ts";
import { earlierReleases, requireCatalogOrNothing } from "../catalog/earlier.ts";
import { DEFAULT_TAG, packCatalog } from "../catalog/format.ts";
import { describeLeftOut, nothingPublished } from "../catalog/left-out.ts";
import { parseRequest } from "../catalog/repositories.ts";
import { Reviewer } from "../catalog/review.ts";
import { type CatalogTrustOptions, namedSigners } from "../catalog/signers.ts";
import type { CommonOptions } from "../context.ts";
import { type ErrorCode, SkillociError } from "../errors.ts";
import { EMPTY_CONFIG } from "../oci/manifest.ts";
import { type RegistryOptions, usingTarget } from "../oci/open.ts";
import { parseReference } from "../oci/reference.ts";
import { withSession } from "../session.ts";
import { requireWhole } from "../trust/policy/load.ts";
import { publishSigned } from "../trust/publish.ts";
import { requireSigning, type SigningOptions } from "../trust/sign.ts";
import { describeSigner } from "../trust/signer.ts";
import { statementFor } from "../trust/statement.ts";

/** `key` signs the catalogue. Bundles may be signed by it, by `bundleKeys`, by `identity`, or as the policy says. */
export interface PushCatalogOptions
  extends CommonOptions,
    RegistryOptions,
    Omit<SigningOptions, "unsigned">,
    Omit<CatalogTrustOptions, "key" | "allowUnsigned"> {
  /** Default tag: `latest`. */
  readonly reference: string;
  /** Each a repository, with an optional tag or range, or a prefix that ends in `/`. */
  readonly repositories: readonly string[];
  /** Publish nothing if anything has to be left out. */
  readonly strict?: boolean;
  readonly dryRun?: boolean;
  /** Replace what the tag holds, even if it is a version or no catalogue. */
  readonly force?: boolean;
}

export interface PushCatalogResult {
  readonly repository: string;
  readonly tag: string;
  readonly digest: string;
  readonly signer: string;
  /** What a reader gives to `search`. */
  readonly trustFlags: string;
  readonly bundles: readonly { readonly name: string; readonly repository: string; readonly tags: readonly string[] }[];
  /** How many versions were taken over from the earlier catalogue. */
  readonly reused: number;
  readonly leftOut: readonly { readonly reference: string; readonly code: ErrorCode; readonly message: string }[];
  readonly changed: boolean;
  readonly dryRun: boolean;
}

/** Verifies the bundles of some repositories, and publishes a signed list of them. */
export function pushCatalog(options: PushCatalogOptions): Promise<PushCatalogResult> {
  return withSession(options, async (session) => {
    const { context } = session;
    const { force, dryRun = false } = options;
    const { repository, tag = DEFAULT_TAG, range, digest } = parseReference(options.reference);
    if (range || digest || options.repositories.length === 0) {
      throw new SkillociError("invalid-input", "A catalogue needs a repository or tag of its own, and some to list", {
        hint: `For example: skilloci catalog push ${repository} ghcr.io/org/skills ghcr.io/org/tools`,
      });
    }
    const requests = [...new Set(options.repositories)].map((text) => parseRequest(text, context.cwd));
    // One trusted root serves whichever of the two is keyless.
    const rootIf = (used: unknown): string | undefined => (used ? options.trustedRoot : undefined);
    const named = await namedSigners({ ...options, key: undefined, trustedRoot: rootIf(options.identity) }, context);
    const trustedRoot = rootIf(options.keyless || !options.identity);
    const signing = await requireSigning({ ...options, trustedRoot }, context);
    const { signer: own } = await signing.prepare(statementFor(EMPTY_CONFIG.descriptor.digest));
    requireWhole(await session.refreshPolicy());

    return usingTarget(repository, context, { ...options, write: true }, async (target) => {
      if (!force) await requireCatalogOrNothing(target, tag);
      const earlier = await earlierReleases(target, tag, signing, context);
      const reviewer = new Reviewer({ own, named: named.map(({ signer }) => signer) }, earlier);
      const collector = new Collector(repository, session, reviewer, options);
      context.step("Verifying the bundles");
      const listed = await collector.collect(requests);
      const { leftOut } = collector;
      if (listed.length === 0 || (options.strict && leftOut.length > 0)) throw nothingPublished(leftOut);
      for (const one of leftOut) context.warn(`Left out ${describeLeftOut(one)}`);

      const { manifest, blobs } = packCatalog(listed);
      const changed = (await target.resolve(tag))?.descriptor.digest !== manifest.descriptor.digest;
      const upload = async (): Promise<void> => {
        for (const { descriptor, bytes } of changed ? [...blobs, manifest] : []) await target.push(descriptor, bytes);
      };
      if (dryRun) target.discard?.();
      else await publishSigned(target, { manifest, tag, upload, signing, force }, context);
      return {
        ...{ repository, tag, digest: manifest.descriptor.digest },
        ...{ signer: describeSigner(own), trustFlags: signing.trustFlags },
        bundles: listed.map((releases) => {
          const [first] = releases;
          return { name: first.name, repository: first.repository, tags: releases.map((one) => one.tag) };
        }),
        reused: listed.flat().filter((release) => reviewer.isReused(release)).length,
        leftOut: leftOut.map(({ reference, error: { code, message } }) => ({ reference, code, message })),
        ...{ changed, dryRun },
      };
    });
  });
}
