import { basename, relative } from "node:path";
import { generateAdapter } from "../../lib/harness/adapter/generate.ts";
import { BUILT_IN_PROFILES } from "../../lib/harness/catalog.ts";
import { render } from "../../lib/harness/place/render.ts";
import { sha256 } from "../../lib/support/digest.ts";
import { compareText } from "../../lib/support/json.ts";
import { skillText, testContext, writeTree } from "./scratch.ts";

export const CODE_ID = "c".repeat(64);

export function builtIn(id) {
  return BUILT_IN_PROFILES.find((profile) => profile.id === id);
}

export function readable(contents) {
  const entry = ([path, text]) => ({ path, size: Buffer.byteLength(text), sha256: sha256(text) });
  const files = Object.entries(contents).map(entry);
  return { files: files.sort((a, b) => compareText(a.path, b.path)), read: (path) => Buffer.from(contents[path]) };
}

/** A bundle in memory, with the skill `guide`. */
export function bundleWith(components = {}, files = {}) {
  const none = { commands: [], agents: [], hooks: [], mcpServers: {}, tools: {}, requires: {}, adapters: {} };
  return {
    name: "kit",
    components: { ...none, skills: [{ name: "guide", path: "skills/guide" }], ...components },
    ...readable({ "skills/guide/SKILL.md": skillText("guide"), ...files }),
  };
}

export function adapterOf(bundle, profile) {
  const files = generateAdapter(bundle, profile, CODE_ID).map(({ path, content }) => [path, content]);
  return { text: bundle.read, ...readable(Object.fromEntries(files)) };
}

/** Generates and renders, with every path made relative to the project or home. `present` are files already there. */
export function rendered(bundle, ids, { scope = "project", present = {}, owned = [], env, ...input } = {}) {
  const context = testContext({ env });
  const project = scope === "user" ? context.home : context.cwd;
  writeTree(project, present);
  const harnesses = ids.map(builtIn).map((profile) => ({ profile, adapter: adapterOf(bundle, profile) }));
  const ownedPaths = new Set(owned.map((path) => `${project}/${path}`));
  const { desired, reports, roots, routes } = render(
    { name: "kit", bundle, harnesses, scope, project, ownedPaths, ...input },
    context,
  );
  const short = (path) => relative(input.project ?? project, path);
  const textOf = ({ from }) => String(typeof from === "string" ? bundle.read(from) : from);
  const textsOf = (files) => Object.fromEntries(Array.from(files, ([name, file]) => [name, textOf(file)]));
  return {
    roots,
    routes,
    folders: desired.folders.map(({ path }) => short(path)),
    skills: Object.fromEntries(desired.folders.map(({ path, files }) => [basename(path), textsOf(files)])),
    files: Object.fromEntries(desired.files.map(({ path, from }) => [short(path), String(from)])),
    entries: desired.entries.map((entry) => ({ ...entry, file: short(entry.file) })),
    reports,
    warnings: reports.flatMap(({ warnings }) => warnings).join("\n"),
    tier: (component) => reports[0].components.find((report) => report.component === component).tier,
  };
}
