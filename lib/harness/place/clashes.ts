import type { BundleIndex } from "../../bundle/model.ts";
import { type NamedPart, namedParts } from "../../bundle/plugin-names.ts";
import { compareText } from "../../support/json.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import type { Profile } from "../profile.ts";
import { isBuiltInCommand } from "../profiles/built-in-commands.ts";

/** A bundle of the same project or home, under its install name. */
export interface Neighbour {
  readonly name: string;
  readonly bundle: BundleIndex;
}

/** A part that is installed under its bundle's name. */
export interface Renamed extends NamedPart {
  /** The install name of its bundle. */
  readonly install: string;
  /** Goes before its name. */
  readonly prefix: string;
  /** The install name of the bundle that has the plain name, or words for the harness. */
  readonly rival: string;
}

export const NOUNS = {
  skills: "skill",
  commands: "command",
  agents: "subagent",
  workflows: "workflow",
  outputStyles: "output style",
  rules: "rule",
} as const;

/** The order of bundles that gives every machine the same names, whichever was pulled first. */
export function inOrderOfName(bundles: readonly Neighbour[]): Neighbour[] {
  return bundles.toSorted((a, b) => compareText(a.name, b.name));
}

/**
 * The harness keeps the names of its own commands. Where bundles have parts of one name, the first keeps it.
 * A skill always does, since its folder is its name.
 */
export function settleClashes(all: readonly Neighbour[], profile: Profile): Renamed[] {
  const bundles = all.filter(({ bundle }) => !isPluginFor(bundle, profile));
  const parts = bundles.flatMap(({ name, bundle }) => namedParts(bundle).map((part) => ({ part, install: name })));
  const owners = new Map<string, string>();
  for (const { part, install } of bundles.length > 1 ? parts : [])
    if (part.kind === "skills") owners.set(keyOf(part), install);
  return parts.flatMap(({ part, install }) => {
    const renamed = (rival: string): Renamed[] => [{ ...part, install, prefix: `${slugOf(install)}-`, rival }];
    if (takesOver(part, profile)) return renamed("the harness");
    // The file of a rule always starts with the install name.
    if (part.kind === "skills" || part.kind === "rules") return [];
    const rival = owners.get(keyOf(part)) ?? install;
    owners.set(keyOf(part), rival);
    return rival === install ? [] : renamed(rival);
  });
}

/** Whether the part would answer in place of a command that is built into the harness. */
export function takesOver({ kind, name }: NamedPart, { id, skillVariable }: Profile): boolean {
  const isCalledWithSlash =
    kind === "commands" || kind === "workflows" || (kind === "skills" && Boolean(skillVariable));
  return isCalledWithSlash && isBuiltInCommand(name, id);
}

/** Skills, commands and workflows are all called with a slash, and some harnesses keep only a name's words. */
function keyOf({ kind, name }: NamedPart): string {
  return `${kind === "agents" || kind === "outputStyles" ? kind : "/"} ${slugOf(name)}`;
}

/** The spelling that every harness takes. */
export function slugOf(name: string): string {
  return (name.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");
}

/** Renames a part where its own text gives its name: in frontmatter, TOML, JSON or a workflow's `meta`. */
export function withPrefix(bytes: Buffer, prefix: string, name: string): Buffer {
  const field = new RegExp(String.raw`\bname["']?\s*[:=]\s*["'\x60]?(?=${name.replaceAll(".", "\\.")}(?![\w.-]))`);
  return Buffer.from(bytes.toString().replace(field, `$&${prefix}`));
}
