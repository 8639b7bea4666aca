import { resolve } from "node:path";
import { type Service, type ServiceConfiguration, ServiceSelector, SigningConfig } from "@sigstore/protobuf-specs";
import { DEFAULT_FULCIO_URL, DEFAULT_REKOR_URL } from "@sigstore/sign";
import type { Context } from "../context.ts";
import { messageOf, SkillociError } from "../errors.ts";
import { isLoopback } from "../oci/reference.ts";
import type { JsonObject } from "../support/json.ts";
import { parseJson } from "../support/validate.ts";
import { publicSigstore } from "./public-sigstore.ts";
import type { SigningOptions } from "./sign.ts";
import { jsonObjectSchema } from "./signer.ts";
import { readTrustFile } from "./trust-file.ts";

/** Where a keyless signature is certified, logged and timestamped. */
export interface Services {
  readonly fulcio: string;
  readonly logs: readonly { readonly url: string; readonly majorApiVersion: number }[];
  readonly timestamps: readonly string[];
}

const HINT = "Use a signing config of version 0.2, such as `cosign signing-config create` writes.";
/** For when Sigstore's own list has never been fetched. */
const BUILT_IN: Services = {
  fulcio: DEFAULT_FULCIO_URL,
  logs: [{ url: DEFAULT_REKOR_URL, majorApiVersion: 1 }],
  timestamps: [],
};

/** A private Sigstore is named in full, so that a private identity never reaches a public service by default. */
export async function servicesOf(options: SigningOptions, context: Context): Promise<Services> {
  const { fulcioUrl, rekorUrl, timestampUrl, trustedRoot, signingConfig: file } = options;
  const timestamps = timestampUrl ? [serviceUrl("--timestamp-url", timestampUrl)] : [];
  if (file !== undefined) {
    if ((fulcioUrl ?? rekorUrl ?? timestampUrl) !== undefined) {
      throw new SkillociError("invalid-input", "--signing-config cannot be given with a service's URL", {
        hint: "Name every service in the file.",
      });
    }
    const config = parseJson(jsonObjectSchema, readTrustFile(resolve(context.cwd, file), file), {
      what: file,
      hint: HINT,
    });
    return servicesIn(config, file);
  }
  if ((fulcioUrl ?? rekorUrl ?? trustedRoot) === undefined) {
    const { signingConfig, isPublic } = await publicSigstore(context, "now");
    const services =
      isPublic && !signingConfig ? BUILT_IN : servicesIn(signingConfig ?? {}, "Sigstore's signing config");
    return timestampUrl ? { ...services, timestamps } : services;
  }
  if (!fulcioUrl || !trustedRoot || !(rekorUrl || timestampUrl)) {
    throw new SkillociError("invalid-input", "A private Sigstore has to be named in full", {
      hint: "Give --trusted-root, with --signing-config, or with --fulcio-url and --rekor-url or --timestamp-url.",
    });
  }
  const logs = rekorUrl ? [{ url: serviceUrl("--rekor-url", rekorUrl), majorApiVersion: 1 }] : [];
  return { fulcio: serviceUrl("--fulcio-url", fulcioUrl), logs, timestamps };
}

/** @sigstore/sign's own reader picks services that have not started yet, and takes only one of each kind. */
export function servicesIn(document: JsonObject, what: string): Services {
  const invalid = (problem: string): SkillociError =>
    new SkillociError("invalid-input", `${what} ${problem}`, { hint: HINT });
  const choose = (kind: string, listed: Service[], versions: number[], rule?: ServiceConfiguration): Service[] => {
    const usable = usableAmong(listed, versions);
    const count =
      rule?.selector === ServiceSelector.EXACT
        ? rule.count
        : rule?.selector === ServiceSelector.ALL
          ? usable.length
          : 1;
    if (listed.length > 0 && usable.length < Math.max(count, 1))
      throw invalid(`names too few ${kind} that can be used today`);
    return usable
      .slice(0, count)
      .map((service) => ({ ...service, url: serviceUrl(`A service in ${what}`, service.url) }));
  };
  let config: SigningConfig;
  try {
    config = SigningConfig.fromJSON(document);
  } catch (error) {
    throw invalid(`is not a signing config: ${messageOf(error)}`);
  }
  const [fulcio] = choose("certificate authorities", config.caUrls, [1]);
  if (!fulcio) throw invalid("names no certificate authority");
  const logs = choose("logs", config.rekorTlogUrls, [1, 2], config.rekorTlogConfig);
  const timestamps = choose("timestamp authorities", config.tsaUrls, [1], config.tsaConfig).map(({ url }) => url);
  // Only a version 1 log vouches for the time.
  if (timestamps.length === 0 && !logs.some(({ majorApiVersion }) => majorApiVersion === 1)) {
    throw invalid("names neither a timestamp authority nor a Rekor v1 log");
  }
  return { fulcio: fulcio.url, logs, timestamps };
}

/** One for each operator, of the highest API version that is in service now, and the newest first. */
function usableAmong(services: readonly Service[], versions: readonly number[]): Service[] {
  const now = new Date();
  const startOf = ({ validFor }: Service): number => validFor?.start?.getTime() ?? 0;
  const current = services
    .filter((service) => versions.includes(service.majorApiVersion))
    .filter((service) => startOf(service) <= now.getTime() && (service.validFor?.end ?? now) >= now)
    .sort((a, b) => b.majorApiVersion - a.majorApiVersion || startOf(b) - startOf(a));
  return current
    .filter(({ majorApiVersion }) => majorApiVersion === current[0]?.majorApiVersion)
    .filter(({ operator }, position, all) => all.findIndex((other) => other.operator === operator) === position);
}

function serviceUrl(what: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url))) return text.replace(/\/+$/, "");
  throw new SkillociError("invalid-input", `${what} is not an https URL`, {
    hint: "Write it as https://HOST. Plain HTTP is accepted only on loopback.",
  });
}
