import { cleanPath } from "../../bundle/paths.ts";
import type { Tree } from "../tree.ts";
import { PLUGIN_ROOT } from "./spellings.ts";

const ROOT = "${CLAUDE_PLUGIN_ROOT}";

/** Other harnesses start a hook where its scripts are; ours starts in the project, so each script gets its root. */
export function anchored(line: string, tree: Tree): string {
  return line
    .replaceAll("${/}", "/")
    .replace(PLUGIN_ROOT, () => ROOT)
    .replace(/(?<=^|\s)[\w.][\w./-]*\/[\w.-]+(?=\s|$)/g, (word) => {
      // Copilot's lines name the place in a project to which the hook's folder is copied.
      const path = [word, word.replace(/^(\.\/)?(\.github\/)?hooks\/[^/]+\//, "")]
        .map(cleanPath)
        .find((p) => tree.has(p));
      return path ? `"${ROOT}/${path}"` : word;
    });
}

export function shellLine(words: readonly string[]): string {
  return words.map(quoteKeepingVariables).join(" ");
}

function quoteKeepingVariables(word: string): string {
  return `"${word.replace(/["\\`]|\$(?!\{\w+\})/g, "\\$&")}"`;
}
