// @sigstore/mock's own entry points intercept requests inside one process, so its handlers are served over loopback.

import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fulcioHandler, initializeCA, initializeCTLog } from "@sigstore/mock/dist/fulcio/index.js";
import { initializeTLog, rekorHandler } from "@sigstore/mock/dist/rekor/index.js";
import { initializeTSA, tsaHandler } from "@sigstore/mock/dist/timestamp/index.js";
import canonicalize from "canonicalize";
import { newKeyPair } from "./key-pair.ts";
import { scratch } from "./scratch.ts";

export const ISSUER = "https://issuer.example";
export const WORKFLOW = "https://github.com/example/skills/.github/workflows/release.yml";
export const IDENTITY = `${WORKFLOW}@refs/heads/main`;

/** The mock takes `sub` as the certificate's identity, and checks no signature. */
export function idToken(claims = {}) {
  const payload = {
    iss: ISSUER,
    sub: IDENTITY,
    aud: "sigstore",
    exp: 4102444800,
    repository: "example/skills",
    ...claims,
  };
  const parts = [{ alg: "RS256", typ: "JWT" }, payload, "signature"];
  return parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
}

/** Fulcio, Rekor v1 and v2, a timestamp authority and GitHub's token endpoint. `requests` lists the paths asked for. */
export async function startSigstore() {
  const requests = [];
  const routes = new Map();
  const server = createServer(async (request, response) => {
    requests.push(request.url);
    const route = routes.get(request.url) ?? (() => ({ statusCode: 404 }));
    const {
      statusCode,
      contentType = "text/plain",
      headers,
      response: body,
    } = await route(await text(request), request);
    response.writeHead(statusCode, { "content-type": contentType, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const ctlog = await initializeCTLog(newKeyPair());
  const ca = await initializeCA(newKeyPair(), ctlog);
  const tlog = await initializeTLog(url, newKeyPair());
  // A whole second, as the library cannot parse every fraction, and after the authority's certificates start.
  const tsa = await initializeTSA(newKeyPair(), new Date(Math.floor(Date.now() / 1000 + 60) * 1000));

  routes.set("/api/v2/signingCert", (body, request) => issue(ca, JSON.parse(body), request));
  routes.set("/api/v1/signingCert", (body, request) => issueV1(ca, JSON.parse(body), request));
  routes.set("/api/v1/log/entries", (body) => log(tlog, JSON.parse(body)));
  routes.set("/api/v2/log/entries", (body) => logV2(tlog, JSON.parse(body)));
  routes.set("/api/v1/timestamp", (body) => tsaHandler(tsa).fn(body));
  routes.set("/token?audience=sigstore", (_, { headers }) => ({
    statusCode: headers.authorization === "Bearer runner-secret" ? 200 : 403,
    response: JSON.stringify({ value: idToken() }),
  }));

  const validFor = { start: "2020-01-01T00:00:00Z" };
  const logOf = ({ publicKey }) => ({
    baseUrl: url,
    hashAlgorithm: "SHA2_256",
    logId: { keyId: hash("sha256", publicKey, "base64") },
    publicKey: { rawBytes: base64(publicKey), keyDetails: "PKIX_ECDSA_P256_SHA_256", validFor },
  });
  const authorityOf = (...chain) => ({
    uri: url,
    subject: { organization: "test", commonName: "test" },
    certChain: { certificates: chain.map((certificate) => ({ rawBytes: base64(certificate) })) },
    validFor,
  });
  const root = {
    mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
    certificateAuthorities: [authorityOf(ca.rootCertificate)],
    timestampAuthorities: [authorityOf(tsa.intCertificate, tsa.rootCertificate)],
    tlogs: [logOf(tlog)],
    ctlogs: [logOf(ctlog)],
  };
  const rootFile = join(scratch({ "root.json": JSON.stringify(root) }), "root.json");
  return {
    url,
    root,
    rootFile,
    requests,
    signingConfig(rekorVersion) {
      const service = (majorApiVersion) => ({ url, majorApiVersion, validFor, operator: "test" });
      return {
        mediaType: "application/vnd.dev.sigstore.signingconfig.v0.2+json",
        caUrls: [service(1)],
        rekorTlogUrls: [service(rekorVersion)],
        tsaUrls: [{ ...service(1), url: `${url}/api/v1/timestamp` }],
        rekorTlogConfig: { selector: "ANY" },
        tsaConfig: { selector: "ANY" },
      };
    },
    options: { keyless: true, fulcioUrl: url, rekorUrl: url, trustedRoot: rootFile },
    flags: ["--keyless", "--fulcio-url", url, "--rekor-url", url, "--trusted-root", rootFile],
    githubEnv: { ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: "runner-secret" },
    stop: () => server.close().closeAllConnections(),
  };
}

/** cosign sends its token in a header, and takes only 200 for an answer. */
async function issue(ca, body, { headers }) {
  const oidcIdentityToken = body.credentials?.oidcIdentityToken ?? headers.authorization?.replace("Bearer ", "");
  const reply = await fulcioHandler(ca).fn(JSON.stringify({ ...body, credentials: { oidcIdentityToken } }));
  return { ...reply, statusCode: reply.statusCode === 201 ? 200 : reply.statusCode };
}

/** Fulcio's first API, which cosign uses for the older signature format. */
async function issueV1(ca, { publicKey }, request) {
  const content = Buffer.from(publicKey.content, "base64").toString();
  const reply = await issue(ca, { publicKeyRequest: { publicKey: { content } } }, request);
  const { certificates } = JSON.parse(reply.response).signedCertificateEmbeddedSct.chain;
  return { statusCode: 201, contentType: "application/pem-certificate-chain", response: certificates.join("") };
}

/** The real log stores an envelope's hashes in place of the envelope, and names the entry in ETag. */
async function log(tlog, entry) {
  const stored = entry.kind === "dsse" ? { ...entry, spec: hashedEnvelope(entry.spec.proposedContent) } : entry;
  const reply = await rekorHandler(tlog).fn(JSON.stringify(stored));
  return { ...reply, headers: { etag: Object.keys(JSON.parse(reply.response))[0] } };
}

/** The mock's own version 2 entries verify nowhere. These have the form of the real log's, which takes only digests. */
function logV2(tlog, { hashedRekordRequestV002: request }) {
  if (!request) return { statusCode: 400, response: "invalid type" };
  const hashedRekordV002 = { data: { algorithm: "SHA2_256", digest: request.digest }, signature: request.signature };
  const body = Buffer.from(canonicalize({ apiVersion: "0.0.2", kind: "hashedrekord", spec: { hashedRekordV002 } }));
  const logID = hash("sha256", tlog.publicKey, "buffer");
  const { rootHash, checkpoint } = tlog.calculateInclusionProof({ body, logID, timestamp: 0 });
  const entry = {
    logIndex: "0",
    logId: { keyId: base64(logID) },
    kindVersion: { kind: "hashedrekord", version: "0.0.2" },
    inclusionProof: {
      logIndex: "0",
      treeSize: "1",
      rootHash: base64(Buffer.from(rootHash, "hex")),
      checkpoint: { envelope: checkpoint },
    },
    canonicalizedBody: base64(body),
  };
  return { statusCode: 201, contentType: "application/json", response: JSON.stringify(entry) };
}

function hashedEnvelope({ envelope, verifiers }) {
  const { payload, signatures } = JSON.parse(envelope);
  return {
    envelopeHash: { algorithm: "sha256", value: hash("sha256", envelope) },
    payloadHash: { algorithm: "sha256", value: hash("sha256", Buffer.from(payload, "base64")) },
    signatures: [{ signature: signatures[0].sig, verifier: verifiers[0] }],
  };
}

function base64({ buffer, byteOffset, byteLength }) {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}
