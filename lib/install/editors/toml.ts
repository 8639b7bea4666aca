import type { AST } from "toml-eslint-parser";
import type { Json } from "../../support/json.ts";
import { appendMember, type Brackets, cutMember } from "./brackets.ts";
import {
  commentsIn,
  type Document,
  isList,
  isTable,
  type Path,
  type PutResult,
  replaceKeepingComments,
  samePath,
  startsWith,
  type ValueKind,
  valueAt,
} from "./document.ts";
import {
  appendParagraph,
  cutLines,
  cutParagraph,
  indentAt,
  insert,
  lineBreakOf,
  lineEnd,
  type Range,
  type SourceText,
  splice,
} from "./text.ts";
import { contentOf, type Definition, keysOf, printPair, printSection, printValue, readToml } from "./toml-syntax.ts";

/** TOML spreads one table over sections, dotted keys and inline tables. An edit follows the form that it finds. */
export class TomlDocument implements Document {
  readonly text: string;
  readonly file: string;
  readonly comments: readonly Range[];
  private readonly value: Json;
  private readonly definitions: readonly Definition[];

  constructor(source: SourceText) {
    this.text = source.text;
    this.file = source.file;
    ({ value: this.value, comments: this.comments, definitions: this.definitions } = readToml(source));
  }

  valueAt(path: Path): Json | undefined {
    return valueAt(this.value, path);
  }

  kindAt(path: Path): ValueKind | undefined {
    const value = this.valueAt(path);
    if (value === undefined) return undefined;
    return isTable(value) ? "table" : isList(value) ? "list" : "scalar";
  }

  fieldsAt(path: Path): [string, Json][] {
    return Object.entries(this.valueAt(path) ?? {});
  }

  rangeOf(path: Path): Range | undefined {
    return this.piecesOf(path)[0]?.node.range;
  }

  put(path: Path, value: Json): PutResult {
    const pieces = this.piecesOf(path);
    const last = pieces.at(-1);
    if (!last) return this.add(path, value);
    const replacement = pieces.length === 1 ? this.printOver(last, path, value) : undefined;
    if (replacement === undefined) return this.without(last).put(path, value);
    return { text: replaceKeepingComments(this, last.node.range, replacement) };
  }

  drop(path: Path): string {
    // Last first: removing an item's own header would give its position to the next item.
    const pieces = this.piecesOf(path);
    const last = pieces.at(-1);
    if (!last) return this.text;
    return pieces.length === 1 ? this.cut(last) : this.without(last).drop(path);
  }

  close(path: Path): string {
    const section = this.definitions.find((found) => samePath(found.path, path));
    return section?.node.type === "TOMLTable" && section.node.body.length === 0 ? this.cut(section) : this.text;
  }

  /** The outermost definitions that together make up a value. */
  private piecesOf(path: Path): Definition[] {
    let end = 0;
    return this.definitions.filter((found) => {
      if (!startsWith(found.path, path) || found.node.range[0] < end) return false;
      end = found.node.range[1];
      return true;
    });
  }

  private printOver({ path: written, node }: Definition, path: Path, value: Json): string | undefined {
    if (node.type === "TOMLTable")
      return isTable(value) ? printSection(path, value, lineBreakOf(this.text)) : undefined;
    if (node.type !== "TOMLKeyValue") return printValue(value);
    const keys = keysOf(node);
    return printPair(keys.slice(0, keys.length - (written.length - path.length)), value);
  }

  private add(path: Path, value: Json): PutResult {
    const parent = path.slice(0, -1);
    const isItem = typeof path.at(-1) === "number";
    const host = this.definitions.findLast((found) => startsWith(parent, found.path) && bracketsOf(found.node));
    const brackets = host && bracketsOf(host.node);
    if (host && brackets) {
      if (isItem && !samePath(host.path, parent)) return this.add(parent, [value]);
      const member = isItem ? printValue(value) : printPair(path.slice(host.path.length), value);
      return { text: appendMember(this, brackets, () => member, "  ") };
    }
    const eol = lineBreakOf(this.text);
    if (isTable(value)) return { text: appendParagraph(this.text, printSection(path, value, eol)) };
    if (isItem) return this.add(parent, [value]);

    const neighbour = this.definitions.findLast((found) => holdsPairsOf(found, parent));
    if (neighbour) {
      const [start, end] = neighbour.node.range;
      const pair = printPair(path.slice(sectionDepth(neighbour)), value);
      return { text: insert(this.text, lineEnd(this.text, end), eol + indentAt(this.text, start) + pair) };
    }
    if (parent.length === 0) return { text: printPair(path, value) + eol + (this.text && eol) + this.text };
    // A dotted key would do, but would make it an error for the user to add this header later.
    const section = printSection(parent, { [String(path.at(-1))]: value }, eol);
    return { text: appendParagraph(this.text, section), opened: parent };
  }

  private without(definition: Definition): TomlDocument {
    return new TomlDocument({ text: this.cut(definition), file: this.file });
  }

  private cut({ node }: Definition): string {
    const brackets = bracketsOf(node.parent);
    if (brackets) return cutMember(this, brackets, brackets.members.indexOf(node.range));
    const comments = commentsIn(this, node.range);
    if (comments.length > 0) return splice(this.text, node.range, comments.join(lineBreakOf(this.text)));
    return node.type === "TOMLTable" ? cutParagraph(this.text, node.range) : cutLines(this.text, node.range);
  }
}

function bracketsOf(node: Definition["node"] | AST.TOMLTopLevelTable): Brackets | undefined {
  const content = node.type === "TOMLTopLevelTable" ? node : contentOf(node);
  if (content.type !== "TOMLArray" && content.type !== "TOMLInlineTable") return undefined;
  const members = content.type === "TOMLArray" ? content.elements : content.body;
  return { range: content.range, members: members.map(({ range }) => range) };
}

/** Whether a pair of `table` can follow this definition: its header, one of its pairs, or a dotted key into it. */
function holdsPairsOf(definition: Definition, table: Path): boolean {
  const { path, node } = definition;
  if (node.type === "TOMLTable") return samePath(path, table);
  if (node.type !== "TOMLKeyValue" || node.parent.type === "TOMLInlineTable") return false;
  return startsWith(path, table) && sectionDepth(definition) <= table.length;
}

function sectionDepth({ path, node }: Definition): number {
  return node.type === "TOMLKeyValue" ? path.length - node.key.keys.length : path.length;
}
