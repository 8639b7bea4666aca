import { posix } from "node:path";
import { LOOSE_SUBAGENT_FIELDS } from "../bundle/active.ts";
import type { Declaration } from "../bundle/hook-dialects/manifest.ts";
import type { Prompt, PromptKind } from "../bundle/model.ts";
import { cleanPath, foldPath, NAME_PATTERN, pathProblem } from "../bundle/paths.ts";
import { compareText } from "../support/json.ts";
import { asText, listOf } from "../support/values.ts";
import { listedPaths } from "./dialects/plugin.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import { grantsOf } from "./header.ts";
import { MANIFEST_FILE, type Manifest } from "./manifest.ts";
import { asName, standIn } from "./names.ts";
import { choose } from "./patterns.ts";
import { readPromptFile } from "./prompt-file.ts";
import type { Tree } from "./tree.ts";

export interface SourcePrompt {
  readonly prompt: Prompt;
  /** The file as it is named on disk. */
  readonly file: string;
  readonly header: Readonly<Record<string, unknown>>;
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
}

export interface PromptSearch {
  readonly tree: Tree;
  readonly manifest: Manifest;
  readonly plugin: readonly Declaration[];
  /** In a source that is one skill, commands/ and agents/ are that skill's own folders. */
  readonly isOneSkill: boolean;
}

const EXTENSION = /(\.(agent|prompt|chatmode))?\.md$/i;
export const NOT_A_PROMPT = /(^|\/)(README|readme|AGENTS|CLAUDE|LICENSE|SKILL|CHANGELOG|_?TEMPLATE|_template)\.md$/;

/** Sorted by name. */
export function readPrompts(kind: PromptKind, search: PromptSearch, findings: Finding[]): SourcePrompt[] {
  const { tree, plugin } = search;
  const byName = new Map<string, SourcePrompt>();
  const isToml = (file: string): boolean => file.endsWith(".toml");
  for (const file of promptFiles(kind, search, findings).toSorted((a, b) => Number(isToml(a)) - Number(isToml(b)))) {
    const read = attempt(findings, file, () => readPromptFile(tree.read(file), file, findings));
    if (!read) continue;
    const header = read.frontmatter.data;
    const path = file.replace(/\.toml$/, ".md");
    let name = nameOf(kind, path, header);
    const twin = byName.get(foldPath(name));
    if (twin && tree.read(file).equals(tree.read(twin.file))) {
      findings.push(finding("mirror", file, `is a copy of ${twin.file}`));
      continue;
    }
    if (twin && isToml(file) && !isToml(twin.file)) {
      findings.push(finding("left-out", file, `is ${twin.file} for another harness, and that one reaches them all`));
      continue;
    }
    // Claude Code tells a plugin's subagents apart by their folders.
    if (twin && kind === "agents" && posix.dirname(twin.file) !== posix.dirname(file)) {
      name = asName(`${posix.basename(posix.dirname(file))}-${name}`) ?? name;
      findings.push(finding("repaired", file, `has the name of ${twin.file}, and installs as ${name}`));
    }
    const problem = name ? (pathProblem(path) ?? pathProblem(name)) : "needs letters or digits in its name";
    const first = byName.get(foldPath(name));
    const isLoose = kind === "agents" && plugin.length === 0 && LOOSE_SUBAGENT_FIELDS.some((key) => key in header);
    const prompt: Prompt = { name, path, ...(isLoose && { loose: true }), ...grantsOf(read.frontmatter) };
    if (problem) findings.push(finding("unportable-path", file, problem));
    else if (first) findings.push(finding("duplicate-name", file, `and ${first.file} are both named ${name}`));
    else byName.set(foldPath(name), { prompt, file, header, repaired: read.repaired });
  }
  return [...byName.values()].sort((a, b) => compareText(a.prompt.name, b.prompt.name));
}

function promptFiles(
  kind: PromptKind,
  { tree, manifest, plugin, isOneSkill }: PromptSearch,
  findings: Finding[],
): readonly string[] {
  const isOnlyToml = (path: string): boolean => path.endsWith(".toml") && !tree.has(path.replace(/toml$/, "md"));
  const isPrompt = (path: string): boolean =>
    (EXTENSION.test(path) && !NOT_A_PROMPT.test(path)) ||
    (kind === "commands" && /(^|\/)commands\//.test(path) && isOnlyToml(path));
  const present = isOneSkill ? [] : tree.under(kind).map(({ path }) => path);
  const usual = present.filter(isPrompt);
  for (const path of present.filter((path) => !isPrompt(path))) {
    if (isOnlyToml(path)) findings.push(finding("not-carried", path, "is a subagent that is not Markdown"));
    else if (NOT_A_PROMPT.test(path)) findings.push(finding("left-out", path, `is not taken for one of the ${kind}`));
  }
  const patterns =
    manifest[kind] === undefined
      ? attempt(findings, plugin[0]?.file ?? "", () => listedPaths(plugin, kind))
      : listOf(manifest[kind]);
  if (!patterns) return usual;
  const { chosen, unmatched } = choose(tree.files.map(({ path }) => path).filter(isPrompt), patterns, usual);
  const file = (!manifest[kind] && plugin.find(({ fields }) => fields[kind])?.file) || MANIFEST_FILE;
  for (const pattern of unmatched.filter((pattern) => manifest[kind] || cleanPath(pattern) !== kind)) {
    // A harness loads the rest of such a plugin.
    findings.push(
      finding(
        manifest[kind] ? "missing-file" : "skipped",
        file,
        `\`${kind}\` names ${pattern}, which holds no Markdown`,
      ),
    );
  }
  for (const path of usual.filter((path) => !chosen.includes(path))) {
    findings.push(finding("left-out", path, `is not among the ${kind} that ${file} lists`));
  }
  return chosen;
}

function nameOf(kind: PromptKind, path: string, header: Readonly<Record<string, unknown>>): string {
  const stem = path.replace(EXTENSION, "");
  const given = asText(header.name) ?? "";
  const base = posix.basename(stem);
  if (kind === "agents") return NAME_PATTERN.test(given) ? given : (asName(base) ?? standIn("agent", base) ?? "");
  const parts = (/(?:^|\/)commands\/(.+)/.exec(stem)?.[1] ?? base)
    .split("/")
    .map((part) => asName(part) ?? standIn("command", part));
  return parts.includes(undefined) ? "" : parts.join("/");
}
