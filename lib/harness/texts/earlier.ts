import type { Content } from "../../bundle/content.ts";
import type { BundleIndex } from "../../bundle/model.ts";
import { pathInSkill } from "../../bundle/paths.ts";
import { namedParts, PluginNames } from "../../bundle/plugin-names.ts";
import { codeBlockAt, referencesIn, whereaboutsOf } from "../../bundle/references.ts";
import { textOf } from "../../support/files.ts";
import { NOUNS } from "../place/clashes.ts";

const MAX_NAMED = 5;

/**
 * Adapters of version 1 install every text as it was written, and their artifacts may lack what a text names.
 * This looks at the files while they pass to the disk, and warns once.
 */
export function warningOfDeadReferences(content: Content, bundle: BundleIndex, warn: (text: string) => void): Content {
  let hasLooked = false;
  return async (visit) => {
    if (hasLooked) return content(visit);
    hasLooked = true;
    const names = new PluginNames([bundle]);
    const parts = new Map(
      namedParts(bundle).map((part) => [part.kind === "skills" ? pathInSkill(part, "SKILL.md") : part.path, part]),
    );
    const problems: string[] = [];
    await content((entry, data) => {
      const part = parts.get(entry.path);
      if (part && Buffer.isBuffer(data)) {
        const problem = problemIn(textOf(data), whereaboutsOf(bundle, entry.path, part), names);
        if (problem) problems.push(`${NOUNS[part.kind]} ${part.name} ${problem}`);
      }
      return visit(entry, data);
    });
    if (problems.length === 0) return;
    const more = problems.length > MAX_NAMED ? `; and ${problems.length - MAX_NAMED} more` : "";
    const list = problems.sort().slice(0, MAX_NAMED).join("; ") + more;
    warn(`${bundle.name} was published by an earlier skilloci: ${list}. Ask its publisher to push it again.`);
  };
}

function problemIn(text: string, where: ReturnType<typeof whereaboutsOf>, names: PluginNames): string | undefined {
  const references = referencesIn(text, where);
  const missing = references.find(
    ({ kind, exists, start }) => !exists && (kind === "root" || !codeBlockAt(text, start)?.match(/^(?!sh$|bash$|!$)./)),
  );
  if (missing) return `names the file ${missing.target}, which the bundle lacks`;
  if (references.some(({ kind }) => kind === "root")) return "names the plugin root, which will not resolve";
  const mention = names.mentionsIn(text).find(({ parts }) => parts.length > 0);
  return mention && `names ${text.slice(mention.start, mention.end)}, which will not resolve`;
}
