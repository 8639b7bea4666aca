import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import type { Instructions } from "../../bundle/model.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { asText, defined, listOf } from "../../support/values.ts";
import { attempt } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { readDeclaration } from "./plugin.ts";

const EXTENSIONS = [
  { manifest: "gemini-extension.json", harness: "gemini", usual: "GEMINI.md" },
  { manifest: "qwen-extension.json", harness: "qwen", usual: "QWEN.md" },
];

/**
 * The files that an extension keeps in context, whether or not they exist.
 * Where another harness's manifest is the one that is read, they are for the extension's own harness alone.
 */
export function contextFilesOf(tree: Tree, declarations: readonly Declaration[]): Instructions[] {
  const isRead = (manifest: string): boolean => declarations.some(({ file }) => file === manifest);
  const read = EXTENSIONS.filter(({ manifest }) => isRead(manifest));
  const all = (read.length > 0 ? read : EXTENSIONS).flatMap(({ manifest, harness, usual }) => {
    const own = attempt([], manifest, () => readDeclaration(tree, manifest));
    const paths = own ? listOf(own.fields.contextFileName ?? usual).flatMap((path) => asText(path) ?? []) : [];
    return paths.map((path) => defined({ path: cleanPath(path), harness: isRead(manifest) ? undefined : harness }));
  });
  return all.filter(({ path }, index) => all.findIndex((one) => one.path === path) === index);
}
