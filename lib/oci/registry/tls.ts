import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext } from "node:tls";
import type { Context } from "../../context.ts";
import { hasCode, messageOf, SkillociError } from "../../errors.ts";
import { listIfPresent, readIfPresent, textOf } from "../../support/files.ts";
import type { Certificates } from "./certs-d.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/** Debian and Alpine, Fedora, SUSE, then the BSDs. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Parsing some 150 authorities is slow, and one operation may open many repositories. */
const made = new WeakMap<Context, Map<string, SecureContext>>();

/** Trusts Node's authorities, the system's and the given ones. */
export function secureContextFor(certificates: Certificates, context: Context): SecureContext {
  const known = made.get(context) ?? new Map<string, SecureContext>();
  const key = JSON.stringify(certificates);
  const secureContext = known.get(key) ?? create(certificates, context);
  made.set(context, known.set(key, secureContext));
  return secureContext;
}

function create({ authorities, client }: Certificates, context: Context): SecureContext {
  const all = [...tls.rootCertificates, ...systemAuthorities(context), ...authorities.flatMap(requireCertificates)];
  const ca = [...new Map(all.map((pem) => [pem.replace(/\s/g, ""), pem])).values()].join("\n");
  if (!client) return tls.createSecureContext({ ca });
  const cert = requireCertificates(client.cert).join("\n");
  try {
    return tls.createSecureContext({ ca, cert, key: textOf(readIfPresent(client.key) ?? Buffer.alloc(0)) });
  } catch (error) {
    if (hasCode(error, "EACCES")) {
      context.warn(`${client.key} cannot be read, so no client certificate is sent`);
      return tls.createSecureContext({ ca });
    }
    throw new SkillociError("invalid-input", `${client.key} cannot be used with ${client.cert}`, {
      details: [messageOf(error)],
      hint: "It has to be that certificate's private key, as PEM and without a password.",
    });
  }
}

function systemAuthorities({ env, platform }: Context): string[] {
  const folders = env.SSL_CERT_DIR?.split(delimiter).filter(Boolean) ?? [];
  const files = [
    env.NODE_EXTRA_CA_CERTS,
    env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path)),
    ...folders.flatMap((folder) => listIfPresent(folder).map((name) => join(folder, name))),
  ];
  // Node reads the stores of macOS and Windows from version 22.15.
  const { getCACertificates } = tls as { getCACertificates?: (kind: "system") => string[] };
  const stored = platform === "darwin" || platform === "win32" ? getCACertificates?.("system") : undefined;
  return [...(stored ?? []), ...files.flatMap((file) => (file ? certificatesIn(file) : []))];
}

/** As with OpenSSL, a variable or folder may name what cannot be read. */
function certificatesIn(file: string): string[] {
  try {
    return textOf(readIfPresent(file) ?? Buffer.alloc(0)).match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

function requireCertificates(file: string): string[] {
  const found = certificatesIn(file);
  if (found.length > 0) return found;
  throw new SkillociError("invalid-input", `${file} is missing or unreadable, or holds no PEM certificate`, {
    hint: "Give a UTF-8 PEM file. Convert a binary one with `openssl x509 -inform der -in FILE -out ca.pem`.",
  });
}
