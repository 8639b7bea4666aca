import { posix } from "node:path";
import { EXTRA_KINDS, type Extra, type ExtraKind } from "../bundle/model.ts";
import { foldPath, pathProblem } from "../bundle/paths.ts";
import { textOf } from "../support/files.ts";
import { loadsRules } from "./dialects/claude-plugin.ts";
import { listedPaths } from "./dialects/plugin.ts";
import { attempt, type Finding, finding } from "./findings.ts";
import { manifestFileOf } from "./manifest.ts";
import { asName } from "./names.ts";
import { choose } from "./patterns.ts";
import { readPromptFile } from "./prompt-file.ts";
import { NOT_A_PROMPT, type PromptSearch } from "./prompts.ts";

export interface SourceExtra {
  readonly extra: Extra;
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
}

const FORMS = {
  workflows: { folder: "workflows", ending: /\.m?js$/ },
  outputStyles: { folder: "output-styles", ending: /\.md$/ },
  rules: { folder: "rules", ending: /\.(mdc?|markdown)$/ },
} as const;
const WORKFLOW_NAME = /\bexport\s+const\s+meta\s*=\s*\{[\s\S]*?\bname["']?\s*:\s*["'`]([^"'`]+)/;

/** Workflows, output styles and rules. */
export function readExtras(search: PromptSearch, findings: Finding[]): SourceExtra[] {
  return EXTRA_KINDS.flatMap((kind) => {
    const byName = new Map<string, SourceExtra>();
    for (const path of filesOf(kind, search)) {
      const bytes = attempt(findings, path, () => search.tree.read(path));
      if (!bytes) continue;
      const read = kind === "workflows" ? { repaired: undefined } : readPromptFile(bytes, path, findings);
      const stem = path.replace(`${FORMS[kind].folder}/`, "").replace(FORMS[kind].ending, "");
      // A script without `meta` is a helper of the workflows.
      const name = asName(kind === "workflows" ? WORKFLOW_NAME.exec(textOf(bytes))?.[1] : stem);
      if (!read || (!name && kind === "workflows")) continue;
      const first = name && byName.get(foldPath(name));
      if (first) findings.push(finding("skipped", path, `has the name of ${first.extra.path}, and is left out`));
      else if (!name || pathProblem(name) || pathProblem(path)) {
        findings.push(finding("skipped", path, "has a name that is not portable, and is left out"));
      } else byName.set(foldPath(name), { extra: { kind, name, path }, repaired: read.repaired });
    }
    return [...byName.values()];
  });
}

function filesOf(kind: ExtraKind, { tree, plugin }: PromptSearch): readonly string[] {
  if (kind === "rules" && !loadsRules(tree, plugin)) return [];
  const { folder, ending } = FORMS[kind];
  const fits = (path: string): boolean => ending.test(path) && !NOT_A_PROMPT.test(posix.basename(path));
  // Many repositories have a rules/ of another kind, and in a skill it is the skill's own.
  const isUsual = !tree.has("SKILL.md") && (kind !== "rules" || plugin.length > 0 || manifestFileOf(tree));
  const usual = isUsual ? tree.under(folder).map(({ path }) => path) : [];
  const patterns = listedPaths(plugin, kind);
  if (!patterns) return usual.filter(fits);
  return choose(tree.files.map(({ path }) => path).filter(fits), patterns, []).chosen;
}
