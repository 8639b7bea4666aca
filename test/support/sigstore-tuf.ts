import { hash, sign } from "node:crypto";
import { join } from "node:path";
import canonicalize from "canonicalize";
import { serve } from "./http.ts";
import { newKeyPair } from "./key-pair.ts";
import { scratch } from "./scratch.ts";

const ROLES = ["root", "timestamp", "snapshot", "targets"];

/**
 * A TUF repository on loopback with consistent snapshots, as Sigstore's has, and one key for every role.
 * `files` is what it serves, by path. `settings` is the config.yaml that puts it in the public repository's place.
 */
export async function startTuf(firstTargets) {
  const files = new Map();
  const server = await serve(({ url }) =>
    files.has(url.pathname) ? { body: files.get(url.pathname) } : { status: 404 },
  );
  let key;
  let [rootVersion, version] = [0, 0];

  function write(path, fields, signers = [key]) {
    const signed = { spec_version: "1.0.31", expires: "2100-01-01T00:00:00Z", ...fields };
    const signatures = signers.map(({ id, privateKey }) => ({
      keyid: id,
      sig: sign(null, Buffer.from(canonicalize(signed)), privateKey).toString("hex"),
    }));
    files.set(path, JSON.stringify({ signed, signatures }));
  }

  /** Without `endorsed`, the old key does not sign the new root. */
  function rotateKey({ endorsed = true } = {}) {
    const previous = key;
    const { publicKey, privateKey } = newKeyPair("ed25519");
    const raw = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("hex");
    const entry = { keytype: "ed25519", scheme: "ed25519", keyval: { public: raw } };
    key = { id: hash("sha256", canonicalize(entry)), privateKey };
    const roles = Object.fromEntries(ROLES.map((role) => [role, { keyids: [key.id], threshold: 1 }]));
    const root = { _type: "root", version: ++rootVersion, consistent_snapshot: true, keys: { [key.id]: entry }, roles };
    write(`/${rootVersion}.root.json`, root, previous && endorsed ? [previous, key] : [key]);
  }

  function publish(documents) {
    version++;
    const targets = {};
    for (const [name, document] of Object.entries(documents)) {
      const text = JSON.stringify(document);
      targets[name] = { length: text.length, hashes: { sha256: hash("sha256", text) } };
      files.set(`/targets/${hash("sha256", text)}.${name}`, text);
    }
    write(`/${version}.targets.json`, { _type: "targets", version, targets });
    write(`/${version}.snapshot.json`, { _type: "snapshot", version, meta: { "targets.json": { version } } });
    write("/timestamp.json", { _type: "timestamp", version, meta: { "snapshot.json": { version } } });
  }

  rotateKey();
  publish(firstTargets);
  const root = join(scratch({ "root.json": files.get("/1.root.json") }), "root.json");
  const settings = JSON.stringify({ sigstore: { mirror: server.origin, root } });
  return { ...server, files, publish, rotateKey, settings };
}
