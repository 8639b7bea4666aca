import { type AST, ParseError, parseTOML } from "toml-eslint-parser";
import { SkillociError } from "../../errors.ts";
import type { Json, JsonObject } from "../../support/json.ts";
import { isList, isTable, type Path } from "./document.ts";
import { type Range, type SourceText, syntaxRefusal } from "./text.ts";

/** A place where the file defines a value: a section, a `key = value` pair or an item of an inline list. */
export interface Definition {
  readonly path: Path;
  readonly node: AST.TOMLTable | AST.TOMLKeyValue | AST.TOMLContentNode;
}

interface TomlSyntax {
  /** In the order of the file. */
  readonly definitions: readonly Definition[];
  readonly comments: readonly Range[];
  readonly value: Json;
}

export function readToml(source: SourceText): TomlSyntax {
  const { body, comments } = parse(source);
  const definitions = body[0].body.flatMap((node) => define(node, []));
  return { definitions, comments: comments.map(({ range }) => range), value: assemble(definitions) };
}

function parse(source: SourceText): AST.TOMLProgram {
  try {
    return parseTOML(source.text, { tomlVersion: "latest" });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    // Only these messages quote the file.
    const cause = error.message.replace(/^(Invalid code point).*/s, "$1").toLowerCase();
    throw syntaxRefusal(source, error.index, `not valid TOML: ${cause}`);
  }
}

function define(node: Definition["node"], parent: Path): Definition[] {
  if (node.type === "TOMLTable") {
    return [{ path: node.resolvedKey, node }, ...node.body.flatMap((pair) => define(pair, node.resolvedKey))];
  }
  const path = node.type === "TOMLKeyValue" ? [...parent, ...keysOf(node)] : parent;
  const content = contentOf(node);
  const inner =
    content.type === "TOMLArray"
      ? content.elements.flatMap((item, index) => define(item, [...path, index]))
      : content.type === "TOMLInlineTable"
        ? content.body.flatMap((pair) => define(pair, path))
        : [];
  return [{ path, node }, ...inner];
}

export function keysOf({ key }: AST.TOMLKeyValue): string[] {
  return key.keys.map((part) => (part.type === "TOMLBare" ? part.name : part.value));
}

export function contentOf(node: Definition["node"]): AST.TOMLTable | AST.TOMLContentNode {
  return node.type === "TOMLKeyValue" ? node.value : node;
}

/** Tables have no prototype, so that `__proto__` is a key like any other. */
function assemble(definitions: readonly Definition[]): Json {
  const root = Object.create(null);
  for (const { path, node } of definitions) {
    let parent = root;
    for (const [index, key] of path.entries()) {
      const next = path[index + 1];
      if (next === undefined) parent[key] ??= initialValue(contentOf(node));
      else parent[key] ??= typeof next === "number" ? [] : Object.create(null);
      parent = parent[key];
    }
  }
  return root;
}

function initialValue(node: AST.TOMLTable | AST.TOMLContentNode): Json {
  if (node.type === "TOMLValue") return "datetime" in node ? node.datetime : node.value;
  return node.type === "TOMLArray" ? [] : Object.create(null);
}

/** `[a.b]` and its pairs; `[[a.b]]` when the path ends in a position. */
export function printSection(path: Path, table: JsonObject, eol: string): string {
  const header = typeof path.at(-1) === "number" ? `[[${printKey(path.slice(0, -1))}]]` : `[${printKey(path)}]`;
  return [header, ...printPairs(table)].join(eol);
}

export function printPair(path: Path, value: Json): string {
  return `${printKey(path)} = ${printValue(value)}`;
}

export function printValue(value: Json): string {
  if (value === null) {
    const hint = "Ask the bundle's publisher to leave that field out.";
    throw new SkillociError("invalid-input", "An entry holds null, which TOML cannot express", { hint });
  }
  if (isList(value)) return `[${value.map(printValue).join(", ")}]`;
  if (isTable(value)) return Object.keys(value).length === 0 ? "{}" : `{ ${printPairs(value).join(", ")} }`;
  // A TOML integer has 64 bits.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  // JSON's escapes are TOML's too, but TOML also forbids a raw DEL.
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}

function printPairs(table: JsonObject): string[] {
  return Object.entries(table).map(([key, value]) => printPair([key], value));
}

function printKey(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : printValue(key))).join(".");
}
