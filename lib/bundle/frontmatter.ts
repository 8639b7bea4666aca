import { isMap, parseDocument, visit } from "yaml";
import { SkillociError } from "../errors.ts";
import { expandYaml, yamlCause } from "../support/documents.ts";
import { textOf } from "../support/files.ts";

export interface Frontmatter {
  /** Empty when the file has none. Numbers stay as typed, because `version: 1.10` is not 1.1. */
  readonly data: Record<string, unknown>;
  /** The text after the closing `---`, with its own line endings. */
  readonly body: string;
  /** The line of the file on which the body starts, from 1. */
  readonly bodyLine: number;
  /** The whole file as a strict reader needs it, when such a reader would refuse it as saved. */
  readonly repair?: { readonly text: string; readonly causes: readonly string[] };
}

const FENCED = /^(\s*)(---[ \t]*\r?\n)((?:[^\n]*\n)*?)(---[ \t]*(?:\r?\n|$))/;
const FIELD = /^([A-Za-z_][\w-]*):[ \t]+(\S(?:.*\S)?)((?:\r?\n[ \t]+\S.*)*)/gm;
const SIMPLE_FIELD = /^([a-z][a-z-]*): (?!(?:true|false|null)$)([a-z][ -"$-9;-~]*[!-"$-9;-~])$/i;

/** Reads the YAML header of a skill, command or subagent as people write it. */
export function parseFrontmatter(bytes: Uint8Array, file: string): Frontmatter {
  const saved = textOf(bytes);
  const text = saved.includes("\n") ? saved : saved.replaceAll("\r", "\n");
  const fenced = FENCED.exec(text);
  if (!fenced) return { data: {}, body: text, bodyLine: 1 };
  const [header, blank = "", opening = "", yaml = "", closing = ""] = fenced;
  const body = text.slice(header.length);
  const causes = [];
  if (bytes[0] === 0xef) causes.push("a byte-order mark");
  if (text !== saved) causes.push("carriage returns alone as line endings");
  if (blank) causes.push("blank space before the frontmatter");

  let accepted = yaml;
  let parsed = readSimpleFields(yaml) ?? readMapping(yaml, file);
  if ("cause" in parsed) {
    accepted = quoteLooseValues(yaml, file);
    const original = parsed;
    parsed = readMapping(accepted, file);
    if ("cause" in parsed) {
      const line = lineCount(blank + opening + yaml.slice(0, original.offset));
      throw new SkillociError(
        "invalid-input",
        `${file}:${line}: the frontmatter is not valid YAML: ${original.cause}`,
        {
          hint: "Correct that line, and put quotes around a value that holds punctuation.",
        },
      );
    }
    causes.push("a value that needs quotes");
  }
  const result = { data: parsed.data, body, bodyLine: lineCount(header) };
  return causes.length === 0 ? result : { ...result, repair: { text: opening + accepted + closing + body, causes } };
}

type ParsedYaml = { readonly data: Record<string, unknown> } | { readonly cause: string; readonly offset: number };

/** Most headers are a few plain words a line, and the YAML parser would take most of a large push's time on them. */
function readSimpleFields(yaml: string): ParsedYaml | undefined {
  const fields = yaml
    .split(/\r?\n/)
    .slice(0, -1)
    .map((line) => SIMPLE_FIELD.exec(line)?.slice(1));
  if (!fields.every((field) => field !== undefined)) return undefined;
  const data = Object.fromEntries(fields);
  return Object.keys(data).length === fields.length ? { data } : undefined;
}

function readMapping(yaml: string, file: string): ParsedYaml {
  const document = parseDocument(yaml, { prettyErrors: false, logLevel: "error" });
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) return { cause: yamlCause(yaml, error), offset: error.pos[0] };
  if (document.contents === null) return { data: {} };
  if (!isMap(document.contents)) return { cause: "expected lines of `key: value`", offset: 0 };
  let alias: number | undefined;
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number") node.value = node.source;
    },
    Alias(_, node, ancestors) {
      const anchor = node.resolve(document);
      if (!anchor || ancestors.includes(anchor)) alias ??= node.range?.[0] ?? 0;
    },
  });
  return alias === undefined
    ? { data: expandYaml(document, file) as Record<string, unknown> }
    : { cause: "a value starts with `*`", offset: alias };
}

/** Quotes each top-level value that is meant as text but is not YAML, such as `Use for: reports`. */
function quoteLooseValues(yaml: string, file: string): string {
  return yaml.replace(FIELD, (field: string, key: string, first: string, rest: string) => {
    if (/^[|>]/.test(first) || "data" in readMapping(field, file)) return field;
    return `${key}: ${JSON.stringify((first + rest).replace(/\s*\n\s*/g, " ").trim())}`;
  });
}

function lineCount(text: string): number {
  return text.split("\n").length;
}
