import { posix } from "node:path";
import { unlessEmpty } from "../../support/values.ts";
import type { BundleIndex } from "../model.ts";
import { namedHooks, partsOf, type Selection, selectParts } from "../parts.ts";
import { filesUnder, findFile } from "../paths.ts";
import { leadAgentOf } from "../plugin-names.ts";
import { accessOf, limitsOfAccess } from "./access.ts";
import { asInstalled, declaredBy, type InstalledText } from "./declared.ts";
import { guardedBy, isGuard, limitsOfPrograms, limitsOfTexts } from "./limits.ts";
import { type Capabilities, type Capability, capability, KINDS } from "./model.ts";
import { programsOf } from "./programs.ts";
import { type Scan, textsOf, withFailClosed } from "./scanned.ts";
import { commandsOf, isProse, scriptsOf } from "./scripts.ts";
import { settingsGiven } from "./settings.ts";

/** The one place that says what a bundle can do. A chosen skill that this version lacks is passed over. */
export function listCapabilities(signed: BundleIndex, scan: Scan, { skills, exclude }: Selection = {}): Capabilities {
  const whole = withFailClosed(signed, scan);
  const offered = new Set(partsOf(whole).map(({ id }) => id));
  const chosen = selectParts(whole, { skills: skills?.filter((name) => offered.has(`skill:${name}`)), exclude });
  const [scans, hookFiles] = [new Map(scan.texts), new Map(scan.hookFiles)];
  const texts = textsOf(chosen).map((text) => asInstalled(whole, text, scans.get(text.path)));
  const declared = texts.flatMap((text) => declaredBy(whole, text));
  const hooks = namedHooks(chosen.components.hooks);
  const filesOf = (some: typeof hooks): [string, string][] =>
    some.flatMap(({ name }) => (hookFiles.get(name) ?? []).map((path): [string, string] => [path, `hook:${name}`]));

  const started = declared.filter(({ kind }) => kind !== "allowed-tool");
  const harnessFiles = harnessFilesOf(chosen);
  const listed = new Set(harnessFiles.map(({ name }) => name));
  const scripts = scriptsOf(whole, chosen, {
    commands: [...commandsOf(chosen), ...started.map(({ part = "", detail }) => [part, detail] as const)],
    steering: new Map([
      ...texts.flatMap((text) => filesOfGuardedSkill(whole, text)),
      ...filesOf(hooks.filter(isGuard)),
    ]),
    mentioned: new Map([
      ...texts.flatMap(({ part, names = [] }) => names.map((path) => [path, part] as const)),
      ...filesOf(hooks),
    ]),
  }).filter(({ name }) => !listed.has(name));
  const data = new Set(scripts.flatMap(({ kind, name }) => (kind === "data" ? [name] : [])));

  const all = [
    ...programsOf(chosen),
    ...accessOf(chosen, scan),
    ...declared,
    ...settingsGiven(chosen, declared),
    ...harnessFiles,
    ...alwaysInContext(chosen),
    ...scripts,
  ];
  const distinct = new Map(all.map((found) => [found.digest, found]));
  const excluded = unlessEmpty(exclude?.filter((id) => offered.has(id)) ?? []);
  return {
    list: [...distinct.values()].sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind)),
    limits: [
      ...limitsOfPrograms(chosen, (hook) => hookFiles.get(hook)?.filter((path) => data.has(path)) ?? []),
      ...limitsOfAccess(chosen),
      ...limitsOfTexts(texts),
    ],
    parts: partsOf(chosen).map(({ id }) => id),
    ...(excluded && { excluded }),
  };
}

/** A guard in a skill's frontmatter may read any of the files beside it. */
function filesOfGuardedSkill({ files }: BundleIndex, { kind, path, part, header }: InstalledText): [string, string][] {
  if (kind !== "skills" || guardedBy(header).length === 0) return [];
  return filesUnder(files, posix.dirname(path)).flatMap((file): [string, string][] =>
    isProse(file.path) ? [] : [[file.path, part]],
  );
}

/** Files that a harness loads by itself. They count as code whatever their name. */
function harnessFilesOf({ components: { adapters, extras = [] }, files }: BundleIndex): Capability[] {
  return [
    ...extras.flatMap(({ kind, name, path }) =>
      kind === "workflows"
        ? capability("workflow", path, `run as ${name}`, { substance: [name, findFile(files, path)] })
        : [],
    ),
    ...Object.entries(adapters).flatMap(([harness, { files: folder }]) =>
      (folder === undefined ? [] : filesUnder(files, folder)).map((file) =>
        capability("adapter-file", file.path, `for ${harness}`, { substance: [harness, file] }),
      ),
    ),
  ];
}

function alwaysInContext(bundle: BundleIndex): Capability[] {
  const { router, extras = [], instructions = [] } = bundle.components;
  const lead = leadAgentOf(bundle)?.name;
  return [
    ...(lead ? [capability("router", `subagent ${lead}`, "leads every conversation", { part: `agent:${lead}` })] : []),
    ...extras.flatMap(({ kind, name }) =>
      kind === "rules" ? capability("router", `rule ${name}`, "in conversations") : [],
    ),
    ...instructions.map(({ path, harness }) =>
      capability("router", path, `in every conversation${harness ? ` on ${harness}` : ""}`),
    ),
    ...(router ? [capability("router", router, "in every conversation")] : []),
  ];
}
