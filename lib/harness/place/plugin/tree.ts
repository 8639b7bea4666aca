import { pathInSkill } from "../../../bundle/paths.ts";
import { namedParts } from "../../../bundle/plugin-names.ts";
import type { Desired } from "../../../install/desired.ts";
import type { Rewriter } from "../../texts/rewriter.ts";
import { accessEntry } from "../../texts/tree.ts";
import type { Installation } from "../placement.ts";
import type { RenderInput } from "../render.ts";

/** Adds what the rewritten texts point to, and lets each harness read it. An installed plugin serves as that tree too. */
export function withPluginTree(
  desired: Desired,
  { bundle, project, committed }: RenderInput,
  sites: readonly Installation[],
  rewriter: Rewriter,
): Desired {
  const used = rewriter.usedFolders(project);
  const plugin = desired.folders.find(({ path }) => used.includes(path));
  const [first, ...others] = sites
    .filter((site) => !site.plugin)
    .sort((a, b) => Number(b.vendored) - Number(a.vendored));
  const tree = first && rewriter.tree({ sites: [first, ...others], skills: undefined, keepsNames: Boolean(plugin) });
  const entries = (committed ? [] : used).flatMap((folder) =>
    sites.flatMap((site) => (site.plugin?.folder !== folder && accessEntry(folder, site)) || []),
  );
  const folders = desired.folders.filter((folder) => folder !== plugin);
  if (plugin) {
    const parts = new Set(
      namedParts(bundle).map((part) => (part.kind === "skills" ? pathInSkill(part, "SKILL.md") : part.path)),
    );
    const isShared = (path: string): boolean => !parts.has(path) && typeof plugin.files.get(path)?.from === "string";
    const shared = [...(tree?.files ?? [])].filter(([path]) => isShared(path));
    folders.push({ ...plugin, files: new Map([...plugin.files, ...shared]) });
  } else if (tree) folders.push(tree);
  return { ...desired, folders, entries: [...desired.entries, ...entries] };
}
