import { type Finding, type LintRule, RULES, type Severity } from "./findings.ts";

interface ReportLine {
  readonly text: string;
  /** On the line that starts a group. */
  readonly heading?: Severity;
}

/** Errors have to be fixed one by one; for the rest, a few examples show the pattern. */
const SHOWN = { error: 20, warning: 5, note: 5 };

/** One group for each rule, so that the report on 400 skills is as short as that on four. */
export function describeFindings(findings: readonly Finding[], all = false): ReportLine[] {
  return [...groupByRule(findings)].flatMap(([rule, group]) => {
    const [severity, advice] = RULES[rule];
    const shown = all || group.length <= SHOWN[severity] + 1 ? group : group.slice(0, SHOWN[severity]);
    const rest = group.length - shown.length;
    return [
      { text: `${severity} ${rule} (${group.length}): ${advice}`, heading: severity },
      ...shown.map((finding) => ({ text: `  ${placed(finding)}` })),
      ...(rest > 0 ? [{ text: `  ... and ${rest} more (\`skilloci lint --all\` lists them)` }] : []),
    ];
  });
}

export function groupByRule(findings: readonly Finding[]): Map<LintRule, Finding[]> {
  const groups = new Map<LintRule, Finding[]>();
  for (const finding of findings) {
    const group = groups.get(finding.rule as LintRule) ?? [];
    group.push(finding);
    groups.set(finding.rule as LintRule, group);
  }
  return groups;
}

export function placed({ file, line, message }: Finding): string {
  return `${file}${line === undefined ? "" : `:${line}`}: ${message}`;
}
