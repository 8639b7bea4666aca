/** A harness runs these while it loads a skill or command. The `!` of a span counts only at the start of a word. */
export const INLINE_SHELL = /```![ \t]*\r?\n?([\s\S]*?)```|(?<!\S)!`([^`]+)`/g;

const ARGUMENTS = /(?:\$\w+(?:\[\d+\])?)+/g;

export function inlineCommands(text: string): string[] {
  if (!text.includes("!")) return [];
  // Arguments are filled in first, and an empty one beside the `!` joins what it stood between.
  const joined = text.replace(ARGUMENTS, (found, index: number) =>
    text[index - 1] === "!" || text[index + found.length] === "!" ? "" : found,
  );
  const found = [...new Set([text, joined])].flatMap((one) => [...one.matchAll(INLINE_SHELL)]);
  return found.map(([, block, span = ""]) => (block ?? span).replaceAll("\r\n", "\n").trim()).filter(Boolean);
}
