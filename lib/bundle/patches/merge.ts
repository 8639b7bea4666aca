import { diffArrays } from "diff";

/** A stretch of the common ancestor that the two sides changed in different ways. */
export interface Clash {
  /** Counted in the ancestor, from 1. */
  readonly line: number;
  readonly base: string;
  readonly ours: string;
  readonly theirs: string;
}

/** `text` holds our side of each clash. */
export interface Merged {
  readonly text: string;
  readonly clashes: readonly Clash[];
}

/** The tokens from `start` up to `end` give way to `text`. */
interface Hunk {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The search takes time in the square of this. Past it, the whole text counts as changed. */
const MAX_CHANGED_TOKENS = 3000;
const TOKENS = { lines: /[^\n]*\n|[^\n]+/g, words: /\w+|\W/gu };

/** A three-way merge. Changes clash where they overlap, or add something at the same place. */
export function mergeTexts(base: string, ours: string, theirs: string, by: keyof typeof TOKENS = "lines"): Merged {
  const split = (text: string): string[] => text.match(TOKENS[by]) ?? [];
  const tokens = split(base);
  const own = changesOf(tokens, split(ours));
  const all = [...own, ...changesOf(tokens, split(theirs))].sort((a, b) => a.start - b.start || a.end - b.end);
  const clashes: Clash[] = [];
  const merged = overlapping(all).map((group): Hunk => {
    const [start, end] = [group[0]?.start ?? 0, Math.max(...group.map((change) => change.end))];
    const [mine, others] = [group.filter((one) => own.includes(one)), group.filter((one) => !own.includes(one))];
    const [original = "", a = "", b = ""] = [[], mine, others].map((side) => applied(tokens, side, start, end));
    if (mine.length > 0 && others.length > 0 && a !== b)
      clashes.push({ line: start + 1, base: original, ours: a, theirs: b });
    return { start, end, text: mine.length > 0 ? a : b };
  });
  return { text: applied(tokens, merged, 0, tokens.length), clashes };
}

function changesOf(before: string[], after: string[]): Hunk[] {
  const pieces = diffArrays(before, after, { maxEditLength: MAX_CHANGED_TOKENS });
  if (!pieces) return [{ start: 0, end: before.length, text: after.join("") }];
  const changes: Hunk[] = [];
  let position = 0;
  for (const { value, added, removed } of pieces) {
    const end = added ? position : position + value.length;
    if (added || removed) {
      const open = changes.at(-1)?.end === position ? changes.pop() : undefined;
      changes.push({ start: open?.start ?? position, end, text: (open?.text ?? "") + (added ? value.join("") : "") });
    }
    position = end;
  }
  return changes;
}

function overlapping(sorted: readonly Hunk[]): Hunk[][] {
  const groups: Hunk[][] = [];
  for (const change of sorted) {
    const last = groups.at(-1);
    const meets = ({ start, end }: Hunk): boolean =>
      change.start < end || (start === change.start && end === change.end);
    if (last?.some(meets)) last.push(change);
    else groups.push([change]);
  }
  return groups;
}

function applied(tokens: readonly string[], changes: readonly Hunk[], from: number, to: number): string {
  let [text, position] = ["", from];
  for (const change of changes) {
    text += tokens.slice(position, change.start).join("") + change.text;
    position = change.end;
  }
  return text + tokens.slice(position, to).join("");
}
