import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import type { Extra, LanguageServer } from "../../bundle/model.ts";
import { formatJson, type JsonObject } from "../../support/json.ts";
import { fillObject } from "../../support/template.ts";
import { asText, listOf } from "../../support/values.ts";
import { rulesOf } from "../locations.ts";
import { ROOT_SLOT } from "../place/language-server.ts";
import { isPluginFor, wasPluginFor } from "../plugin-dialect.ts";
import { claude } from "../profiles/claude.ts";
import { type AdapterDraft, withFrontmatter } from "./draft.ts";
import { addText } from "./router.ts";

/** Workflows, output styles, rules and language servers, for a harness that has them. */
export function addExtras(draft: AdapterDraft): void {
  const { bundle, profile } = draft;
  for (const extra of bundle.components.extras ?? []) {
    const { kind, name, path } = extra;
    if (kind === "rules") addRule(draft, extra);
    else if (profile[kind]) {
      const [slot, suffix] =
        kind === "workflows" ? (["workflows", ".js"] as const) : (["output-styles", ".md"] as const);
      const bytes = bundle.read(path);
      draft.addFile({ component: kind, item: name, slot, name: name + suffix }, bytes);
      if (
        kind === "outputStyles" &&
        !isPluginFor(bundle, profile) &&
        parseFrontmatter(bytes, path).data["force-for-plugin"] === true
      ) {
        draft.notes.push({ component: kind, item: name, text: `output style ${name} applies only once it is chosen` });
      }
    }
  }
  for (const server of bundle.components.languageServers ?? []) addLanguageServer(draft, server);
}

function addRule(draft: AdapterDraft, { name, path, origin }: Extra): void {
  const dialect = rulesOf(draft.profile);
  if (!dialect?.inPlugins && wasPluginFor(draft.bundle, claude, origin)) {
    const text = "the plugin's rules are not loaded, as in a native install";
    draft.notes.push({ component: "rules", item: name, skipped: true, text });
    return;
  }
  const { data, body } = parseFrontmatter(draft.bundle.read(path), path);
  const globs = listOf(data.globs ?? data.paths ?? data.applyTo)
    .flatMap((item) => asText(item)?.match(/(?:\{[^}]*\}|[^,])+/g) ?? [])
    .map((glob) => glob.trim());
  const isAlways = data.alwaysApply === true || (data.alwaysApply !== false && globs.length === 0);
  const part = { component: "rules", item: name } as const;
  if (isAlways && !dialect) {
    addText(draft, part, `rule-${name}`, body);
    return;
  }
  const template = isAlways ? (dialect?.frontmatter ?? {}) : globs.length > 0 ? dialect?.forFiles : dialect?.onRequest;
  if (!dialect || !template) {
    const text = `rule ${name} was skipped: it is for some files or requests only, and would always apply here`;
    draft.notes.push({ ...part, skipped: true, text });
    return;
  }
  const fields = fillObject(template, { globs, globLine: globs.join(","), description: asText(data.description) });
  draft.addFile(
    { ...part, slot: "rules", name: `rule-${name}${dialect.suffix ?? ".md"}` },
    withFrontmatter(fields, body),
  );
}

function addLanguageServer(draft: AdapterDraft, server: LanguageServer): void {
  const dialect = draft.profile.languageServers;
  if (!dialect) return;
  const { name, command, args = [], env, extensionToLanguage, extra = {} } = server;
  const part = { component: "languageServers", item: name } as const;
  const values = {
    command,
    args,
    env,
    extensionToLanguage,
    argv: [command, ...args],
    extensions: Object.keys(extensionToLanguage),
  };
  const entry: JsonObject =
    "files" in dialect
      ? fillObject(dialect.entry, { ...values, initialization: extra.initializationOptions })
      : { ...extra, command, args, ...(env && { env }), extensionToLanguage };
  const text = formatJson(entry).replace(/\$\{(?:[A-Z]+_)?PLUGIN_ROOT\}/g, () => ROOT_SLOT);
  if ("files" in dialect) {
    if (/\$\{|\{(env|file):/.test(text.replaceAll(ROOT_SLOT, ""))) {
      const problem = `language server ${name} was skipped: it has a placeholder that means something else here`;
      draft.notes.push({ ...part, skipped: true, text: problem });
      return;
    }
    const unused = Object.keys(extra).filter((key) => key !== "initializationOptions");
    if (unused.length > 0)
      draft.notes.push({ ...part, text: `language server ${name} runs without its ${unused.join(", ")}` });
  }
  draft.addFile({ ...part, slot: "language-servers", name }, text);
}
