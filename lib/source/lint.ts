import { parseFrontmatter } from "../bundle/frontmatter.ts";
import { pathInSkill } from "../bundle/paths.ts";
import { originOf } from "../bundle/references.ts";
import { type TokenEstimate, tokenEstimate } from "../bundle/tokens.ts";
import type { Context } from "../context.ts";
import { SkillociError } from "../errors.ts";
import { textOf } from "../support/files.ts";
import { compareText } from "../support/json.ts";
import { asText, listOf } from "../support/values.ts";
import { type Finding, finding } from "./findings.ts";
import type { Manifest } from "./manifest.ts";
import { matcherOf } from "./patterns.ts";
import type { Source } from "./read.ts";
import { describeFindings, groupByRule, placed } from "./report.ts";
import { checkDeclaredAccess } from "./rules/access.ts";
import { checkContent } from "./rules/content.ts";
import { checkHeaders } from "./rules/headers.ts";
import { checkPrograms } from "./rules/programs.ts";

export interface LintReport {
  /** Errors, then warnings, then notes; each by rule, file and line. */
  readonly findings: readonly Finding[];
  /** How many more the allow list silenced. */
  readonly allowed: number;
  readonly tokens: TokenEstimate;
}

const ORDER = { error: 0, warning: 1, note: 2 };

export function lintSource(source: Source): LintReport {
  const checked = [
    ...checkHeaders(source),
    ...checkPrograms(source),
    ...checkDeclaredAccess(source.bundle),
    ...checkContent(source),
    ...unusedInstructions(source),
  ];
  // Each source of a composed bundle was linted by itself.
  const all = [...source.findings, ...checked.filter(({ file }) => originOf(source.bundle, file) === undefined)];
  const isAllowed = allowList(source.manifest);
  const findings = all
    .filter((finding) => !isAllowed(finding))
    .sort(
      (a, b) =>
        ORDER[a.severity] - ORDER[b.severity] ||
        compareText(a.rule, b.rule) ||
        compareText(a.file, b.file) ||
        (a.line ?? 0) - (b.line ?? 0),
    );
  return { findings, allowed: all.length - findings.length, tokens: estimateTokens(source) };
}

/** For `link` and `generate`, which take nothing off this machine. */
export function lintForLocalUse(source: Source): LintReport {
  const report = lintSource(source);
  const findings = report.findings.flatMap((found): Finding[] => {
    if (found.rule === "stray-file") return [];
    return [found.rule === "token-in-file" ? { ...found, severity: "warning" } : found];
  });
  return { ...report, findings };
}

/** Throws if the source must not ship. Otherwise says briefly what was repaired, left out or doubted. */
export function requireClean(report: LintReport, context: Context, options: { strict?: boolean } = {}): void {
  const failure = lintFailure(report, options.strict);
  if (failure) throw failure;
  for (const [rule, [first, ...rest]] of groupByRule(report.findings)) {
    if (!first || rule === "mirror" || rule === "unused-instructions") continue;
    const more = rest.length > 0 ? ` (and ${rest.length} more; \`skilloci lint\` lists them)` : "";
    context.warn(`${rule}: ${placed(first)}${more}`);
  }
}

export function lintFailure({ findings }: LintReport, strict = false): SkillociError | undefined {
  const blocking = findings.filter(({ severity }) => severity === "error" || (strict && severity === "warning"));
  if (blocking.length === 0) return undefined;
  return new SkillociError(
    "lint-failed",
    `The source has ${blocking.length} problem${blocking.length > 1 ? "s" : ""}`,
    {
      details: describeFindings(blocking).map(({ text }) => text),
      hint: "Fix what is listed. If a finding is mistaken, add its rule and file under `lint.allow` in skilloci.yaml.",
    },
  );
}

function unusedInstructions({ bundle: { files, components } }: Source): Finding[] {
  const isUnused = ({ path }: { path: string }): boolean => path === "AGENTS.md" && !components.instructions;
  return files
    .filter(isUnused)
    .map(({ path }) => finding("unused-instructions", path, "is packed, and no harness gets it"));
}

function allowList({ lint }: Manifest): (finding: Finding) => boolean {
  const entries = (lint?.allow ?? []).map((entry) =>
    typeof entry === "string" ? { rule: entry } : { rule: entry.rule, matchers: listOf(entry.files).map(matcherOf) },
  );
  return ({ rule, file }) =>
    entries.some((entry) => entry.rule === rule && (entry.matchers?.some((matches) => matches(file)) ?? true));
}

function estimateTokens({ bundle, headers }: Source): TokenEstimate {
  const { skills, commands, agents, router: routerName } = bundle.components;
  const listed = [
    ...skills.map((skill) => ({ ...skill, path: pathInSkill(skill, "SKILL.md") })),
    ...commands,
    ...agents,
  ];
  const routerFile = listed.find(({ name }) => name === routerName)?.path;
  const routerText = routerFile ? parseFrontmatter(bundle.read(routerFile), routerFile).body : "";
  const described = listed.map(({ name, path }) => ({ name, description: asText(headers.get(path)?.description) }));
  const instructions = bundle.components.instructions?.map(({ path }) => textOf(bundle.read(path))) ?? [];
  return tokenEstimate(described, [routerText, ...instructions].join(""));
}
