import { needsYes } from "../lib/bundle/capabilities/compare.ts";
import type { Capability } from "../lib/bundle/capabilities/model.ts";
import { isCounted, type ReviewRow, reviewRows, withChange } from "../lib/bundle/capabilities/review.ts";
import type { BundleDiff, ChangeKind, ComponentChange, FileChange } from "../lib/bundle/diff.ts";
import type { UnsignedSource } from "../lib/resolve/lock-entry.ts";
import { oneOf } from "./command.ts";
import type { Flags } from "./flags.ts";
import { count, printable } from "./format.ts";
import type { Line } from "./terminal.ts";

type DiffFormat = "text" | "markdown";

interface ReportSection {
  readonly title: string;
  readonly rows: readonly Row[];
}

interface Row extends ReviewRow {
  readonly change: ChangeKind;
  readonly files?: readonly FileChange[];
}

const SIGNS = { added: "+", changed: "~", removed: "-" } as const;
const STYLES = { added: "good", changed: "warning", removed: "bad" } as const;
const NOTHING_NEW = "Nothing new can run or reach out.";
const MAX_BRIEF_LINES = 24;
const MAX_BRIEF_NAMES = 5;
const NO_CHANGES = "No differences.";

export function diffFormat(flags: Flags): DiffFormat {
  return oneOf("--format", flags.format ?? "text", ["text", "markdown"]);
}

/** This is what a person approves, so nothing is left out. A part's many scripts are counted. */
export function diffReport(diff: BundleDiff, format: DiffFormat | "brief" = "text"): Line[] {
  const sections = sectionsOf(diff).filter(({ rows }) => rows.length > 0);
  const isLong = format === "brief" && sections.reduce((sum, { rows }) => sum + rows.length + 2, 0) > MAX_BRIEF_LINES;
  const verdict = sections.length === 0 ? [NO_CHANGES] : needsYes(diff.capabilities) ? [] : [NOTHING_NEW];
  const [before = "", after = ""] = [diff.before, diff.after].map(({ name, version }) =>
    version ? `${name} ${version}` : name,
  );
  return format === "markdown"
    ? [
        `## ${code(before)} to ${code(after)}`,
        ...verdict.flatMap((line) => ["", line]),
        ...sections.flatMap(asMarkdown),
      ]
    : [
        { text: `${before} -> ${after}`, style: "heading" },
        ...verdict,
        ...sections.flatMap(isLong ? asOneLine : asText),
      ];
}

/** For an update that is done. It still names each hook and server, and each limit that was loosened. */
function asOneLine({ title, rows }: ReportSection): Line[] {
  const isNamed = ({ label }: Row, index: number): boolean =>
    index < MAX_BRIEF_NAMES || title === "Loosened" || label === "hook" || label === "server";
  const named = rows
    .filter(isNamed)
    .map(({ change, label, name }) => [SIGNS[change], label, name].filter(Boolean).join(" "));
  return [
    `  ${title}: ${named.join(", ")}${rows.length > named.length ? ` and ${rows.length - named.length} more` : ""}`,
  ];
}

/** What a person says yes to before a git source is installed. */
export function unsignedReport({ name, version, repository, commit, contents, capabilities }: UnsignedSource): Line[] {
  const { skills, commands, agents } = contents;
  const prompts = [count(skills.length, "skill"), count(commands.length, "command"), count(agents.length, "subagent")];
  const rows = marked("added", reviewRows(capabilities));
  return [
    { text: `${version ? `${name} ${version}` : name} from ${repository} at ${commit.slice(0, 12)}`, style: "heading" },
    `It holds ${prompts.join(", ")}.`,
    ...(rows.length > 0 ? asText({ title: "Can run or reach out", rows }) : ["It has no hook, server or script."]),
    "",
  ];
}

