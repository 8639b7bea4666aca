import { isUtf8 } from "node:buffer";
import { type Frontmatter, parseFrontmatter } from "../bundle/frontmatter.ts";
import { SkillociError } from "../errors.ts";
import { textOf } from "../support/files.ts";
import { markdownOfCommand } from "./dialects/toml-command.ts";
import { type Finding, finding, unreadable } from "./findings.ts";
import { withStrictHeader } from "./loose-header.ts";

export interface PromptFile {
  readonly frontmatter: Frontmatter;
  /** What is packed in the file's place. */
  readonly repaired?: Buffer;
}

/**
 * Reads a command, subagent or rule as leniently as a harness does. One that cannot be read is left out, and the
 * others stay.
 */
export function readPromptFile(bytes: Buffer, file: string, findings: Finding[]): PromptFile | undefined {
  const skip = (cause: string): undefined => void findings.push(finding("skipped", file, `${cause}, and is left out`));
  const saved = textOf(bytes);
  const text = file.endsWith(".toml") ? markdownOfCommand(saved) : saved;
  if (text === undefined) return skip("is not TOML with a `prompt`");
  if (!isUtf8(bytes) || bytes.includes(0))
    findings.push(finding("garbled", file, "is not saved as UTF-8, so some characters are lost"));
  const content = text === saved && isUtf8(bytes) ? bytes : Buffer.from(text);
  try {
    return { frontmatter: parseFrontmatter(content, file), repaired: content === bytes ? undefined : content };
  } catch (error) {
    if (!(error instanceof SkillociError)) throw error;
    if (error.code === "limit-exceeded") return void findings.push(unreadable(file, error));
  }
  const repaired = Buffer.from(withStrictHeader(text));
  findings.push(finding("repaired", file, "had frontmatter that is not YAML; the fields at fault are read as text"));
  return { frontmatter: parseFrontmatter(repaired, file), repaired };
}
