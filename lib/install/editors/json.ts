import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Json } from "../../support/json.ts";
import { appendMember, type Brackets, cutMember } from "./brackets.ts";
import { commentsIn, type Document, type Path, type Put, replaceKeepingComments } from "./document.ts";
import {
  appendParagraph,
  breakBefore,
  cutParagraph,
  indentAt,
  insert,
  lineBreakOf,
  lineStart,
  type Range,
  refusal,
  type SourceText,
  splice,
  startsLine,
  syntaxRefusal,
} from "./text.ts";

const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };

/** JSON, with or without comments and trailing commas. A file with no value counts as an empty object. */
export class JsonDocument implements Document {
  readonly text: string;
  readonly file: string;
  readonly value: Json;
  readonly comments: Range[] = [];
  private readonly root: Node | undefined;

  constructor(source: SourceText) {
    const errors: ParseError[] = [];
    this.text = source.text;
    this.file = source.file;
    this.root = parseTree(source.text, errors, SYNTAX);
    const [error] = errors;
    if (error) {
      const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&");
      throw syntaxRefusal(source, error.offset, `not valid JSON: ${cause.toLowerCase()}`);
    }
    this.value = this.root ? getNodeValue(this.root) : {};
    visit(source.text, { onComment: (offset, length) => void this.comments.push([offset, offset + length]) }, SYNTAX);
  }

  rangeOf(path: Path): Range | undefined {
    const node = this.find(path);
    return node && rangeOf(node);
  }

  put(path: Path, value: Json): Put {
    if (!this.root) return { text: appendParagraph(this.text, this.print(nest(path, value), "")) };
    const [parentPath, key] = [path.slice(0, -1), path.at(-1)];
    const parent = this.find(parentPath);
    if (!parent) return this.put(parentPath, nest(path.slice(-1), value));
    const render = (indent: string | undefined): string =>
      (typeof key === "string" ? `${JSON.stringify(key)}: ` : "") + this.print(value, indent);

    const present = this.find(path);
    if (present) {
      const range = rangeOf(memberOf(present));
      const indent = startsLine(this.text, range[0]) ? indentAt(this.text, range[0]) : undefined;
      return { text: replaceKeepingComments(this, range, render(indent)) };
    }
    const close = rangeOf(parent)[1] - 1;
    if (parent.children?.length || startsLine(this.text, close)) {
      return { text: appendMember(this, bracketsOf(parent), render, this.indentUnit()) };
    }
    const text = insert(this.text, close, lineBreakOf(this.text) + indentAt(this.text, parent.offset));
    return { ...new JsonDocument({ text, file: this.file }).put(path, value), opened: parentPath };
  }

  drop(path: Path): string {
    const node = this.find(path);
    if (!node) return this.text;
    const member = memberOf(node);
    if (!member.parent) return startsLine(this.text, node.offset) ? cutParagraph(this.text, rangeOf(node)) : this.text;
    return cutMember(this, bracketsOf(member.parent), member.parent.children?.indexOf(member) ?? -1);
  }

  close(path: Path): string {
    const node = this.find(path);
    if (node?.children?.length !== 0) return this.text;
    const close = rangeOf(node)[1] - 1;
    if (!startsLine(this.text, close)) return this.text;
    const gap = breakBefore(this.text, lineStart(this.text, close));
    const lastComment = commentsIn(this, [lineStart(this.text, gap), gap]).at(-1);
    return lastComment?.startsWith("//") ? this.text : splice(this.text, [gap, close]);
  }

  private find(path: Path): Node | undefined {
    let node = this.root;
    for (const key of path) {
      if (typeof key === "number") {
        node = node?.children?.[key];
        continue;
      }
      const properties = node?.type === "object" ? (node.children ?? []) : [];
      const [first, second] = properties.filter((property) => property.children?.[0]?.value === key);
      if (second) throw refusal(this, second.offset, `the key ${JSON.stringify(key)} appears twice`);
      node = first?.children?.[1];
    }
    return node;
  }

  private print(value: Json, indent: string | undefined): string {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, this.indentUnit()).replaceAll("\n", lineBreakOf(this.text) + indent);
  }

  private indentUnit(): string {
    const first = this.root?.children?.[0];
    return (first && indentAt(this.text, first.offset)) || "  ";
  }
}

function nest(path: Path, value: Json): Json {
  return path.reduceRight<Json>((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
}

function memberOf(node: Node): Node {
  return node.parent?.type === "property" ? node.parent : node;
}

function bracketsOf(node: Node): Brackets {
  return { range: rangeOf(node), members: (node.children ?? []).map(rangeOf) };
}

function rangeOf({ offset, length }: Node): Range {
  return [offset, offset + length];
}
