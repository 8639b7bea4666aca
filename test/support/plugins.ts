import { join } from "node:path";
import { newPublisher } from "./cli.ts";
import { scratch, skillText } from "./scratch.ts";
import { sourceFolder } from "./source.ts";

export const ROOT = "${CLAUDE_PLUGIN_ROOT}";

export function promptText(fields, body) {
  return `---\n${Object.entries(fields)
    .map(([key, value]) => `${key}: ${value}\n`)
    .join("")}---\n${body}\n`;
}

export function agentText(name, fields = {}, body = `Work as ${name}.`) {
  return promptText({ name, description: `Use for ${name}.`, ...fields }, body);
}

/** A plugin with no hook, whose texts use its files and the names of its parts. */
export const KIT = {
  ".claude-plugin/plugin.json": { name: "kit", version: "1.0.0" },
  "scripts/tally.sh": '#!/bin/sh\n. "$(dirname "$0")/../lib/count.sh"\necho "tally-$COUNT $*"\n',
  "lib/count.sh": "COUNT=42\n",
  "docs/guide.md": "Text-of-the-guide. Then use kit:second.\n",
  "commands/tally.md": promptText(
    { description: "Counts", "allowed-tools": `["Bash(${ROOT}/scripts/tally.sh:*)"]` },
    `\`\`\`!\n"${ROOT}/scripts/tally.sh" $ARGUMENTS\n\`\`\`\nRead ${ROOT}/docs/guide.md`,
  ),
  "skills/first/SKILL.md": skillText(
    "first",
    `Run \`${ROOT}/scripts/tally.sh now\`. Read ../../docs/guide.md and invoke \`kit:second\`.`,
  ),
  "skills/second/SKILL.md": skillText("second", "Text-of-the-second."),
  "agents/checker.md": agentText("checker", {}, `Follow ${ROOT}/docs/guide.md as kit:checker.`),
};

/** Runs a command that has to succeed. Gives its `--json` document, and its warnings as one text. */
export async function warned(user, args) {
  const { code, stdout, stderr } = await user.run([...args, "--json"]);
  if (code !== 0) throw new Error(`skilloci ${args.join(" ")}: ${stdout}`);
  return { ...JSON.parse(stdout), warnings: stderr };
}

/** Signs and pushes a source. Gives the arguments of a `pull` for it. */
export async function published(source) {
  const publisher = await newPublisher();
  const reference = `oci:${join(scratch(), "layout")}:1.0.0`;
  await publisher.ok(["push", reference, typeof source === "string" ? source : sourceFolder(source)]);
  return ["pull", reference, "--key", publisher.publicKey, "--yes"];
}
