import { NAME_PATTERN } from "../bundle/paths.ts";
import { sha256 } from "../support/digest.ts";

/** The text itself if it can be a name, else its lower-case words joined by hyphens, if it has any. */
export function asName(text: string | undefined): string | undefined {
  if (text === undefined || NAME_PATTERN.test(text)) return text;
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return plain
    .match(/[a-z0-9]+/g)
    ?.join("-")
    .slice(0, 64)
    .replace(/-$/, "");
}

/** A name for a part whose own has letters, but no Latin ones. In a plugin, the part keeps its own. */
export function standIn(noun: string, text: string): string | undefined {
  return /\p{L}/u.test(text) ? `${noun}-${sha256(text).slice(0, 6)}` : undefined;
}
