import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import { asText, isRecord, listOf } from "../../support/values.ts";
import { type Finding, finding } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { isClaudePlugin } from "./claude-plugin.ts";
import { declaresVariables } from "./user-config.ts";

const FOREIGN_FIELDS = ["apps", "binaries", "extensions", "plan", "skillInstructions"];
/** These are installed only for a Claude plugin. */
const CLAUDE_FIELDS = ["settings", "themes", "experimental", "monitors", "channels"];
/** With the manifest of the harness that loads it. To any other, it is a file like the rest. */
const FOREIGN_FILES = [
  [".app.json", ".codex-plugin/plugin.json"],
  ["policies", "gemini-extension.json"],
] as const;
const NO_PLACE = "belongs to one harness, and skilloci does not install it";

/** Parts of a plugin that a bundle has no place for. */
export function foreignParts(tree: Tree, declarations: readonly Declaration[]): Finding[] {
  const keys = isClaudePlugin(declarations) ? FOREIGN_FIELDS : [...FOREIGN_FIELDS, ...CLAUDE_FIELDS];
  const inManifests = declarations.flatMap(({ file, fields }) => {
    const has = (key: string): boolean =>
      Object.keys(fields[key] ?? {}).length > 0 && !(key === "settings" && declaresVariables(fields));
    const needed = listOf(fields.dependencies).flatMap((one) => asText(isRecord(one) ? one.name : one) ?? []);
    return [
      ...keys.filter(has).map((key) => `\`${key}\` ${NO_PLACE}`),
      ...(needed.length > 0 ? [`it depends on other plugins, so pull those too: ${needed.join(", ")}`] : []),
    ].map((message) => finding("not-carried", file, message));
  });
  const files = FOREIGN_FILES.filter(
    ([path, manifest]) => tree.has(manifest) && (tree.has(path) || tree.under(path).length > 0),
  );
  return [...inManifests, ...files.map(([path]) => finding("not-carried", path, NO_PLACE))];
}
