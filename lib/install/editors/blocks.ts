import type { BlockEntry } from "../desired.ts";
import type { EntryState } from "./data.ts";
import { cutFromScript, prependToScript, withoutFrame } from "./script.ts";
import {
  appendParagraph,
  cutParagraph,
  lineBreakOf,
  type Range,
  refusal,
  refuseMergeConflict,
  type SourceText,
  splice,
} from "./text.ts";

interface BlockSource extends SourceText {
  readonly format: keyof typeof COMMENTS;
}

interface Block {
  readonly range: Range;
  readonly body: string;
}

const HASH = ["# ", ""] as const;
const COMMENTS = { markdown: ["<!-- ", " -->"], gitattributes: HASH, gitignore: HASH, shell: HASH } as const;
const FENCED_CODE = /^ {0,3}(`{3,}|~{3,})[^\n]*\n[\s\S]*?^ {0,3}\1/gm;
const MARKER_HINT = "Put the lost marker back, or delete the whole block, then run the command again.";

export function inspectBlocks(source: BlockSource, entries: readonly BlockEntry[]): EntryState[] {
  const blocks = readBlocks(source);
  return entries.map((entry) => stateOf(blocks.get(labelOf(entry)), entry));
}

export function editBlocks(source: BlockSource, remove: readonly BlockEntry[], add: readonly BlockEntry[]): string {
  let { text } = source;
  const [addBlock, cutBlock] =
    source.format === "shell" ? [prependToScript, cutFromScript] : [appendParagraph, cutParagraph];
  for (const entry of remove.filter(({ id }) => !add.some((next) => next.id === id))) {
    const block = readBlocks({ ...source, text }).get(labelOf(entry));
    if (block) text = cutBlock(text, block.range);
  }
  for (const entry of add) {
    const label = labelOf(entry);
    const block = readBlocks({ ...source, text }).get(label);
    if (stateOf(block, entry) === "same") continue;
    const lines = [markerOf(source, "begin", label), bodyOf(entry), markerOf(source, "end", label)].join("\n");
    const printed = lines.replaceAll("\n", lineBreakOf(text));
    text = block ? splice(text, block.range, printed) : addBlock(text, printed);
  }
  if (foreignText({ ...source, text }) !== foreignText(source)) {
    throw refusal(source, 0, "a block cannot be edited without changing something else", MARKER_HINT);
  }
  return text;
}

export function listBlocks(source: BlockSource): string[] {
  return [...readBlocks(source).keys()];
}

export function blockBodies(source: BlockSource): Map<string, string> {
  return new Map(Array.from(readBlocks(source), ([label, { body }]) => [label, body]));
}

function readBlocks(source: BlockSource): Map<string, Block> {
  const blocks = findBlocks(source);
  // A block, or an example in a code fence, may well show what a conflict looks like.
  const blank = (part: string): string => part.replace(/[^\n]/g, " ");
  let outside = source.text;
  for (const { range } of blocks.values()) outside = splice(outside, range, blank(outside.slice(...range)));
  refuseMergeConflict({ ...source, text: outside.replace(FENCED_CODE, blank) });
  return blocks;
}

function findBlocks(source: BlockSource): Map<string, Block> {
  const blocks = new Map<string, Block>();
  const pattern = new RegExp(`^[ \\t]*${markerOf(source, "(begin|end)", "(\\S+)")}(?=[ \\t]*$)`, "gm");
  const markers = [...source.text.matchAll(pattern)];
  for (const [index, begin] of markers.entries()) {
    if (index % 2 === 1) continue;
    const [, edge, label = ""] = begin;
    const end = markers[index + 1];
    if (edge !== "begin" || end?.[1] !== "end" || end[2] !== label || blocks.has(label)) {
      refuseMergeConflict(source);
      const cause = blocks.has(label) ? "a skilloci block appears twice" : "a skilloci marker has no partner";
      throw refusal(source, begin.index, cause, MARKER_HINT);
    }
    const body = source.text.slice(begin.index + begin[0].length, end.index);
    blocks.set(label, { range: [begin.index, end.index + end[0].length], body });
  }
  return blocks;
}

function markerOf({ format }: BlockSource, edge: string, label: string): string {
  const [open, close] = COMMENTS[format];
  return `${open}skilloci:${edge} ${label}${close}`;
}

function foreignText(source: BlockSource): string {
  const ranges = [...readBlocks(source).values()].map(({ range }) => range);
  const rest = ranges.reduceRight((text, range) => splice(text, range), source.text);
  return (source.format === "shell" ? withoutFrame(rest) : rest).replace(/\s+/g, "");
}

function stateOf(block: Block | undefined, entry: BlockEntry): EntryState {
  if (!block) return "absent";
  return normalise(block.body) === bodyOf(entry) ? "same" : "different";
}

/** The backslash keeps text from being read as one of our markers. */
function bodyOf({ format, text }: BlockEntry): string {
  const [open] = COMMENTS[format];
  return normalise(text.replaceAll("\0", "\uFFFD").replaceAll(`${open}skilloci:`, `${open}skilloci\\:`));
}

/** Git changes line endings, and formatters put blank lines around comments. */
function normalise(text: string): string {
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/^\s*\n/, "")
    .trimEnd();
}

function labelOf({ id }: BlockEntry): string {
  return id.replace(/[^\w.:/@-]/gu, encodeURIComponent);
}
