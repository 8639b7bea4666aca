import { parse } from "smol-toml";
import { describe, expect, it } from "vitest";
import { bundleWith, rendered } from "../../../test/support/adapters.ts";
import { agentText, promptText } from "../../../test/support/plugins.ts";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { BUILT_IN_PROFILES } from "../catalog.ts";
import { gemini } from "../profiles/gemini.ts";
import { translateCommand } from "./command-body.ts";

function installed(kind, text, id) {
  const result = rendered(bundleWith({ [kind]: [{ name: "it", path: "it.md" }] }, { "it.md": text }), [id]);
  const [path, file] = Object.entries(result.files)[0] ?? ["", result.skills.it?.["SKILL.md"]];
  if (path.endsWith(".toml")) return { ...result, data: parse(file), body: parse(file).prompt };
  return { ...result, ...(file && parseFrontmatter(Buffer.from(file), path)) };
}

describe("a subagent's tools", () => {
  const limited = (fields, id) => installed("agents", agentText("it", fields), id);
  const others = BUILT_IN_PROFILES.filter(({ id, agents }) => id !== "claude" && typeof agents?.folder === "string");

  it.each([
    { tools: "Read, Grep" },
    { tools: "[Read, 'Bash(git log:*)']" },
    { tools: "Read Grep Agent" },
    { tools: "[]" },
    { disallowedTools: "Write, Edit, Bash" },
    { readonly: true },
  ])("as %j let it write or run on no harness", (fields) => {
    for (const { id } of others) {
      const { data, warnings } = limited(fields, id);
      if (!data) expect(warnings, id).toContain("subagent it was skipped");
      else if (data.permission) expect(data.permission, id).toMatchObject({ edit: "deny", bash: "deny", task: "deny" });
      else expect(data.tools.join(" "), id).not.toMatch(/write_file|^write|edit|replace|create|bash|shell|exec|agent/i);
    }
  });

  it("name the finer limits that are lost", () => {
    expect(limited({ tools: "Read, Write, Bash" }, "codex").warnings).toContain("is not held to its tools");
    expect(limited({ tools: "Write, Bash(ls:*)" }, "opencode").warnings).toMatch(
      /also gets Edit.*does not get Bash\(ls/s,
    );
    expect(limited({}, "gemini")).toMatchObject({ warnings: "", data: { name: "it", description: "Use for it." } });
  });
});

describe("a command", () => {
  it.each([
    ["opencode", "$1 and $2 of $ARGUMENTS: !`git status`", "$1 and $2 of $ARGUMENTS: !`git status`", false],
    ["opencode", "$0 and $ARGUMENTS[1] cost $10.50", "$1 and $2 cost $10.50", false],
    ["gemini", "!`git log $ARGUMENTS` !{no}", "!{git log {{args}}} ! {no}", true],
    ["gemini", "Fix $1", "<argument 1> stands for the first word of: {{args}}\n\nFix <argument 1>", true],
    ["gemini", '!`echo "$ARGUMENTS"`', '(run `echo "{{args}}"` now, and use its output here)', true],
    ["gemini", "!`echo }`", "(run `echo }` now, and use its output here)", true],
    ["codex", "Fix $ARGUMENTS", "<arguments> stands for what the user gave with the request.\n\nFix <arguments>", true],
    ["pi", "$1: !`ls`", "$1: (run `ls` now, and use its output here)", true],
  ])("on %s has %j in that dialect", (id, body, expected, isNamed) => {
    const result = installed("commands", promptText({ description: "D" }, body), id);
    expect([result.body.trim(), result.warnings !== ""]).toEqual([expected, isNamed]);
  });

  it("for the user alone is skipped where the model could start it", () => {
    const text = promptText({ description: "D", "disable-model-invocation": true }, "Ship.");
    expect(installed("commands", text, "amp")).toMatchObject({
      warnings: expect.stringContaining("command it was skipped"),
    });
    expect(installed("commands", text, "amp").skills.it).toBeUndefined();
    expect(installed("commands", text, "codex").skills.it["agents/openai.yaml"]).toContain("invocation: false");
  });
});

it("gives a rule for some files only to a harness that can scope it", () => {
  const extras = [{ kind: "rules", name: "ts", path: "ts.mdc" }];
  const { files, warnings } = rendered(
    bundleWith({ extras }, { "ts.mdc": "---\nglobs: *.{ts,tsx}, *.js\n---\nTypes.\n" }),
    ["claude", "copilot", "grok"],
  );
  const fields = Object.entries(files).map(([path, text]) => [path, parseFrontmatter(Buffer.from(text), path).data]);
  expect(fields).toEqual([
    [".claude/rules/kit-rule-ts.md", { paths: ["*.{ts,tsx}", "*.js"] }],
    [".github/instructions/kit-rule-ts.instructions.md", { applyTo: "*.{ts,tsx},*.js" }],
  ]);
  expect(warnings).toContain("rule ts was skipped");
});

it("does not let the placeholder for arguments start a shell command or a file read", () => {
  const { body } = translateCommand("Go!$ARGUMENTS, @$ARGUMENTS or ($ARGUMENTS)", {}, gemini.commands);
  expect(body).toBe("Go! {{args}}, @ {{args}} or ({{args}})");
});
