import { type Frontmatter, parseFrontmatter } from "../bundle/frontmatter.ts";
import { inlineCommands } from "../bundle/inline-shell.ts";
import type { TextGrants } from "../bundle/model.ts";
import { grantedTools } from "../bundle/tool-lists.ts";
import { SkillociError } from "../errors.ts";
import { requireUtf8 } from "../support/documents.ts";
import { defined, unlessEmpty } from "../support/values.ts";
import { type Finding, unreadable } from "./findings.ts";

/** The file's frontmatter, or a finding that says why it has none that can be read. */
export function readHeader(bytes: Buffer, file: string, findings: Finding[]): Frontmatter | undefined {
  try {
    requireUtf8(bytes, file);
    return parseFrontmatter(bytes, file);
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    findings.push(unreadable(file, error));
    return undefined;
  }
}

export function grantsOf({ data, body }: Frontmatter): TextGrants {
  const runs = [
    ...inlineCommands(body),
    ...["hooks", "mcpServers"].filter((key) => data[key]).map((key) => JSON.stringify({ [key]: data[key] })),
  ];
  return defined({
    allowedTools: unlessEmpty(grantedTools(data["allowed-tools"])),
    runs: unlessEmpty([...new Set(runs)]),
  });
}
