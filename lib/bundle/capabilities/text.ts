import { hasCode } from "../../errors.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import { CODE_FIELDS, GRANT_FIELDS } from "../active.ts";
import { parseFrontmatter } from "../frontmatter.ts";
import { inlineCommands } from "../inline-shell.ts";
import type { TextScan } from "./scanned.ts";

const LIMIT_FIELDS = ["tools", "disallowedTools", "disallowed-tools", "readonly", "disable-model-invocation"];
const FIELDS = [...Object.values(CODE_FIELDS), ...GRANT_FIELDS, ...LIMIT_FIELDS, "permissionMode", "<<"];

/** A header is parsed only if it could hold one of the fields. An escape or a tag could spell any. */
const SIGNS = new RegExp(`(${FIELDS.join("|")})["']?\\s*[:,}]|\\\\|!!|[&?]\\s*\\S`);
const OPENING = /^\s*---(.*)/;
const CLOSING = /\n---[ \t]*\r?(\n|$)/;

/** What the text of a skill, command or subagent declares. */
export function scanText(bytes: Buffer, text: string, path: string): TextScan {
  const opening = OPENING.exec(text);
  // Some harnesses end the header at the next three dashes, wherever they stand.
  const dashes = opening ? text.indexOf("---", opening[0].length) : 0;
  const shell = unlessEmpty([...new Set(inlineCommands(text.slice(Math.max(dashes, 0))))]);
  if (!opening || dashes < 0) return defined({ shell });
  const closing = CLOSING.exec(text)?.index;
  // One parser runs a header that opens with `---js`.
  const isOtherLanguage = /^\s*[a-z]/i.test(opening[1] ?? "");
  if (!isOtherLanguage && !SIGNS.test(text.slice(0, closing ?? dashes))) return defined({ shell });
  const data = headerOf(bytes, path);
  if (!data) return defined({ shell, unreadable: true });
  const header = Object.fromEntries(FIELDS.flatMap((field) => (field in data ? [[field, data[field]]] : [])));
  return defined({ shell, header: unlessEmpty(header) });
}

function headerOf(bytes: Buffer, path: string): Record<string, unknown> | undefined {
  try {
    const { data, bodyLine } = parseFrontmatter(bytes, path);
    return bodyLine > 1 ? data : undefined;
  } catch (error) {
    if (hasCode(error, "invalid-input", "limit-exceeded")) return undefined;
    throw error;
  }
}
