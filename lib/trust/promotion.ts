import type { Context } from "../context.ts";
import type { RegistryOptions } from "../oci/open.ts";
import type { Target } from "../oci/target.ts";
import { loadPolicy, requireWhole } from "./policy/load.ts";
import { applyPolicy } from "./policy/policy.ts";
import { findSignatures } from "./signatures.ts";
import { describeSigner, signersFromOptions, type TrustOptions } from "./signer.ts";
import { verifySignatures } from "./verify.ts";

/** Checks a copy's source as `pull` would, and says who signed it. With no signer or policy named, it checks nothing. */
export async function checkPromotion(
  source: Target,
  digest: string,
  options: Omit<TrustOptions, "allowUnsigned"> & RegistryOptions,
  context: Context,
): Promise<string | undefined> {
  const signers = await signersFromOptions(options, context);
  if (signers.length === 0 && options.policy === undefined) return undefined;
  const acceptance = applyPolicy(requireWhole(await loadPolicy(context, options)), {
    repository: source.name,
    digest,
    signers,
  });
  const verdict = await verifySignatures(digest, findSignatures(source, digest, []), acceptance, context);
  return verdict.signed ? describeSigner(verdict.signer) : undefined;
}
