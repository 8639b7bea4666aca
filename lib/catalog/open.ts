import { SkillociError } from "../errors.ts";
import { parseReference } from "../oci/reference.ts";
import { loadSettings } from "../oci/settings.ts";
import { checkSignature } from "../resolve/signature.ts";
import { resolveBundle, trustFromOptions } from "../resolve/verified.ts";
import type { Session, SessionOptions } from "../session.ts";
import { type Catalog, catalogOf, DEFAULT_TAG, isCatalog } from "./format.ts";
import type { Reader } from "./pull-line.ts";
import { type CatalogTrustOptions, flagWords, namedSigners } from "./signers.ts";

export interface OpenedCatalog extends Catalog {
  readonly reference: string;
  readonly reader: Reader;
}

/** Verified against the signer of the flags, else of the settings if they name this catalogue, else of the policy. */
export async function openCatalog(
  session: Session,
  text: string,
  options: CatalogTrustOptions & SessionOptions,
): Promise<OpenedCatalog> {
  const { context } = session;
  const { repository, tag, range, digest } = parseReference(text);
  const { catalog: configured } = await loadSettings(context);
  const isNamed = options.key ?? options.identity ?? options.allowUnsigned;
  const isConfigured = configured && parseReference(configured.from).repository === repository;
  const trust = !isNamed && isConfigured ? { ...options, ...configured } : options;
  const signers = await namedSigners(trust, context);
  // A version that was revoked a minute ago must not be offered.
  await session.refreshPolicy();

  const wanted = { repository, range, digest, tag: tag ?? (range || digest ? undefined : DEFAULT_TAG) };
  const { repository: source, manifest } = await resolveBundle(session, wanted);
  if (!isCatalog(manifest)) {
    throw new SkillociError("invalid-input", `${text} is not a catalogue`, {
      hint: "Name what `skilloci catalog push` published. For a bundle, use `skilloci inspect`.",
    });
  }
  const request = { ...(await trustFromOptions(trust, session)), repository, digest: manifest.descriptor.digest };
  await checkSignature(session, source, request, []);

  const words = flagWords({ policy: options.policy, "plain-http": options.plainHttp, "ca-file": options.caFile });
  const reader = { policy: await session.policy(), signers, words };
  return { ...catalogOf(await source.target(), manifest), reference: text, reader };
}
