import * as v from "valibot";
import { DIGEST_PATTERN } from "../../support/digest.ts";
import { isRecord } from "../../support/values.ts";
import { jsonObjectSchema } from "../signer.ts";

// A prefix that can never match would leave its repositories to a looser rule.
const PREFIX_PATTERN =
  /^(?:\*|(?:oci|oci-archive|link):[^*]*|git(?:hub)?:[^*#]*|git\+[a-z]+:\/\/\/?[^*#/][^*#]*|(?:[A-Za-z0-9.-]+|\[[0-9a-f:]+\])(?::\d+)?(?:\/[a-z0-9._-]+)*\/?)$/;

/** Room for about 100,000 revoked digests. */
export const MAX_POLICY_BYTES = 8 * 1024 * 1024;

/** What a rule can keep out. */
const DENIALS = ["hooks", "servers", "unpinned", "git"] as const;
export type DeniedKind = (typeof DENIALS)[number];

const keyFields = {
  key: v.optional(v.pipe(v.string(), v.description("A public key file, relative to the policy"))),
  publicKey: v.optional(v.pipe(v.string(), v.description("A public key, as PEM or as in the lockfile"))),
};

const signerEntrySchema = v.strictObject({
  ...keyFields,
  identity: v.optional(v.string()),
  issuer: v.optional(v.string()),
  sourceRepository: v.optional(v.string()),
  trustedRoot: v.optional(v.union([v.string(), jsonObjectSchema])),
});

// A list is checked outside the union, which would hide which of its fields is wrong.
const signerListSchema = v.array(signerEntrySchema);
const anyOrListSchema = v.union([v.literal("any"), signerListSchema], "must be `any` or a list of signers");

// YAML's numbers arrive as they were typed.
const thresholdSchema = v.union(
  [v.pipe(v.number(), v.integer(), v.minValue(1)), v.pipe(v.string(), v.regex(/^[1-9]\d*$/, "must be 1 or more"))],
  "must be a whole number",
);

const ruleSchema = v.strictObject({
  prefix: v.pipe(
    v.string(),
    v.regex(
      PREFIX_PATTERN,
      'must be like ghcr.io/org, in lower case and with no scheme, tag or wildcard; or "*" for all',
    ),
  ),
  signers: v.optional(v.lazy((input) => (Array.isArray(input) ? signerListSchema : anyOrListSchema))),
  allowUnsigned: v.optional(v.boolean()),
  threshold: v.optional(thresholdSchema),
  deny: v.nullish(v.array(v.picklist(DENIALS))),
  require: v.nullish(v.array(v.picklist(["sbom", "provenance", "access", "sandbox"]))),
});

const durationSchema = v.pipe(v.string(), v.regex(/^[1-9]\d{0,8}[smhd]$/, "must be like 90s, 30m, 24h or 7d"));

const includeSchema = v.strictObject({
  from: v.pipe(v.string(), v.description("A published policy, such as ghcr.io/org/policy:current")),
  publishedAs: v.optional(v.pipe(v.string(), v.description("Its first reference, if `from` names a copy"))),
  signers: v.pipe(signerListSchema, v.minLength(1, "must name who signs that policy")),
  threshold: v.optional(thresholdSchema),
  maxAge: v.optional(durationSchema),
});

const reason = v.nullish(v.pipe(v.string(), v.description("Why it is revoked. Colleagues see this.")));
const digestSchema = v.pipe(v.string(), v.regex(DIGEST_PATTERN, "must be sha256: and 64 lower-case hex digits"));
const digestEntrySchema = v.strictObject({ digest: digestSchema, reason });
const eitherDigestSchema = v.union([digestSchema, digestEntrySchema], "must be a digest, or `digest` with `reason`");

const packageSchema = v.strictObject({
  purl: v.pipe(v.string(), v.description("Such as pkg:npm/some-sdk or pkg:pypi/some-sdk")),
  versions: v.optional(v.pipe(v.string(), v.description('A range, such as ">=1.2, <1.4.2". Default: every version'))),
  reason,
});

export const policySchema = v.strictObject({
  $schema: v.optional(v.string()),
  expires: v.optional(
    v.pipe(durationSchema, v.description("How long after `policy push` the policy counts as current")),
  ),
  include: v.nullish(v.array(includeSchema)),
  rules: v.optional(v.array(ruleSchema)),
  install: v.nullish(
    v.array(v.pipe(v.string(), v.description("A bundle that `enforce` installs, such as ghcr.io/org/base:^1"))),
  ),
  revoked: v.nullish(
    v.strictObject({
      digests: v.nullish(
        v.array(
          v.lazy((input) =>
            typeof input === "string" ? digestSchema : isRecord(input) ? digestEntrySchema : eitherDigestSchema,
          ),
        ),
      ),
      keys: v.nullish(v.array(v.strictObject({ ...keyFields, reason }))),
      packages: v.nullish(v.array(packageSchema)),
    }),
  ),
});

export type SignerEntry = v.InferOutput<typeof signerEntrySchema>;
export type PackageEntry = v.InferOutput<typeof packageSchema>;
export type RuleEntry = v.InferOutput<typeof ruleSchema>;
export type IncludeEntry = v.InferOutput<typeof includeSchema>;
