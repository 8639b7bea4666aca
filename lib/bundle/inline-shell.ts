/** A harness runs these while it loads a skill or command. The `!` of a span counts only at the start of a word. */
export const INLINE_SHELL = /```![ \t]*\r?\n?([\s\S]*?)```|(?<!\S)!`([^`]+)`/g;

export function inlineCommands(text: string): string[] {
  const found = text.includes("!") ? [...text.matchAll(INLINE_SHELL)] : [];
  return found.map(([, block, span = ""]) => (block ?? span).replaceAll("\r\n", "\n").trim()).filter(Boolean);
}
