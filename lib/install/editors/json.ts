import type { Json } from "../../support/json.ts";
import { appendMember, type Brackets, cutMember } from "./brackets.ts";
import {
  commentsIn,
  type Document,
  type Path,
  type PutResult,
  replaceKeepingComments,
  type ValueKind,
} from "./document.ts";
import { type JsonMember, type Outline, outlineOf, plainJsonOf } from "./json-outline.ts";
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
} from "./text.ts";

const KINDS: Readonly<Record<string, ValueKind>> = { "{": "table", "[": "list" };

/**
 * JSON, with or without comments and trailing commas. A file with no value counts as an empty object.
 * Only what is asked for is parsed.
 */
export class JsonDocument implements Document {
  readonly text: string;
  readonly file: string;
  readonly comments: readonly Range[];
  private readonly outline: Outline;
  private readonly plain: string;
  private readonly members = new Map<JsonMember | undefined, readonly JsonMember[]>();

  constructor(source: SourceText) {
    this.text = source.text;
    this.file = source.file;
    this.outline = outlineOf(source);
    this.comments = this.outline.comments;
    this.plain = plainJsonOf(source.text, this.outline);
    this.members.set(this.outline.top, this.outline.members);
  }

  valueAt(path: Path): Json | undefined {
    const range = this.rangeOf(path);
    if (range) return JSON.parse(this.plain.slice(...range)) as Json;
    return path.length === 0 ? {} : undefined;
  }

  kindAt(path: Path): ValueKind | undefined {
    const range = this.rangeOf(path);
    if (range) return KINDS[this.text.charAt(range[0])] ?? "scalar";
    return path.length === 0 ? "table" : undefined;
  }

  /** Each field is its text, which no edit of a neighbour changes. */
  fieldsAt(path: Path): [string, Json][] {
    return this.membersOf(this.find(path)).map(({ key = "", value }) => [key, this.text.slice(...value)]);
  }

  rangeOf(path: Path): Range | undefined {
    return this.find(path)?.value;
  }

  put(path: Path, value: Json): PutResult {
    if (!this.outline.top) return { text: appendParagraph(this.text, this.print(nest(path, value), "")) };
    const [parentPath, key] = [path.slice(0, -1), path.at(-1)];
    const parent = this.find(parentPath);
    if (!parent) return this.put(parentPath, nest(path.slice(-1), value));
    const render = (indent: string | undefined): string =>
      (typeof key === "string" ? `${JSON.stringify(key)}: ` : "") + this.print(value, indent);

    const present = this.find(path);
    if (present) {
      const indent = startsLine(this.text, present.start) ? indentAt(this.text, present.start) : undefined;
      return { text: replaceKeepingComments(this, extentOf(present), render(indent)) };
    }
    const close = parent.value[1] - 1;
    if (this.membersOf(parent).length > 0 || startsLine(this.text, close)) {
      return { text: appendMember(this, this.bracketsOf(parent), render, this.indentUnit()) };
    }
    const text = insert(this.text, close, lineBreakOf(this.text) + indentAt(this.text, parent.value[0]));
    return { ...new JsonDocument({ text, file: this.file }).put(path, value), opened: parentPath };
  }

  drop(path: Path): string {
    const member = this.find(path);
    if (!member) return this.text;
    const parent = path.length > 0 && this.find(path.slice(0, -1));
    if (!parent) return startsLine(this.text, member.start) ? cutParagraph(this.text, member.value) : this.text;
    return cutMember(this, this.bracketsOf(parent), this.membersOf(parent).indexOf(member));
  }

  close(path: Path): string {
    const member = this.find(path);
    if (!member || this.kindAt(path) === "scalar" || this.membersOf(member).length > 0) return this.text;
    const close = member.value[1] - 1;
    if (!startsLine(this.text, close)) return this.text;
    const gap = breakBefore(this.text, lineStart(this.text, close));
    const lastComment = commentsIn(this, [lineStart(this.text, gap), gap]).at(-1);
    return lastComment?.startsWith("//") ? this.text : splice(this.text, [gap, close]);
  }

  private find(path: Path): JsonMember | undefined {
    let found = this.outline.top;
    for (const key of path) {
      const members = this.membersOf(found);
      const [first, second] = typeof key === "number" ? [members[key]] : members.filter((other) => other.key === key);
      if (second) throw refusal(this, second.start, `the key ${JSON.stringify(key)} appears twice`);
      found = first;
    }
    return found;
  }

  private membersOf(parent: JsonMember | undefined): readonly JsonMember[] {
    const members = this.members.get(parent) ?? (parent ? outlineOf(this, parent.value).members : []);
    this.members.set(parent, members);
    return members;
  }

  private bracketsOf(parent: JsonMember): Brackets {
    return { range: parent.value, members: this.membersOf(parent).map(extentOf) };
  }

  private print(value: Json, indent: string | undefined): string {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, this.indentUnit()).replaceAll("\n", lineBreakOf(this.text) + indent);
  }

  private indentUnit(): string {
    const [first] = this.outline.members;
    return (first && indentAt(this.text, first.start)) || "  ";
  }
}

function nest(path: Path, value: Json): Json {
  return path.reduceRight<Json>((inner, key) => (typeof key === "number" ? [inner] : { [key]: inner }), value);
}

function extentOf({ start, value }: JsonMember): Range {
  return [start, value[1]];
}
