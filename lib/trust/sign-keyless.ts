import { bundleToJSON } from "@sigstore/bundle";
import { CIContextProvider, DSSEBundleBuilder, FulcioSigner, InternalError } from "@sigstore/sign";
import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import type { JsonObject } from "../support/json.ts";
import { readIdentity, verifyCertified } from "./certificate.ts";
import { flag, type Identity, identityFlags } from "./identity.ts";
import { publicSigstore } from "./public-sigstore.ts";
import { servicesOf } from "./services.ts";
import type { Signing, SigningOptions } from "./sign.ts";
import { describeSigner } from "./signer.ts";
import { PAYLOAD_TYPE, preAuthEncoding } from "./statement.ts";
import { loadTrustedRoot } from "./trusted-root.ts";
import { FETCH, witnessesOf } from "./witnesses.ts";

const TOKEN_HINT =
  "On GitHub Actions, give the job `permissions: id-token: write`. " +
  "Elsewhere, set SIGSTORE_ID_TOKEN to an OIDC token whose audience is `sigstore`.";

export async function loadKeylessSigning(options: SigningOptions, context: Context): Promise<Signing> {
  const trustedRoot = options.trustedRoot === undefined ? undefined : loadTrustedRoot(options.trustedRoot, context.cwd);
  if (context.offline) {
    throw new SkillociError("offline", "Keyless signing needs the network", {
      hint: "Drop --offline, or sign with a key.",
    });
  }
  // Asked for again when signing, since a CI's token can expire during a long upload.
  const getToken = (): Promise<string> => identityToken(context);
  await getToken();
  const services = await servicesOf(options, context);
  const authority = new FulcioSigner({ fulcioBaseURL: services.fulcio, identityProvider: { getToken }, ...FETCH });
  const witnesses = witnessesOf(services);

  let identity: Identity | undefined;
  return {
    get description() {
      return identity ? describeSigner({ ...identity, trustedRoot }) : "the CI's identity";
    },
    get trustFlags() {
      const root = options.trustedRoot === undefined ? "" : ` ${flag("trusted-root", options.trustedRoot)}`;
      return (identity ? identityFlags(identity) : "--identity ID --issuer URL") + root;
    },
    async prepare(statement) {
      const signature = await authority.sign(preAuthEncoding(statement)).catch(explain);
      if (signature.key.$case !== "x509Certificate") throw new Error("Fulcio returned no certificate");
      identity = readIdentity(signature.key.certificate);
      const builder = new DSSEBundleBuilder({ signer: { sign: async () => signature }, witnesses });
      const finish = async (): Promise<object> => {
        const bundle = bundleToJSON(await builder.create({ data: statement, type: PAYLOAD_TYPE }).catch(explain));
        return verifiable(bundle, statement, trustedRoot ?? (await publicSigstore(context, "now")).trustedRoot);
      };
      return { signer: { ...identity, trustedRoot }, finish };
    },
  };
}

async function identityToken({ env }: Context): Promise<string> {
  const given = env.SIGSTORE_ID_TOKEN?.trim();
  if (given && /^[\w-]+\.[\w-]+\.[\w-]*$/.test(given)) return given;
  if (given)
    throw new SkillociError("invalid-input", "SIGSTORE_ID_TOKEN is not a JSON Web Token", { hint: TOKEN_HINT });
  if (!env.ACTIONS_ID_TOKEN_REQUEST_URL && env.BUILDKITE !== "true") {
    throw new SkillociError("invalid-input", "Keyless signing found no OIDC token", { hint: TOKEN_HINT });
  }
  const token = await new CIContextProvider("sigstore").getToken().catch(() => undefined);
  if (token) return token;
  throw new SkillociError("network", "The CI did not hand out an OIDC token", { hint: TOKEN_HINT });
}

/** A signature that consumers would refuse is not published. */
function verifiable(bundle: object, statement: Buffer, trustedRoot: JsonObject | undefined): object {
  try {
    verifyCertified(bundle, preAuthEncoding(statement), trustedRoot);
    return bundle;
  } catch (cause) {
    throw new SkillociError("untrusted-signer", `The new signature does not verify: ${messageOf(cause)}`, {
      hint: "Check that the trusted root is current and belongs to these services, and name a log if it lists one.",
    });
  }
}

function explain(error: unknown): never {
  if (!(error instanceof InternalError)) throw error;
  if (error.cause instanceof SkillociError) throw error.cause;
  // The library's message for this one quotes the token.
  if (error.code === "IDENTITY_TOKEN_PARSE_ERROR") {
    throw new SkillociError("invalid-input", "The OIDC token has no subject or verified email", { hint: TOKEN_HINT });
  }
  throw new SkillociError("network", `Keyless signing failed: ${error.message}`, {
    details: error.cause ? [messageOf(error.cause)] : [],
    hint: "Check that the Sigstore services can be reached and accept this token's issuer, then run the command again.",
  });
}
