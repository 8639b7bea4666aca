// Claude Code also takes a command's name from a manifest's key, or from a file name that Windows refuses.
// Cursor takes further file endings.
import * as v from "valibot";
import { stringify } from "yaml";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { type Declaration, misshapen } from "../../bundle/hook-dialects/manifest.ts";
import { cleanPath, pathProblem } from "../../bundle/paths.ts";
import { validate } from "../../support/validate.ts";
import { defined, isRecord, unlessEmpty } from "../../support/values.ts";
import { attempt, type Finding } from "../findings.ts";
import { Tree, type TreeFile } from "../tree.ts";

const text = v.optional(v.string());
const commandSchema = v.object({
  ...{ source: text, content: text, description: text, argumentHint: text, model: text },
  allowedTools: v.optional(v.array(v.string())),
});

/** The plugin with each such command or subagent in the usual file that gives it the same name. */
export function withCommandFiles(
  given: Tree,
  declarations: readonly Declaration[],
  findings: Finding[],
): { tree: Tree; plugin: Declaration[] } {
  const made = new Map<string, TreeFile>();
  const plugin = declarations.map(({ file, fields }) => {
    if (!isRecord(fields.commands)) return { file, fields };
    const files = Object.entries(fields.commands).flatMap(
      ([name, entry]) => attempt(findings, file, () => keyedCommand(name, entry, file, given)) ?? [],
    );
    for (const one of files) made.set(one.path, one);
    return { file, fields: { ...fields, commands: files.map(({ path }) => path) } };
  });
  const isCursors = declarations[0]?.file.includes(".cursor-plugin/") ?? false;
  const declared = JSON.stringify(plugin);
  const moved = new Set<string>();
  for (const file of [...given.under("commands"), ...given.under("agents")]) {
    const path = usualPath(file.path, isCursors);
    // A listed file has to stay where it is listed.
    if (given.has(path) || made.has(path) || pathProblem(path) || declared.includes(file.path)) continue;
    made.set(path, { ...file, path });
    moved.add(file.path);
  }
  if (made.size === 0) return { tree: given, plugin };
  const kept = given.files.filter(({ path }) => !made.has(path) && !moved.has(path));
  return { tree: new Tree(given.root, [...kept, ...made.values()], given.badLinks), plugin };
}

function usualPath(written: string, isCursors: boolean): string {
  const path = isCursors ? written.replace(/\.(mdc|markdown)$|(?<=^commands\/.+)\.txt$/, ".md") : written;
  return /^commands\/.+\.md$/.test(path) ? path.replaceAll(":", "/") : path;
}

function keyedCommand(name: string, entry: unknown, file: string, tree: Tree): TreeFile {
  const origin = { what: `The command ${name} in ${file}`, hint: "Correct those fields." };
  const { source, content, argumentHint, allowedTools, ...others } = validate(commandSchema, entry, origin);
  const path = `commands/${name}.md`;
  const problem = name.includes("/") ? "holds a /" : pathProblem(path);
  if (problem) throw misshapen(file, `the name of the command ${name} ${problem}`);
  if ((source === undefined) === (content === undefined))
    throw misshapen(file, `the command ${name} needs either a source or a content`);
  const written = source === undefined ? Buffer.from(content ?? "") : tree.read(cleanPath(source));
  const { data, body } = parseFrontmatter(written, file);
  const added = unlessEmpty(defined({ ...others, "argument-hint": argumentHint, "allowed-tools": allowedTools }));
  const bytes = added ? Buffer.from(`---\n${stringify({ ...data, ...added })}---\n${body}`) : written;
  return { path, location: "", size: bytes.length, executable: false, tracked: true, content: bytes };
}
