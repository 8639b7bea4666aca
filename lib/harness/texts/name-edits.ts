import {
  type NamedPart,
  type NameMention,
  type PluginNames,
  pluginNameOf,
  serverSpellings,
} from "../../bundle/plugin-names.ts";
import type { Edit, TextFile } from "./rewrite.ts";

/** What an install calls the parts that a text may name. */
export interface InstalledNames {
  readonly names: PluginNames;
  /** Undefined for a part that has its native name. */
  nameOf(part: NamedPart): string | undefined;
  /** The bundle's own parts that gave way to another bundle's, or to the harness's. */
  readonly renamed: readonly NamedPart[];
  /** Before the names of the bundle's servers, in the names of their tools. Undefined where they are native. */
  readonly toolPrefix: string | undefined;
}

const CONTEXT_CHARACTERS = 40;

/** What has to change in a text so that the harness knows each name in it. */
export function nameEdits(text: string, subject: TextFile, naming: InstalledNames): Edit[] {
  const qualified = naming.names.mentionsIn(text).flatMap((mention): Edit[] => {
    const part = meantBy(mention, text);
    const name = part && naming.nameOf(part);
    return name === undefined ? [] : [{ start: mention.start, end: mention.end, text: name }];
  });
  const bare = naming.renamed.flatMap((part) => editsOf(text, barePattern(part), naming.nameOf(part)));
  const plugin = pluginNameOf(subject.bundle, subject.part ?? {});
  const tools = Object.keys(subject.bundle.components.mcpServers).flatMap((server) =>
    editsOf(text, new RegExp(`mcp__plugin_${dotless(plugin)}_(?=${dotless(server)}(__|\\b))`, "g"), naming.toolPrefix),
  );
  const respelled = Object.entries(serverSpellings(subject.bundle)).flatMap(([server, native]) =>
    native === server
      ? []
      : editsOf(
          text,
          new RegExp(`mcp__plugin_${dotless(plugin)}_${native}(?=__|\\b)`, "g"),
          naming.toolPrefix && naming.toolPrefix + server,
        ),
  );
  return [...qualified, ...bare, ...tools, ...respelled];
}

/** A skill, a command and a subagent may share a name, and be installed under different ones. */
function meantBy({ start, end, parts }: NameMention, text: string): NamedPart | undefined {
  const around = text.slice(Math.max(0, start - CONTEXT_CHARACTERS), start) + text.slice(end, end + 12);
  const kind = text[start - 1] === "/" ? "commands" : /agent|\bTask\b/i.test(around) ? "agents" : undefined;
  return parts.find((part) => part.kind === kind) ?? parts[0];
}

/** A name without the plugin's. One that is an ordinary word counts only in quotes, or after the slash of a command. */
function barePattern({ kind, name }: Pick<NamedPart, "kind" | "name">): RegExp {
  const word = name.replaceAll(".", "\\.").replaceAll("/", ":");
  const end = String.raw`(?![\w/:-]|\.\w)`;
  if (kind !== "agents") return new RegExp(String.raw`(?<=(?:^|[\s\x60"'(*])\/)${word}${end}`, "gm");
  return new RegExp(
    name.includes("-") ? String.raw`(?<![\w./:-])${word}${end}` : `(?<=[\x60"'])${word}(?=[\x60"'])`,
    "g",
  );
}

function editsOf(text: string, pattern: RegExp, replacement: string | undefined): Edit[] {
  if (replacement === undefined) return [];
  return Array.from(text.matchAll(pattern), ({ 0: whole, index }) => ({
    start: index,
    end: index + whole.length,
    text: replacement,
  }));
}

function dotless(name: string): string {
  return name.replaceAll(".", "[._]");
}
