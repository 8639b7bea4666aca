import { stringify as toToml } from "smol-toml";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { Prompt } from "../../bundle/model.ts";
import { foldPath } from "../../bundle/paths.ts";
import { formatJson, type JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import type { PromptDialect } from "../profile.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";

type Kind = "commands" | "agents";

interface PromptFile extends Prompt {
  readonly bytes: Buffer;
  readonly data: Record<string, unknown>;
  readonly body: string;
  readonly description: string;
  /** The model that the author bound to the tier which the file names. */
  readonly model: string | undefined;
}

const SUFFIXES = { source: ".md", markdown: ".md", toml: ".toml", json: ".json" } as const;
const MAX_DESCRIPTION = 1024;
const MAX_SKILL_NAME = 56;

export function addPrompts(draft: AdapterDraft): void {
  for (const kind of ["commands", "agents"] as const) {
    const dialect = draft.profile[kind];
    if (!dialect && kind === "agents") continue;
    const prompts = draft.bundle.components[kind];
    const taken = new Set(dialect ? [] : draft.bundle.components.skills.map(({ name }) => foldPath(name)));
    for (const source of prompts.map((prompt) => readSource(prompt, draft))) {
      if (dialect) addInDialect(draft, kind, source, dialect, taken);
      else addAsSkill(draft, source, taken);
      if (/\$\{?\w*PLUGIN_ROOT/.test(source.body)) {
        note(draft, kind, source, "names the plugin root, which only a native plugin (--plugin-dir) has");
      }
    }
  }
}

function readSource(prompt: Prompt, { bundle, bindings: { tiers = {} } }: AdapterDraft): PromptFile {
  const bytes = bundle.read(prompt.path);
  const { data, body } = parseFrontmatter(bytes, prompt.path);
  const firstLine = /[^\s#].*/.exec(body)?.[0];
  const description = (typeof data.description === "string" && data.description.trim()) || firstLine || prompt.name;
  const model = typeof data.model === "string" && Object.hasOwn(tiers, data.model) ? tiers[data.model] : undefined;
  return { ...prompt, bytes, data, body, description, model };
}

function addInDialect(
  draft: AdapterDraft,
  kind: Kind,
  source: PromptFile,
  dialect: PromptDialect,
  taken: Set<string>,
): void {
  const name = freeName(dialect.nested ? source.name : source.name.replaceAll("/", "-"), taken);
  const file = {
    component: kind,
    item: source.name,
    slot: kind,
    name: name + (dialect.suffix ?? SUFFIXES[dialect.format]),
  };
  if (dialect.format === "source") {
    const { bytes, data, body, model } = source;
    draft.addFile(file, model ? withFrontmatter({ ...(data as JsonObject), model }, body) : bytes);
    return;
  }

  let body = source.body;
  for (const opener of dialect.openers?.filter((text) => body.includes(text)) ?? []) {
    body = body.split(opener).join([...opener].join(" "));
    note(draft, kind, source, `got a space inside "${opener}", so that it stays text`);
  }
  body = body.split("$ARGUMENTS").join(dialect.arguments ?? "$ARGUMENTS");
  if (kind === "agents" && (source.data.tools || source.data.disallowedTools)) {
    note(draft, kind, source, "is not limited to the tools that it lists");
  }
  const hint = source.data["argument-hint"];
  const fields = fillObject(dialect.fields ?? { description: "{description}" }, {
    name,
    body,
    description: source.description,
    model: source.model,
    argumentHint: Array.isArray(hint) ? `[${hint.join(", ")}]` : typeof hint === "string" ? hint : undefined,
  });
  if (dialect.format === "markdown") draft.addFile(file, withFrontmatter(fields, body));
  else draft.addFile(file, dialect.format === "toml" ? toToml(fields) : formatJson(fields));
}

function addAsSkill(draft: AdapterDraft, source: PromptFile, taken: Set<string>): void {
  const words = source.name
    .toLowerCase()
    .slice(0, MAX_SKILL_NAME)
    .match(/[a-z0-9]+/g) ?? ["command"];
  const name = freeName(words.join("-"), taken, "command");
  const description = [...source.description].slice(0, MAX_DESCRIPTION).join("");
  const preface = source.body.includes("$ARGUMENTS")
    ? "$ARGUMENTS stands for what the user gave with the request.\n\n"
    : "";
  draft.addFile(
    { component: "commands", item: source.name, slot: "command-skills", name },
    withFrontmatter({ name, description }, preface + source.body),
  );
}

/** Flattening `a/b` can give the name of another command, and a command often shares its name with a skill. */
function freeName(wanted: string, taken: Set<string>, ending?: string): string {
  let name = ending && taken.has(foldPath(wanted)) ? `${wanted}-${ending}` : wanted;
  for (let number = 2; taken.has(foldPath(name)); number++) name = `${wanted}-${number}`;
  taken.add(foldPath(name));
  return name;
}

function note(draft: AdapterDraft, component: Kind, { name }: Prompt, problem: string): void {
  draft.notes.push({
    component,
    item: name,
    text: `${component === "agents" ? "subagent" : "command"} ${name} ${problem}`,
  });
}
