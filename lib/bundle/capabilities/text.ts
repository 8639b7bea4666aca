import { hasCode } from "../../errors.ts";
import { defined, unlessEmpty } from "../../support/values.ts";
import { CODE_FIELDS, GRANT_FIELDS } from "../active.ts";
import { parseFrontmatter } from "../frontmatter.ts";
import { inlineCommands } from "../inline-shell.ts";
import type { TextScan } from "./scanned.ts";

const LIMIT_FIELDS = ["tools", "disallowedTools", "disallowed-tools", "readonly", "disable-model-invocation"];
const ACTIVE_FIELDS = [...Object.values(CODE_FIELDS), ...GRANT_FIELDS, "permissionMode", "<<"];
const FIELDS = [...ACTIVE_FIELDS, ...LIMIT_FIELDS];

/** A header is parsed only if it could hold one of the fields. An escape or a tag could spell any. */
const MAY_ACT = new RegExp(`${ACTIVE_FIELDS.join("|")}|\\\\[xuU\\r\\n]|!!`);
const MAY_LIMIT = new RegExp(LIMIT_FIELDS.join("|"));
const OPENING = /^\s*---(.*)/;
const CLOSING = /\n---[ \t]*\r?(\n|$)/;

/** What the text of a skill, command or subagent declares. */
export function scanText(bytes: Buffer, text: string, path: string): TextScan {
  const opening = OPENING.exec(text);
  // Some harnesses end the header at the next three dashes, wherever they stand.
  const dashes = opening ? text.indexOf("---", opening[0].length) : 0;
  const shell = unlessEmpty([...new Set(inlineCommands(text.slice(Math.max(dashes, 0))))]);
  if (!opening) return defined({ shell });
  const head = text.slice(0, CLOSING.exec(text)?.index);
  // One parser runs a header that opens with `---js`.
  const mayAct = MAY_ACT.test(head) || /^\s*[a-z]/i.test(opening[1] ?? "");
  const data = mayAct || MAY_LIMIT.test(head) ? headerOf(bytes, path) : undefined;
  if (!data) return defined({ shell, unreadable: mayAct || undefined });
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
