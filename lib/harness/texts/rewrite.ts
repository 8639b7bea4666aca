import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import type { BundleIndex, Sourced } from "../../bundle/model.ts";
import { type NamedPart, PluginNames } from "../../bundle/plugin-names.ts";
import type { SettingState } from "../../settings/resolve.ts";
import { fillText } from "../../settings/texts.ts";
import { type Anchor, spellAt, withQuotedRules } from "./anchor.ts";
import { type InstalledNames, nameEdits } from "./name-edits.ts";
import { type Places, placeEdits } from "./place-edits.ts";

/** A file of a bundle that a model or a harness reads. */
export interface TextFile {
  readonly bundle: BundleIndex;
  /** In the inventory. */
  readonly path: string;
  /** The skill, command or other part that it is installed as. None for a file of the plugin's tree. */
  readonly part?: Sourced & { readonly name: string; readonly path: string };
}

/** A span of a text and what takes its place: `text`, after the folder that `anchor` names, if any. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly anchor?: Anchor;
  readonly text: string;
}

export interface RewriteContext extends InstalledNames, Places {
  /** A harness that has the native names reads the text too, so a line gives the others. */
  readonly keepsNames?: boolean;
  readonly settings?: readonly SettingState[];
}

const FRONTMATTER = /^\uFEFF?\s*---[ \t]*\r?\n(?:[^\n]*\n)*?---[ \t]*\r?\n/;
const QUOTED = /"(?:[^"\\\n]|\\.)*"/g;

/**
 * Rewrites a file's paths and names for where it is installed. `name` is that of the installed file, and tells its
 * format.
 */
export function rewriteFile(bytes: Buffer, name: string, subject: TextFile, around: RewriteContext): Buffer {
  if (!isUtf8(bytes)) return bytes;
  const text = bytes.toString();
  let result: string;
  if (/\.(toml|json)$/.test(name)) {
    result = text.replace(QUOTED, (literal) => {
      const value = JSON.parse(literal) as string;
      const rewritten = rewriteText(value, subject, around);
      return rewritten === value ? literal : JSON.stringify(rewritten);
    });
  } else if (/^\.m?js$/.test(posix.extname(name))) result = applyEdits(text, nameEdits(text, subject, around));
  else result = rewriteText(text, subject, around);
  return result === text ? bytes : Buffer.from(result);
}

function rewriteText(text: string, subject: TextFile, around: RewriteContext): string {
  const names = nameEdits(text, subject, around);
  const edits = [...placeEdits(text, subject, around), ...(around.keepsNames ? [] : names)];
  const start = FRONTMATTER.exec(text)?.[0].length ?? 0;
  const legends = new Set(edits.flatMap(({ anchor }) => anchor?.legend ?? []));
  for (const name of around.keepsNames ? names : [])
    legends.add(`Where \`${text.slice(name.start, name.end)}\` is unknown, use \`${name.text}\`.`);
  const preface = legends.size > 0 ? [{ start, end: start, text: `${[...legends].join("\n")}\n\n` }] : [];
  const anchors = new Map(edits.flatMap(({ anchor }) => (anchor ? [[anchor.text, anchor]] : [])));
  const placed = applyEdits(text, [...preface, ...edits]);
  const { settings = [] } = around;
  const headerEnd = FRONTMATTER.exec(placed)?.[0].length ?? 0;
  const result = subject.part && settings.length > 0 ? fillText(placed, subject.part, settings, headerEnd) : placed;
  return result.replace(FRONTMATTER, (header) => [...anchors.values()].reduce(withQuotedRules, header));
}

/** Of two edits that overlap, the one that starts first is made. */
function applyEdits(text: string, edits: readonly Edit[]): string {
  let [result, position] = ["", 0];
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start < position) continue;
    // The rest of a path goes inside the same quotes as its start.
    const rest = edit.anchor ? (/^[\w.@+/-]*/.exec(text.slice(edit.end))?.[0] ?? "") : "";
    result += text.slice(position, edit.start);
    result += edit.anchor ? spellAt(text, edit.start, edit.anchor, edit.text + rest) : edit.text;
    position = edit.end + rest.length;
  }
  return result + text.slice(position);
}

/** The text with each `plugin:name` of its own bundle as the plain name. */
export function withPlainNames(text: string, subject: TextFile): string {
  const names = new PluginNames([subject.bundle]);
  const nameOf = ({ name }: NamedPart): string => name.replaceAll("/", ":");
  return applyEdits(text, nameEdits(text, subject, { names, nameOf, renamed: [], toolPrefix: "mcp__" }));
}
