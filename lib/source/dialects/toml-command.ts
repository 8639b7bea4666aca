import { parse, TomlError } from "smol-toml";
import { asText } from "../../support/values.ts";

/** A command of Gemini CLI as Markdown, from which every harness's form is made. Undefined if it is no such command. */
export function markdownOfCommand(toml: string): string | undefined {
  const { prompt, description } = fieldsOf(toml);
  if (typeof prompt !== "string") return undefined;
  const body = prompt
    .replaceAll("{{args}}", () => "$ARGUMENTS")
    .replace(/!\{((?:[^{}]|\{[^{}]*\})+)\}/g, (_, command: string) =>
      /[`\n]/.test(command) ? `\n\`\`\`!\n${command}\n\`\`\`\n` : `!\`${command}\``,
    )
    .replace(/@\{([^{}\s]+)\}/g, "@$1");
  const summary = asText(description);
  // Only the user can start a command of Gemini CLI.
  const header = [summary && `description: ${JSON.stringify(summary)}`, "disable-model-invocation: true"];
  return `---\n${header.filter(Boolean).join("\n")}\n---\n${body}`;
}

function fieldsOf(toml: string): Record<string, unknown> {
  try {
    return parse(toml);
  } catch (error) {
    if (error instanceof TomlError) return {};
    throw error;
  }
}
