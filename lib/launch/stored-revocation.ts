import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../context.ts";
import { hintFrom } from "../errors.ts";
import { type StoredBundle, signaturePath } from "../store/bundles.ts";
import type { Policy } from "../trust/policy/policy.ts";
import { LEAVE_REVOKED, revocationOf, revokedSigners } from "../trust/policy/revocation.ts";

export interface StoredRevocation {
  readonly message: string;
  readonly hint: string;
  /** Only its signing key is revoked, so a newer signature would allow it again. */
  readonly byKey: boolean;
}

const KEY_HINT =
  "Run `skilloci enforce`: it takes a newer signature if there is one, and otherwise removes the bundle.";

/** With `uses`, only the signatures which that install rests on are looked at. */
export function revocationOfStored(
  policy: Policy,
  { digest, name = digest, version, origins, pins }: StoredBundle,
  uses: readonly string[] | undefined,
  context: Context,
): StoredRevocation | undefined {
  const title = version ? `${name} ${version}` : name;
  const reason = revocationOf(policy, { digest, origins, pins });
  if (reason) return { message: `${title} ${reason}`, hint: hintFrom(LEAVE_REVOKED), byKey: false };
  const signers = revokedSigners(policy).filter((signer) => {
    const path = signaturePath(context, digest, signer);
    return uses ? uses.some((used) => join(context.dirs.store, used) === path) : existsSync(path);
  });
  const keyReason = revocationOf(policy, { signers });
  return keyReason ? { message: `${title} ${keyReason}`, hint: KEY_HINT, byKey: true } : undefined;
}
