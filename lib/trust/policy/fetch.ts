import type { Context } from "../../context.ts";
import { SkillociError } from "../../errors.ts";
import { type RegistryOptions, type Timeouts, usingTarget } from "../../oci/open.ts";
import { findSignatures } from "../signatures.ts";
import { verifySignatures } from "../verify.ts";
import { unpackPolicy } from "./artifact.ts";
import { readPolicy } from "./file.ts";
import type { VerifiedCopy } from "./kept.ts";
import type { Include } from "./policy.ts";
import { parsePolicyReference, signedNameOf } from "./reference.ts";

const TELL = "The registry or a mirror is out of date, or was tampered with. Tell whoever keeps the policy.";

/** What the registry serves now, once it is known to be this very policy, signed, and no older than the kept copy. */
export function fetchPolicy(
  include: Include,
  kept: VerifiedCopy | undefined,
  context: Context,
  options: RegistryOptions & { readonly timeouts?: Timeouts },
): Promise<VerifiedCopy> {
  const { from, signers, threshold } = include;
  const { repository, tag } = parsePolicyReference(from);
  return usingTarget(repository, context, options, async (target) => {
    const manifest = await target.resolve(tag);
    if (!manifest) {
      throw new SkillociError("registry-not-found", `${repository} has no tag ${tag}`, {
        hint: "Check `include` in your policy. `skilloci policy push` publishes one.",
      });
    }
    const { digest } = manifest.descriptor;
    if (digest === kept?.digest) return kept;

    const lists = [{ signers, threshold, policyFile: "your policy's `include`" }];
    const acceptance = { repository, unsigned: false, lists };
    const verdict = await verifySignatures(digest, findSignatures(target, digest, []), acceptance, context);
    const published = await unpackPolicy(target, manifest);
    if (!verdict.signed || !published)
      throw new SkillociError("bad-artifact", `${from} is not a policy`, { hint: TELL });
    const { name, serial } = published;
    if (name !== signedNameOf(include.publishedAs ?? from)) {
      throw new SkillociError("digest-mismatch", `${from} holds another policy, which was published as ${name}`, {
        hint: `If it was copied there on purpose, add \`publishedAs: ${name}\` to the include. If not, tell whoever keeps the policy.`,
      });
    }
    if (kept && serial <= kept.serial) {
      const message = `${from} now has serial ${serial}, which is not above the ${kept.serial} verified before`;
      throw new SkillociError("digest-mismatch", message, { hint: TELL });
    }
    // One that this release cannot read must not replace one that it can.
    await readPolicy(published.policy, { path: from });
    return { ...published, digest, signers: verdict.approvals.map(({ signer }) => signer) };
  });
}
