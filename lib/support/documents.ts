import { isUtf8 } from "node:buffer";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Document, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { SkillociError } from "../errors.ts";
import { textOf } from "./files.ts";

/** YAML as people write it. Numbers stay as typed, because `version: 1.10` is not 1.1. */
export function readYaml(bytes: Uint8Array, file: string): unknown {
  requireUtf8(bytes, file);
  const lineCounter = new LineCounter();
  const text = textOf(bytes).replace(/\r(?!\n)/g, "\n");
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const [error] = document.errors;
  if (error) throw syntaxError(file, lineCounter.linePos(error.pos[0]).line, yamlCause(text, error));
  // Unquoted, `!skills/drafts` is a tag, and would be read as an empty value.
  const tag = document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (tag) throw syntaxError(file, lineCounter.linePos(tag.pos[0]).line, "a value that starts with ! needs quotes");
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number") node.value = node.source;
    },
    Alias(_, node) {
      if (node.resolve(document)) return;
      throw syntaxError(
        file,
        lineCounter.linePos(node.range?.[0] ?? 0).line,
        "a value that starts with * needs quotes",
      );
    },
  });
  return expandYaml(document, file);
}

/** The parser stops at aliases that multiply, since a few lines of them can fill the memory. */
export function expandYaml(document: Document, file: string): unknown {
  try {
    return document.toJS();
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    throw new SkillociError("limit-exceeded", `${file}: its YAML aliases expand to too many values`, {
      hint: "Write the values out, in place of aliases that refer to other aliases.",
    });
  }
}

/** JSON as people write it, with comments and trailing commas. */
export function readJsonc(bytes: Uint8Array, file: string): unknown {
  requireUtf8(bytes, file);
  const text = textOf(bytes);
  const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || !root) {
    const cause = error
      ? printParseErrorCode(error.error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()
      : "it is empty";
    throw syntaxError(file, lineAt(error?.offset ?? 0), `not valid JSON: ${cause}`);
  }
  const repeated = repeatedKey(root);
  if (repeated) throw syntaxError(file, lineAt(repeated.offset), `the key "${repeated.value}" appears twice`);
  // The copy has ordinary objects, and keeps a key named `__proto__` as data.
  return structuredClone(getNodeValue(root));
}

/** Another encoding would be misread in silence. UTF-16 shows by its zero bytes. */
export function requireUtf8(bytes: Uint8Array, file: string): void {
  if (isUtf8(bytes) && !bytes.includes(0)) return;
  const line = textOf(bytes)
    .split("\n")
    .findIndex((text) => text.includes("\uFFFD") || text.includes("\0"));
  throw syntaxError(file, line + 1, "the file is not saved as UTF-8");
}

/** The parser's own words, unless the cause is one that cannot be seen. */
export function yamlCause(text: string, error: YAMLError): string {
  const pasted = /^(?:[ \t]*|[ \t]*[\w-]+:)\u00A0/m.test(text);
  return pasted ? "a no-break space stands where an ordinary space belongs" : error.message;
}

function repeatedKey({ type, children = [] }: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key = type === "object" ? child.children?.[0] : undefined;
    const repeated = key && seen.has(key.value) ? key : repeatedKey(child);
    if (repeated) return repeated;
    seen.add(key?.value);
  }
  return undefined;
}

function syntaxError(file: string, line: number, cause: string): SkillociError {
  return new SkillociError("invalid-input", `${file}:${line}: ${cause}`, {
    hint: "Correct that line, save the file as UTF-8, and run the command again.",
  });
}
