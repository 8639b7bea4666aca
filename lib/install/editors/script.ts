import { cutLines, insert, lineBreakOf, lineEnd, type Range } from "./text.ts";

const MADE_BY_US = "# Made by skilloci. Lines of your own can follow.\n";
const FRAME = `#!/bin/sh\n${MADE_BY_US}`;

/** A shell script may `exit` or `exec` at any point, so a block goes before its first command. */
export function prependToScript(script: string, block: string): string {
  const text = script || FRAME;
  const eol = lineBreakOf(text);
  return text.startsWith("#!") ? insert(text, lineEnd(text, 0), eol + block) : block + eol + eol + text;
}

/** The inverse of `prependToScript`. */
export function cutFromScript(script: string, block: Range): string {
  const rest = cutLines(script, block);
  return rest === FRAME ? "" : rest;
}

/** Without the lines that `prependToScript` gives to a new script. */
export function withoutFrame(script: string): string {
  return isMadeByUs(script) ? script.slice(lineEnd(script, 0)).replace(MADE_BY_US, "") : script;
}

/** Whether we created this script. The text decides and not the receipt, because other tools rename hooks. */
export function isMadeByUs(script: string): boolean {
  return script.includes(MADE_BY_US);
}
