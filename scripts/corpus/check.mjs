import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { listedByClaude } from "./claude.mjs";
import { filesBelow, installedPlugins, nativeFolder, readJson } from "./plugins.mjs";
import { checkReferences } from "./references.mjs";

const dist = resolve(process.env.SKILLOCI_DIST ?? join(import.meta.dirname, "../../dist"));
const skilloci = await import(pathToFileURL(join(dist, "index.js")));

export function newSigningKey(folder) {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const [key, pub] = [join(folder, "corpus.key"), join(folder, "corpus.pub")];
  writeFileSync(key, privateKey.export({ type: "pkcs8", format: "pem" }), { mode: 0o600 });
  writeFileSync(pub, publicKey.export({ type: "spki", format: "pem" }));
  return { key, pub };
}

/** Pushes, pulls and verifies one plugin in an empty `scratch` folder, and compares it with the plugin loaded natively. */
export async function checkPlugin(plugin, scratch, { key, pub }) {
  const [home, project, empty] = ["home", "project", "empty"].map((name) => join(scratch, name));
  for (const folder of [home, join(project, ".git"), empty]) mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(home, ".claude.json"),
    JSON.stringify({ projects: { [project]: { hasTrustDialogAccepted: true } } }),
  );
  const common = { cwd: project, env: { HOME: home, PATH: process.env.PATH } };
  // `sources:` are fetched with the caller's own git settings and logins.
  const own = { SKILLOCI_HOME: join(scratch, "publisher"), SKILLOCI_CACHE: join(scratch, "cache") };
  const publisher = { ...plugin.source, cwd: project, env: { ...process.env, ...own } };
  const reference = `oci:${join(scratch, "layout")}:corpus`;
  const said = [];
  let root = plugin.root;
  try {
    await skilloci.push({ ...publisher, reference, key, allowUnpinned: true });
    const trusted = { ...common, reference, key: pub, yes: true };
    const onProgress = ({ kind, message }) => kind === "warning" && said.push(message);
    await skilloci.pull({ ...trusted, harnesses: ["claude", "codex"], onProgress });
    if (!(await skilloci.verify(common)).ok) throw new Error("verify fails after pull");
    // A composed bundle is a plugin only once it is flattened.
    if (isComposed(root))
      root = (await skilloci.pullPlugin({ ...trusted, harness: "claude", pluginDir: join(scratch, "native") }))
        .pluginDir;
  } catch (error) {
    const refusal = [error.message, ...(error.details ?? []).slice(0, 4)].join(" | ");
    return { refusal, parts: 0, named: [], lost: [], references: 0, dead: [] };
  }

  const native = await listedByClaude(empty, home, nativeFolder({ ...plugin, root }, scratch));
  const installed = await listedByClaude(project, home);
  const parts = [...listedParts(native, installed, root), ...unlistedParts(root, project)];
  const missing = parts.filter(({ isThere }) => !isThere);
  if (missing.length > 0) {
    const { findings } = await skilloci.lint(publisher);
    const omissions = findings.filter(({ rule }) => ["left-out", "skipped", "not-carried", "mirror"].includes(rule));
    said.push(...omissions.map(({ file, message }) => `${file} ${message}`));
  }
  const isSaid = ({ name }) => said.some((text) => text.split(/[^\w-]+/).includes(name.split(":").at(-1)));
  const titleOf = ({ kind, name }) => `${kind} ${name}`;
  return {
    parts: parts.length,
    named: missing.filter(isSaid).map(titleOf),
    lost: missing.filter((part) => !isSaid(part)).map(titleOf),
    ...checkReferences({
      ...{ project, root, plugin: native.plugin },
      nativeNames: [...native.commands, ...native.agents],
      installedNames: [...installed.commands, ...installed.agents],
    }),
  };
}

function isComposed(root) {
  const manifest = join(root, "skilloci.yaml");
  return existsSync(manifest) && /^sources:/m.test(readFileSync(manifest, "utf8"));
}

function listedParts(native, installed, root) {
  const own = (names, prefix) =>
    names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const prefix = `${native.plugin}:`;
  const declared = declaredNames(root);
  const isAmong = (names, name) =>
    [name, ...(declared.get(name.split(":").at(-1)) ?? [])].some((one) => names.includes(one)) ||
    names.includes(prefix + name);
  const hasAgent = (name) =>
    installed.agents.includes(prefix + name) || isAmong(installed.agents, name.split(":").at(-1));
  return [
    ...own(native.commands, prefix).map((name) => ({
      kind: "skill or command",
      name,
      isThere: isAmong(installed.commands, name),
    })),
    ...own(native.agents, prefix).map((name) => ({ kind: "subagent", name, isThere: hasAgent(name) })),
    ...own(native.servers, `plugin:${prefix}`).map((name) => ({
      kind: "server",
      name,
      isThere: [name, `plugin:${prefix}${name}`].some((one) => installed.servers.includes(one)),
    })),
    ...(native.hasLanguageServer
      ? [{ kind: "language server", name: "LSP", isThere: installed.hasLanguageServer }]
      : []),
  ];
}

/** Claude Code names a plugin's skill by its folder, and a flat install by its frontmatter. */
function declaredNames(root) {
  const names = new Map();
  for (const file of filesBelow(root).filter((path) => path.endsWith("/SKILL.md"))) {
    const name = /^name: *["']?(.+?)["']? *\r?$/m.exec(readFileSync(file, "utf8"))?.[1] ?? "";
    const folder = basename(dirname(file));
    names.set(folder, [
      ...(names.get(folder) ?? []),
      name,
      name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join("-"),
    ]);
  }
  return names;
}

/** Claude Code lists no hooks and no output styles, so these are compared in its files. */
function unlistedParts(root, project) {
  const events = Object.keys(readJson(join(root, "hooks/hooks.json"))?.hooks ?? {});
  const settings = readJson(join(project, ".claude/settings.local.json"))?.hooks ?? {};
  const styles = filesBelow(join(root, "output-styles")).map((file) => basename(file, ".md"));
  const hasStyle = (name) =>
    [join(project, ".claude"), ...installedPlugins(project)].some((folder) =>
      existsSync(join(folder, "output-styles", `${name}.md`)),
    );
  return [
    ...events.map((name) => ({ kind: "hook", name, isThere: name in settings })),
    ...styles.map((name) => ({ kind: "output style", name, isThere: hasStyle(name) })),
  ];
}
