import type { Components } from "../bundle/model.ts";
import { cleanPath } from "../bundle/paths.ts";
import { SkillociError } from "../errors.ts";
import { defined, sortedRecord } from "../support/values.ts";
import type { Finding } from "./findings.ts";
import { MANIFEST_FILE, type Manifest } from "./manifest.ts";
import type { Tree } from "./tree.ts";

/** The components that only skilloci.yaml can declare. */
export function settingsOf(manifest: Manifest): Pick<Components, "tools" | "requires" | "adapters"> {
  const requires = manifest.requires ?? {};
  const required = Object.values(requires).flatMap(({ tools = [] }) => tools.map((tool) => [tool, "*"] as const));
  const ranges = Object.entries(manifest.tools ?? {}).map(([tool, range]) => [tool, String(range)] as const);
  const adapters = Object.entries(manifest.adapters ?? {}).map(
    ([id, { files, bindings }]) => [id, defined({ files: files && cleanPath(files), bindings })] as const,
  );
  return {
    tools: sortedRecord([...required, ...ranges]),
    requires: sortedRecord(Object.entries(requires)),
    adapters: sortedRecord(adapters),
  };
}

/** Everything that the settings name must be in the bundle. */
export function checkSettings(components: Components, packed: Pick<Tree, "under">, findings: readonly Finding[]): void {
  const { router, requires, adapters, mcpServers } = components;
  const skills = new Set(components.skills.map(({ name }) => name));
  const problems = router === undefined || skills.has(router) ? [] : [`router: no skill is named ${router}`];
  for (const [owner, needs] of Object.entries(requires)) {
    for (const name of [owner, ...(needs.skills ?? [])]) {
      if (!skills.has(name)) problems.push(`requires.${owner}: no skill is named ${name}`);
    }
    for (const name of needs.mcpServers ?? []) {
      if (!Object.hasOwn(mcpServers, name)) problems.push(`requires.${owner}: no server is named ${name}`);
    }
  }
  for (const [id, { files }] of Object.entries(adapters)) {
    if (files === "." || (files && packed.under(files).length === 0)) {
      problems.push(`adapters.${id}.files: ${files} is not a folder with files below the source`);
    }
  }
  if (problems.length === 0) return;
  // A skill that could not be read is the likely cause.
  const causes = findings.filter(({ rule }) => rule === "unreadable");
  throw new SkillociError("invalid-input", `${MANIFEST_FILE} names what the bundle does not hold`, {
    details: [...problems, ...causes.map(({ file, line = 1, message }) => `${file}:${line}: ${message}`)],
    hint: "Correct those names. A skill's name is the one in its frontmatter.",
  });
}
