import { parse, stringify } from "yaml";
import {
  CODE_FIELDS,
  FOREIGN_SERVER_FIELDS,
  fieldsTakenOut,
  LOOSE_SUBAGENT_FIELDS,
  type TextKind,
} from "../../bundle/active.ts";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { textOf } from "../../support/files.ts";
import { isRecord } from "../../support/values.ts";
import { NOUNS } from "../place/clashes.ts";
import { type Declarer, launchedHooks, launchedServers } from "./launched-fields.ts";

/** Claude Code ends the frontmatter at any three dashes, so this takes in all that it or we could count. */
const WIDEST_HEADER = /^\s*---[\s\S]*?(?:\n---[ \t]*\r?\n|$)/;
const KEYS = [...LOOSE_SUBAGENT_FIELDS, ...FOREIGN_SERVER_FIELDS].join("|");
/** A backslash can spell any key, and one parser runs a header that opens with `---js`. */
const SUSPECT = new RegExp(`${KEYS}|<<|\\\\|^\\s*---[ \\t]*[A-Za-z]`);
const ACTIVE_KEY = new RegExp(`^["']?(${KEYS})["']?[ \\t]*:`, "gm");

/** The header, if it could start code or grant something. Decoding the rest would slow a large pull. */
export function suspectHeader(bytes: Buffer): string | undefined {
  const end = bytes.indexOf("\n---\n", bytes.indexOf("---") + 3);
  const widest = WIDEST_HEADER.exec(textOf(end < 0 ? bytes : bytes.subarray(0, end + 1)))?.[0] ?? "";
  return SUSPECT.test(widest) ? widest : undefined;
}

/** A text whose frontmatter starts code only through the launcher. Undefined where it does so as it is. */
export function gatedText(kind: TextKind, bytes: Buffer, declarer: Declarer): string | undefined {
  const { draft, part, path } = declarer;
  const widest = suspectHeader(bytes);
  if (!widest) return undefined;
  const { data, body, bodyLine, repair } = parseFrontmatter(bytes, path);
  const { hooks, servers } = CODE_FIELDS;
  const unread = [...widest.matchAll(ACTIVE_KEY)].flatMap(([, key = ""]) => (key in data ? [] : [key]));
  const misshapen = data[hooks] && !isRecord(data[hooks]) ? [hooks] : [];
  const removed = [...fieldsTakenOut(draft.bundle, kind, part, data), ...misshapen];
  if (bodyLine > 1 && unread.length + removed.length === 0 && !data[hooks] && !data[servers]) return undefined;

  // Read again, since a harness wants a timeout as a number.
  const text = repair?.text ?? textOf(bytes);
  const header = text.slice(0, text.length - body.length).replace(/---\s*$/, "");
  const written: Record<string, unknown> = parse(header, { logLevel: "error" }) ?? {};
  const fields = Object.fromEntries(Object.entries(written).filter(([key]) => !removed.includes(key)));
  const lost = [...removed, ...unread];
  if (isRecord(fields[hooks])) fields[hooks] = launchedHooks(fields[hooks], declarer);
  if (fields[servers]) fields[servers] = launchedServers(fields[servers], declarer, (key) => lost.push(key));
  if (lost.length > 0) {
    const why =
      kind === "agents" && LOOSE_SUBAGENT_FIELDS.some((key) => removed.includes(key))
        ? ", as a plugin's subagent does"
        : "";
    const note = `${NOUNS[kind]} ${part.name} runs without its ${[...new Set(lost)].join(", ")}${why}`;
    draft.notes.push({ component: kind, item: part.name, text: note });
  }
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n${body}`;
}
