import { stringify as toToml } from "smol-toml";
import { type Frontmatter, parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { Bundle, Prompt, PromptKind } from "../../bundle/model.ts";
import { foldPath } from "../../bundle/paths.ts";
import { leadAgentOf } from "../../bundle/plugin-names.ts";
import { hidesFromModel } from "../../bundle/tool-lists.ts";
import { formatJson, type JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { defined } from "../../support/values.ts";
import { NOUNS, slugOf } from "../place/clashes.ts";
import { isPluginFor } from "../plugin-dialect.ts";
import type { PromptDialect } from "../profile.ts";
import { asPlainText, translateCommand } from "./command-body.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";
import type { gatedText } from "./gate-header.ts";
import { limitTools } from "./tool-limits.ts";

interface ParsedPrompt extends Prompt, Frontmatter {
  readonly kind: PromptKind;
  readonly bytes: Buffer;
  readonly description: string;
  /** The model that the author bound to the tier which the file names. */
  readonly model: string | undefined;
  /** Only the user may start it. */
  readonly userOnly: true | undefined;
}

const SUFFIXES = { source: ".md", markdown: ".md", toml: ".toml", json: ".json" } as const;
/** These change what a command or subagent does, and only Claude Code knows them. */
const CLAUDE_FIELDS = ["hooks", "mcpServers", "skills", "maxTurns", "isolation", "context", "disallowed-tools"];
const MAX_DESCRIPTION = 1024;
const MAX_SKILL_NAME = 56;

/** A push makes an adapter for each harness from the same files. */
const parsed = new WeakMap<Bundle, Map<string, Frontmatter>>();

/** A native plugin has no `gate`: its harness applies its own rules for plugins. */
export function addPrompts(draft: AdapterDraft, gate?: typeof gatedText): void {
  for (const kind of ["commands", "agents"] as const) {
    const dialect = draft.profile[kind];
    if (!dialect && kind === "agents") continue;
    const taken = new Set(dialect ? [] : draft.bundle.components.skills.map(({ name }) => foldPath(name)));
    for (const source of draft.bundle.components[kind].map((prompt) => readSource(kind, prompt, draft))) {
      const refusal = refusalOf(source, draft);
      if (refusal) skip(draft, source, refusal);
      else if (dialect) addInDialect(draft, source, dialect, taken, gate);
      else addAsSkill(draft, source, taken);
    }
  }
  const lead = leadAgentOf(draft.bundle)?.name;
  if (lead && !isPluginFor(draft.bundle, draft.profile))
    draft.notes.push({ component: "agents", item: lead, text: `subagent ${lead} does not lead the conversation here` });
}

function readSource(
  kind: PromptKind,
  prompt: Prompt,
  { bundle, bindings: { tiers = {} } }: AdapterDraft,
): ParsedPrompt {
  const bytes = bundle.read(prompt.path);
  const known = parsed.get(bundle) ?? new Map<string, Frontmatter>();
  const frontmatter = known.get(prompt.path) ?? parseFrontmatter(bytes, prompt.path);
  parsed.set(bundle, known.set(prompt.path, frontmatter));
  const { data, body } = frontmatter;
  const firstLine = /[^\s#].*/.exec(body)?.[0];
  const description = (typeof data.description === "string" && data.description.trim()) || firstLine || prompt.name;
  const model = typeof data.model === "string" && Object.hasOwn(tiers, data.model) ? tiers[data.model] : undefined;
  const userOnly = (kind === "commands" && hidesFromModel(data)) || undefined;
  return { ...prompt, ...frontmatter, kind, bytes, description, model, userOnly };
}

/** A translation never lets a part do what its author withheld. */
function refusalOf(
  { kind, data, userOnly, bytes }: ParsedPrompt,
  { bundle, profile }: AdapterDraft,
): string | undefined {
  const { commands, agents, userOnlySkills } = profile;
  if (bytes.includes(0) && !isPluginFor(bundle, profile)) return "it is not saved as UTF-8";
  if (kind === "agents") return agents?.format === "source" ? undefined : limitTools(data, agents?.limits)?.refusal;
  const isExposed = userOnly && !commands && !userOnlySkills;
  return isExposed ? "only the user may start it, and the model could start a skill here" : undefined;
}

function addInDialect(
  draft: AdapterDraft,
  source: ParsedPrompt,
  dialect: PromptDialect,
  taken: Set<string>,
  gate?: typeof gatedText,
): void {
  const { kind, data, userOnly } = source;
  const flat = dialect.nested ? source.name : source.name.replaceAll("/", "-");
  const name = freeName(dialect.lowerCase ? slugOf(flat) : flat, taken);
  const suffix = dialect.suffix ?? SUFFIXES[dialect.format];
  const file = defined({ component: kind, item: source.name, slot: kind, name: name + suffix, userOnly });
  if (dialect.format === "source") {
    const text = Buffer.from(asWritten(source, gate !== undefined && isPluginFor(draft.bundle, draft.profile)));
    draft.addFile(file, gate?.(kind, text, { draft, part: source, path: source.path }) ?? text);
    return;
  }

  const limited = kind === "agents" ? limitTools(data, dialect.limits) : undefined;
  const { body, losses } =
    kind === "commands" ? translateCommand(source.body, data, dialect) : asPlainText(source.body, dialect.openers);
  const respelled = dialect.lowerCase && name !== source.name ? [`is named ${name} here`] : [];
  for (const loss of [...respelled, ...losses, ...unusedFields(source), ...(limited?.losses ?? [])])
    note(draft, source, loss);
  const hint = data["argument-hint"];
  const fields = fillObject(dialect.fields ?? { description: "{description}" }, {
    ...{ name, body, userOnly, tools: limited?.tools, denied: limited?.denied },
    description: source.description,
    model: source.model,
    argumentHint: Array.isArray(hint) ? `[${hint.join(", ")}]` : typeof hint === "string" ? hint : undefined,
  });
  if (dialect.format === "markdown") draft.addFile(file, withFrontmatter(fields, body));
  else draft.addFile(file, dialect.format === "toml" ? toToml(fields) : formatJson(fields));
}

/** Outside a plugin, Claude Code loads a subagent only with a name and a description in frontmatter that it can read. */
function asWritten(
  { kind, name, bytes, data, body, repair, description, model }: ParsedPrompt,
  isInPlugin: boolean,
): string | Buffer {
  const isComplete = kind === "commands" || isInPlugin || (data.name === name && typeof data.description === "string");
  if (isComplete && !model) return (kind === "agents" && repair?.text) || bytes;
  return withFrontmatter(
    { ...(data as JsonObject), ...(!isComplete && { name, description }), ...(model && { model }) },
    body,
  );
}

function addAsSkill(draft: AdapterDraft, source: ParsedPrompt, taken: Set<string>): void {
  const { userOnly } = source;
  const name = freeName(slugOf(source.name.slice(0, MAX_SKILL_NAME)) || "command", taken, "command");
  const description = [...source.description].slice(0, MAX_DESCRIPTION).join("");
  const { body, losses } = translateCommand(source.body, source.data);
  for (const loss of [...losses, ...unusedFields(source)]) note(draft, source, loss);
  draft.addFile(
    defined({ component: "commands", item: source.name, slot: "command-skills", name, userOnly } as const),
    withFrontmatter({ name, description, ...(userOnly && { "disable-model-invocation": true }) }, body),
  );
}

function unusedFields({ data }: ParsedPrompt): string[] {
  const unused = CLAUDE_FIELDS.filter((field) => data[field]);
  return unused.length > 0 ? [`runs without its ${unused.join(", ")}`] : [];
}

/** Flattening `a/b` can give the name of another command, and a command often shares its name with a skill. */
function freeName(wanted: string, taken: Set<string>, ending?: string): string {
  let name = ending && taken.has(foldPath(wanted)) ? `${wanted}-${ending}` : wanted;
  for (let number = 2; taken.has(foldPath(name)); number++) name = `${wanted}-${number}`;
  taken.add(foldPath(name));
  return name;
}

function note(draft: AdapterDraft, { kind, name }: ParsedPrompt, problem: string): void {
  draft.notes.push({ component: kind, item: name, text: `${NOUNS[kind]} ${name} ${problem}` });
}

function skip(draft: AdapterDraft, { kind, name }: ParsedPrompt, reason: string): void {
  draft.notes.push({
    component: kind,
    item: name,
    skipped: true,
    text: `${NOUNS[kind]} ${name} was skipped: ${reason}`,
  });
}
