import * as v from "valibot";
import { MONITOR, STATUS_LINE } from "../../bundle/hook-dialects/attached.ts";
import type { Declaration } from "../../bundle/hook-dialects/manifest.ts";
import { cleanPath } from "../../bundle/paths.ts";
import { readJsonc } from "../../support/documents.ts";
import { validate } from "../../support/validate.ts";
import { defined } from "../../support/values.ts";
import { attempt, type Finding } from "../findings.ts";
import type { Tree } from "../tree.ts";
import { isClaudePlugin, ownSettings, withExperimental } from "./claude-plugin.ts";
import type { DeclaredHook } from "./hooks.ts";

const USUAL_FILE = "monitors/monitors.json";
const HINT = "Correct those fields.";

const text = v.pipe(v.string(), v.nonEmpty());
const monitorsSchema = v.pipe(
  v.array(
    v.object({
      ...{ name: text, command: text, description: text },
      when: v.optional(v.pipe(v.string(), v.regex(/^(always|on-skill-invoke:.+)$/))),
    }),
  ),
  v.check((all) => new Set(all.map(({ name }) => name)).size === all.length, "two have one name"),
);
const statusLineSchema = v.object({ command: text });

/** A Claude plugin's monitors, and its status line for subagents. */
export function readAttachedHooks(tree: Tree, plugin: readonly Declaration[], findings: Finding[]): DeclaredHook[] {
  return isClaudePlugin(plugin) ? [...monitorsOf(tree, plugin, findings), ...statusLineOf(tree, plugin, findings)] : [];
}

function monitorsOf(tree: Tree, plugin: readonly Declaration[], findings: Finding[]): DeclaredHook[] {
  const declaration = withExperimental(plugin).find(({ fields }) => fields.monitors);
  if (!declaration && !tree.has(USUAL_FILE)) return [];
  const given = declaration?.fields.monitors ?? USUAL_FILE;
  const file = typeof given === "string" ? cleanPath(given) : (declaration?.file ?? "");
  const monitors = attempt(findings, file, () => {
    const list = typeof given === "string" ? readJsonc(tree.read(file), file) : given;
    return validate(monitorsSchema, list, { what: `The monitors in ${file}`, hint: HINT });
  });
  return (monitors ?? []).map(({ command, ...extra }) => ({
    file,
    hook: { ...MONITOR, shell: command, extra: defined(extra) },
  }));
}

function statusLineOf(tree: Tree, plugin: readonly Declaration[], findings: Finding[]): DeclaredHook[] {
  const { file = "", fields: { subagentStatusLine: given } = {} } = ownSettings(tree, plugin, findings) ?? {};
  const origin = { what: `subagentStatusLine in ${file}`, hint: HINT };
  const line = given ? attempt(findings, file, () => validate(statusLineSchema, given, origin)) : undefined;
  return line ? [{ file, hook: { ...STATUS_LINE, shell: line.command } }] : [];
}