function sectionsOf({ capabilities, skills, commands, agents, files, settings }: BundleDiff): ReportSection[] {
  const { added, changed, removed, loosened, narrowed = [] } = capabilities;
  // One server brings a hundred packages, which have a section of their own.
  const isPackage = ({ kind }: Capability): boolean => kind === "package";
  const isOther = (found: Capability): boolean => !isPackage(found);
  const fresh = [
    ...marked("added", reviewRows(added.filter(isOther))),
    ...marked("changed", reviewRows(changed.filter(isOther).map(withChange))),
  ];
  const packages = (change: ChangeKind, list: readonly Capability[]): Row[] =>
    list.filter(isPackage).map(({ name, detail }) => ({ change, label: "", name, detail }));
  return [
    { title: "Loosened", rows: loosened.map(({ name, detail }) => ({ change: "changed", label: "", name, detail })) },
    { title: "Can newly run or reach out", rows: fresh.sort((a, b) => Number(isCounted(a)) - Number(isCounted(b))) },
    {
      title: "Pinned packages",
      rows: [
        ...packages("added", added),
        ...packages("changed", changed.map(withChange)),
        ...packages("removed", removed),
      ],
    },
    { title: "Now held to less", rows: marked("changed", reviewRows(narrowed)) },
    { title: "No longer runs or reaches out", rows: marked("removed", reviewRows(removed.filter(isOther))) },
    { title: "Skills", rows: skills.map((skill) => componentRow(skill, summarise(skill))) },
    { title: "Commands", rows: commands.map((command) => componentRow(command, "")) },
    { title: "Subagents", rows: agents.map((agent) => componentRow(agent, "")) },
    { title: "Other files", rows: files.map((file) => componentRow({ ...file, name: file.path, files: [file] }, "")) },
    {
      title: "Settings",
      rows: settings.map(({ change, name, value }) => ({ change, label: "", name, detail: value })),
    },
  ];
}

function marked(change: ChangeKind, rows: readonly ReviewRow[]): Row[] {
  return rows.map((row) => ({ ...row, change }));
}

function componentRow({ change, name, files }: ComponentChange, detail: string): Row {
  return { change, label: "", name, detail, files: files.filter(({ patch }) => patch) };
}

function summarise({ name, change, files }: ComponentChange): string {
  const fewEnough = change === "changed" && files.length <= 3;
  return fewEnough ? files.map(({ path }) => path.split(`/${name}/`).at(-1)).join(", ") : count(files.length, "file");
}

function asText({ title, rows }: ReportSection): Line[] {
  const width = rows.reduce((widest, { label }) => Math.max(widest, label ? label.length + 2 : 0), 0);
  const rowLines = ({ change, label, name, detail, files = [] }: Row): Line[] => [
    { text: `  ${SIGNS[change]} ${label.padEnd(width)}${name}  ${detail}`.trimEnd(), style: STYLES[change] },
    ...files.flatMap(({ path, patch = "" }) => [
      ...(path === name ? [] : [{ text: `      ${path}`, style: "heading" } as const]),
      ...patch.split("\n").map(patchLine),
    ]),
  ];
  return ["", { text: title, style: "heading" }, ...rows.flatMap(rowLines)];
}

function patchLine(line: string): Line {
  const text = `      ${line}`;
  if (line.startsWith(" ")) return text;
  return { text, style: line.startsWith("+") ? "good" : line.startsWith("-") ? "bad" : "faint" };
}

function asMarkdown({ title, rows }: ReportSection): string[] {
  const items = rows.map(({ change, label, name, detail }) =>
    ["-", `**${change}**`, label, code(name) + (detail && `: ${code(detail)}`)].filter(Boolean).join(" "),
  );
  const patches = rows
    .flatMap(({ files = [] }) => files)
    .flatMap(({ path, patch = "" }) => {
      const fence = fenceFor(patch, 3);
      return ["", `#### ${code(path)}`, "", `${fence}diff`, ...patch.split("\n").map(printable), fence];
    });
  return ["", `### ${title}`, "", ...items, ...patches];
}

/** Inside a code span, links, mentions and HTML are only text. */
function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = /^[` ]|[` ]$|^$/.test(text) ? " " : "";
  return fence + padding + printable(text) + padding + fence;
}

function fenceFor(text: string, shortest: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}
