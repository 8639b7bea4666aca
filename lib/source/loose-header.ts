import { parseFrontmatter } from "../bundle/frontmatter.ts";
import { SkillociError } from "../errors.ts";

const FENCED = /^\s*---[ \t]*\r?\n((?:[^\n]*\n)*?)---[ \t]*(?:\r?\n|$)/;
/** Only these end a description. Any other `word:` at the start of a line is part of its examples. */
const KEYS = new Set(
  `name description tools disallowedTools model color permissionMode skills hooks mcpServers memory effort maxTurns
  isolation background allowed-tools argument-hint arguments disable-model-invocation user-invocable context agent
  globs paths alwaysApply`.split(/\s+/),
);

/** The file with frontmatter that is YAML: each field that is not becomes text. */
export function withStrictHeader(text: string): string {
  const [header = "", lines = ""] = FENCED.exec(text) ?? [];
  const fields: [key: string, text: string][] = [];
  for (const line of lines.split(/\r?\n/)) {
    const key = /^([A-Za-z_][\w-]*):/.exec(line)?.[1];
    const last = fields.at(-1);
    if (key && (last?.[0] !== "description" || KEYS.has(key))) fields.push([key, line]);
    else if (last) last[1] += `\n${line}`;
  }
  const strict = fields
    .filter(([key], index) => fields.findIndex(([other]) => other === key) === index)
    .map(([key, field]) =>
      isOneField(field) ? field.trimEnd() : `${key}: ${JSON.stringify(field.slice(key.length + 1).trim())}`,
    );
  return `---\n${strict.map((field) => `${field}\n`).join("")}---\n${text.slice(header.length)}`;
}

function isOneField(field: string): boolean {
  try {
    const { data, repair } = parseFrontmatter(Buffer.from(`---\n${field}\n---\n`), "");
    return !repair && Object.keys(data).length === 1;
  } catch (error) {
    if (error instanceof SkillociError) return false;
    throw error;
  }
}
