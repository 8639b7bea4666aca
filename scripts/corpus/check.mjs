import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { newSide } from "./claude.mjs";
import { compareWithNative } from "./compare.mjs";

const dist = resolve(process.env.SKILLOCI_DIST ?? join(import.meta.dirname, "../../dist"));
const skilloci = await import(pathToFileURL(join(dist, "index.js")));
export const LAUNCHER = join(dist, "skilloci.cjs");

export function newSigningKey(folder) {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const [key, pub] = [join(folder, "corpus.key"), join(folder, "corpus.pub")];
  writeFileSync(key, privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
  writeFileSync(pub, publicKey.export({ type: "spki", format: "pem" }));
  return { key, pub };
}

/**
 * Pushes, pulls and verifies one plugin in an empty `scratch` folder, and compares it with the plugin loaded natively.
 * `fromGit` pulls the checkout's commit instead, which leaves out the faulty parts that `push` refuses.
 */
export async function checkPlugin(plugin, scratch, { key, pub }, sessions, fromGit) {
  const side = newSide(scratch);
  const { home, project } = side;
  // Packages come from the caller's own mirror.
  const npm = Object.entries(process.env).filter(([name]) =>
    /^(npm_config_(registry|offline|userconfig)|NODE_EXTRA_CA_CERTS)$/i.test(name),
  );
  const env = { ...Object.fromEntries(npm), HOME: home, PATH: sessions.bin + delimiter + process.env.PATH };
  const common = { cwd: project, env };
  // `sources:` are fetched with the caller's own git settings and logins.
  const own = { SKILLOCI_HOME: join(scratch, "publisher"), SKILLOCI_CACHE: join(scratch, "cache") };
  const publisher = { ...plugin.source, cwd: project, env: { ...process.env, ...own } };
  const reference = `oci:${join(scratch, "layout")}:corpus`;
  const said = [];
  let root = plugin.root;
  try {
    if (!fromGit) await skilloci.push({ ...publisher, reference, key, allowUnpinned: true });
    const trusted = { ...common, ...(fromGit ? gitSource(plugin.source) : { reference, key: pub }), yes: true };
    const onProgress = ({ kind, message }) => kind === "warning" && said.push(message);
    await skilloci.pull({ ...trusted, harnesses: ["claude", "codex"], onProgress });
    if (!(await skilloci.verify(common)).ok) throw new Error("verify fails after pull");
    // A composed bundle is a plugin only once it is flattened.
    if (isComposed(root))
      root = (await skilloci.pullPlugin({ ...trusted, harness: "claude", pluginDir: join(scratch, "flattened") }))
        .pluginDir;
  } catch (error) {
    const refusal = [error.message, ...(error.details ?? []).slice(0, 4)].join(" | ");
    return { refusal, named: [], lost: [], dead: [], differences: [] };
  }

  const { missing, ...compared } = compareWithNative({ ...plugin, root }, side, scratch, sessions);
  if (!(await skilloci.verify(common)).ok) compared.differences.push("verify fails after the session");
  if (missing.length > 0) {
    const { findings } = await skilloci.lint(publisher);
    const omissions = findings.filter(({ rule }) => ["left-out", "skipped", "not-carried", "mirror"].includes(rule));
    said.push(...omissions.map(({ file, message }) => `${file} ${message}`));
  }
  const isSaid = ({ name }) =>
    said.some((text) => text.split(/[^\w-]+/).includes(name.split(":").at(-1).replaceAll(" ", "-")));
  const titleOf = ({ kind, name }) => `${kind} ${name}`;
  return {
    ...compared,
    named: missing.filter(isSaid).map(titleOf),
    lost: missing.filter((part) => !isSaid(part)).map(titleOf),
  };
}

function gitSource({ dir, plugin }) {
  const git = (flag) => execFileSync("git", ["-C", dir, "rev-parse", flag], { encoding: "utf8" }).trim();
  const folder = git("--show-prefix").replace(/\/$/, "");
  const reference = `${pathToFileURL(git("--show-toplevel"))}#${git("HEAD")}${folder && `:${folder}`}`;
  return { reference, plugin, allowUnsigned: true, allowUnpinned: true };
}

function isComposed(root) {
  const manifest = join(root, "skilloci.yaml");
  return existsSync(manifest) && /^sources:/m.test(readFileSync(manifest, "utf8"));
}
