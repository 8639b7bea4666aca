import { SkillociError } from "../errors.ts";

/** An error stops a push, a warning stops `lint --strict`, and a note only says what was done. */
export type Severity = "error" | "warning" | "note";

export interface Finding {
  /** The name that the allow list takes. */
  readonly rule: string;
  readonly severity: Severity;
  /** Relative to the plugin root. */
  readonly file: string;
  readonly line?: number;
  readonly message: string;
  /** The hook or server that it is about, as `KIND:NAME`, since one file declares several. */
  readonly part?: string;
}

// biome-ignore format: one rule a line reads as a table
export const RULES = {
  unreadable: ["error", "Correct what is named, so that harnesses can read the file."],
  "no-description": ["error", "Add a `description:` that says what the skill does and when to use it."],
  "duplicate-name": ["error", "Rename one, or choose between them in skilloci.yaml."],
  "private-key": ["error", "Take the key out of the source, and replace it if it was ever shared."],
  "literal-token": ["error", "Write ${VARIABLE} in its place; each user's environment supplies the value."],
  "secret-argument": ["warning", "Pass it in `env`, or read the hook's CLAUDE_PLUGIN_OPTION_ variable."],
  "token-in-file": ["error", "If it is real, remove it and revoke it."],
  "stray-file": ["error", "Run `git add` on what belongs in the bundle, and list the rest in .gitignore."],
  "lfs-pointer": ["error", "Run `git lfs pull`."],
  "outside-link": ["error", "Copy the target into the source, or remove the link."],
  "path-collision": ["error", "Rename or remove one of them."],
  "unportable-path": ["error", "Rename the file."],
  "missing-file": ["error", "Correct the path, or add the file."],
  "untracked-file": ["error", "Run `git add` on it; a bundle that runs code carries only what git tracks."],
  "unknown-placeholder": ["error", "Use a declared ${settings.KEY}, ${VARIABLE}, ${VARIABLE:-default}, ${PLUGIN_ROOT} or ${PLUGIN_DATA}."],

  specification: ["warning", "Follow the Agent Skills specification, so that every harness loads the skill."],
  "vendor-frontmatter": ["warning", "Other harnesses ignore these keys; your own data can go under `metadata`."],
  "harness-path": ["warning", "Name files relative to the skill's folder, which differs by harness and scope."],
  "broken-reference": ["warning", "Correct the name, or bring the file into the plugin and into `files:`."],
  "unpinned-command": ["warning", "Name an exact version, or run a script with inline dependencies through `uv run`."],
  "invisible-unicode": ["warning", "Remove it; a model reads what a reviewer cannot see."],
  "dangling-link": ["warning", "Remove the link, or restore its target."],
  "differing-copy": ["warning", "Keep one copy, or choose with `skills:` in skilloci.yaml."],
  "not-executable": ["warning", "Run `chmod +x` or `git update-index --chmod=+x` on it."],
  "hook-dialect": ["warning", "Check that the script does not depend on those keys."],
  "ambiguous-path": ["warning", "Write ${PLUGIN_ROOT}/PATH for the bundle's file, or ${CLAUDE_PROJECT_DIR}/PATH for the project's."],
  "hook-matcher": ["warning", "Write tool names joined by | or a comma, or a valid regular expression."],
  skipped: ["warning", "Correct it if it should be installed; the rest of the plugin is packed."],
  dependencies: ["warning", "Commit an up-to-date package-lock.json whose packages all come from a registry."],
  garbled: ["warning", "Save the file as UTF-8."],
  "not-carried": ["warning", "Files for one harness can go in a folder named by `adapters.<id>.files`."],

  access: ["note", "Try it with `skilloci link`; `skilloci doctor` then lists what each part was refused."],
  "unused-instructions": ["note", "If it is for those who install the bundle, name it under `instructions:` in skilloci.yaml."],
  repaired: ["note", "The artifact holds the repaired file; yours is unchanged."],
  "unread-manifest": ["note", "A plugin with a manifest for each harness is read from one of them."],
  mirror: ["note", "Only the original is packed."],
  "left-out": ["note", "These are not in the bundle."],
} as const satisfies Record<string, readonly [severity: Severity, advice: string]>;

export type LintRule = keyof typeof RULES;

export function finding(rule: LintRule, file: string, message: string, line?: number): Finding {
  return { rule, severity: RULES[rule][0], file, ...(line === undefined ? {} : { line }), message };
}

/** Turns a reader's `file:line: cause` into a finding, so that one run reports every bad file. */
export function unreadable(file: string, error: SkillociError): Finding {
  const [, line, cause = error.message] = /^(?::(\d+))?: (.*)/s.exec(error.message.slice(file.length)) ?? [];
  return finding("unreadable", file, cause, line === undefined ? undefined : Number(line));
}

/** What `read` gives. Where it refuses its input, that is a finding, and the rest of the source is still read. */
export function attempt<Result>(
  findings: Finding[],
  file: string,
  read: () => Result,
  part?: string,
): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SkillociError) || !["invalid-input", "limit-exceeded"].includes(error.code)) throw error;
    const found = error.message.startsWith(`${file}:`)
      ? unreadable(file, error)
      : finding("unreadable", file, error.message);
    findings.push({ ...found, message: [found.message, ...error.details].join("; "), ...(part && { part }) });
    return undefined;
  }
}

export function lineAt(text: string, index: number): number {
  return text.slice(0, index).split("\n").length;
}
