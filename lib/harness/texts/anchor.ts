import { relative, sep } from "node:path";
import { codeBlockAt } from "../../bundle/references.ts";
import { SkillociError } from "../../errors.ts";
import { findWorkingTree } from "../../git/worktree.ts";
import type { Site } from "../locations.ts";

/** How an installed text names a folder. */
export interface Anchor {
  readonly text: string;
  /** In a shell command, where that differs. */
  readonly inShell?: string;
  /** A sentence that the model needs to follow `text`. */
  readonly legend?: string;
}

/** Where a text is installed. */
export interface TextLocation extends Pick<Site, "scope" | "project"> {
  /** The text is committed, so it holds no path of this machine. */
  readonly vendored: boolean;
  /** The folder that holds the text, and the variable that its harness replaces with that folder. */
  readonly own?: { readonly folder: string; readonly variable: string; readonly legend?: string };
}

/** These mean nothing to a shell inside double quotes, to YAML, or to a harness that fills in arguments. */
const INERT = /^[\p{L}\p{M}\p{N} _.@+~/-]*$/u;
const SHELLS = /^(!|sh|bash|zsh|shell|console|)$/;

export function anchorOf(folder: string, { scope, project, vendored, own }: TextLocation): Anchor {
  if (!vendored && isInert(folder)) return { text: withSlashes(folder) };
  const path = withSlashes(relative(own?.folder ?? project, folder));
  if (!isInert(path)) throw cannotWrite(folder);
  if (own) return { text: `${own.variable}/${path}`, legend: own.legend };
  if (scope === "user") return { text: `~/${path}`, inShell: `$HOME/${path}` };
  return {
    text: path,
    inShell: isBelowRepository(project) ? undefined : `$(git rev-parse --show-toplevel)/${path}`,
    legend: `\`${path}\` is a path from the project's root, which may be above the working folder.`,
  };
}

export function absoluteAnchor(folder: string): Anchor {
  if (!isInert(folder)) throw cannotWrite(folder);
  return { text: withSlashes(folder) };
}

function cannotWrite(folder: string): SkillociError {
  return new SkillociError("invalid-input", `The path ${folder} cannot be written into a skill or command`, {
    hint: "Use a folder whose path has no quotes, brackets or other signs that a shell acts on.",
  });
}

export function isInert(path: string): boolean {
  return INERT.test(withSlashes(path).replace(/^[A-Z]:/i, ""));
}

export function withSlashes(path: string): string {
  return path.split(sep).join("/");
}

function isBelowRepository(project: string): boolean {
  const tree = findWorkingTree(project);
  return tree !== undefined && tree.top !== project;
}

/** The path `rest` below the anchor, as it has to be written at a position of a Markdown text to be one word for a shell. */
export function spellAt(text: string, index: number, { text: plain, inShell = plain }: Anchor, rest: string): string {
  const command = mayHaveSpaces(inShell) ? commandBefore(text, index) : undefined;
  if (command === undefined) return plain + rest;
  const open = command.replace(/\\.|"(?:\\.|[^"\\])*"|'[^']*'/g, "").match(/["']/)?.[0];
  if (open === "'" && inShell !== plain) return `'"${inShell}"'${rest}`;
  return open ? inShell + rest : `"${inShell}${rest}"`;
}

/** Claude Code compares a command with `Bash(...)` as text, so a path that gets quotes needs a rule that has them too. */
export function withQuotedRules(header: string, { text: folder }: Anchor): string {
  if (!mayHaveSpaces(folder)) return header;
  return header.replace(/\bBash\([^()"'\n]*\)/g, (rule, index: number) => {
    const start = rule.indexOf(folder);
    if (start < 0) return rule;
    const line = header.slice(header.lastIndexOf("\n", index) + 1, index);
    const quote = (line.match(/(?<!\\)"/g)?.length ?? 0) % 2 === 1 ? '\\"' : '"';
    const [, path = "", after = ""] = /^([\w.@+/-]*)(.*)/.exec(rule.slice(start + folder.length)) ?? [];
    return `${rule}, ${rule.slice(0, start)}${quote}${folder}${path}${after.startsWith("*") ? "" : quote}${after}`;
  });
}

function mayHaveSpaces(folder: string): boolean {
  return /[ $]/.test(folder);
}

/** What precedes the position in its shell command, if it is in one. */
function commandBefore(text: string, index: number): string | undefined {
  const line = text.slice(text.lastIndexOf("\n", index) + 1, index);
  const language = codeBlockAt(text, index);
  // A substitution starts its quoting anew.
  const innermost = (command: string): string => command.replace(/^.*\$\((?=[^)]*$)/, "");
  if (language !== undefined) return SHELLS.test(language) ? innermost(line) : undefined;
  const inline = /!\{([^}]*)$/.exec(line)?.[1];
  if (inline !== undefined) return innermost(inline);
  const spans = line.split("`");
  if (spans.length % 2 === 1) return undefined;
  const [before = "", span = ""] = spans.slice(-2);
  // A span of one word is the name of a file, unless the harness runs it.
  const isCommand = before.endsWith("!") || span.includes(" ") || /^[^`\s]* /.test(text.slice(index, index + 1024));
  return isCommand ? innermost(span) : undefined;
}
