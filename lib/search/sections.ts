export interface Section {
  /** Unique in the file, and made of headings only, so that edits elsewhere leave it alone. */
  readonly anchor: string;
  /** From the outermost heading to the section's own. */
  readonly headings: readonly string[];
  /** From 1, both included. */
  readonly startLine: number;
  readonly endLine: number;
  readonly text: string;
}

interface MarkdownLine {
  readonly number: number;
  readonly text: string;
  /** Inside the frontmatter or a code fence, after its first line. */
  readonly bound: boolean;
}

interface Heading {
  readonly level: number;
  readonly title: string;
}

/** About 750 tokens, which common embedding models take whole. */
const MAX_CHARACTERS = 3000;
const FENCE = /^\s*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})/;

/** Cuts Markdown at its headings, and a long section between paragraphs. Never cuts inside a code fence. */
export function sectionsOf(markdown: string): Section[] {
  const seen = new Map<string, number>();
  return groupByHeading(linesOf(markdown)).flatMap(({ trail, lines }) => {
    const headings = trail.map(({ title }) => title);
    const slug = headings.map(slugOf).join("/");
    const repeat = (seen.get(slug) ?? 0) + 1;
    seen.set(slug, repeat);
    return splitLong(lines).map((part, index) => ({
      anchor: slug + (repeat > 1 ? `:${repeat}` : "") + (index > 0 ? `~${index + 1}` : ""),
      headings,
      startLine: part[0]?.number ?? 0,
      endLine: part.at(-1)?.number ?? 0,
      text: part.map(({ text }) => text).join("\n"),
    }));
  });
}

function linesOf(markdown: string): MarkdownLine[] {
  const texts = markdown.split(/\r?\n/);
  const isRule = (text: string | undefined): boolean => text?.trimEnd() === "---";
  const headerEnd = isRule(texts[0]) ? texts.findIndex((text, index) => index > 0 && isRule(text)) : -1;
  let fence: string | undefined;
  return texts.map((text, index) => {
    const bound = index <= headerEnd || fence !== undefined;
    const marks = index <= headerEnd ? undefined : FENCE.exec(text)?.[1];
    if (fence === undefined) fence = marks;
    else if (marks?.startsWith(fence) && text.trim() === marks) fence = undefined;
    return { number: index + 1, text, bound };
  });
}

function groupByHeading(lines: readonly MarkdownLine[]): { trail: Heading[]; lines: MarkdownLine[] }[] {
  let current: { trail: Heading[]; lines: MarkdownLine[] } = { trail: [], lines: [] };
  const groups = [current];
  for (const [index, line] of lines.entries()) {
    const heading = line.bound ? undefined : headingOf(line.text, lines[index + 1]);
    if (heading) {
      const parents = current.trail.filter(({ level }) => level < heading.level);
      // A title with nothing under it but a subheading lives on in that section's headings.
      const bare = parents.length > 0 && parents.length === current.trail.length && trim(current.lines).length === 1;
      if (bare) groups.pop();
      current = { trail: [...parents, heading], lines: [] };
      groups.push(current);
    }
    current.lines.push(line);
  }
  return groups;
}

function headingOf(text: string, next: MarkdownLine | undefined): Heading | undefined {
  const [, marks, title = ""] = /^ {0,3}(#{1,6})[ \t](.*)/.exec(text) ?? [];
  if (marks) return { level: marks.length, title: title.trimEnd().replace(/\s#+$/, "").trim() };
  if (!next || next.bound || !/^\p{L}/u.test(text)) return undefined;
  const underline = /^(={3,}|-{3,})\s*$/.exec(next.text)?.[1];
  return underline ? { level: underline.startsWith("=") ? 1 : 2, title: text.trim() } : undefined;
}

function splitLong(lines: readonly MarkdownLine[]): MarkdownLine[][] {
  const parts: MarkdownLine[][] = [];
  let [start, size] = [0, 0];
  for (const [index, line] of lines.entries()) {
    size += line.text.length + 1;
    if (size <= MAX_CHARACTERS || line.bound) continue;
    const taken = lines.slice(start, index + 1);
    const blank = taken.findLastIndex(({ text, bound }) => !bound && text.trim() === "");
    // A table or list with no blank line is cut between its rows. A heading is never left alone.
    const length = blank > 1 ? blank : taken.length - 1;
    if (length <= 2 && start === 0) continue;
    parts.push(taken.slice(0, length));
    start += length;
    size = taken.slice(length).reduce((sum, { text }) => sum + text.length + 1, 0);
  }
  return [...parts, lines.slice(start)].map(trim).filter((part) => part.length > 0);
}

function trim(lines: readonly MarkdownLine[]): MarkdownLine[] {
  const filled = ({ text }: MarkdownLine): boolean => text.trim() !== "";
  return lines.slice(Math.max(lines.findIndex(filled), 0), lines.findLastIndex(filled) + 1);
}

function slugOf(title: string): string {
  const words = title
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join("-") ?? "-";
}
