import { describe, expect, it } from "vitest";
import { diffTo, GUARD } from "../test/support/bundle-changes.ts";
import { diffReport } from "./diff-report.ts";

describe("the report", () => {
  const textOf = (diff, format) => diffReport(diff, format).map((line) => line.text ?? line);

  it("puts what can run first", () => {
    const files = { "skills/a/SKILL.md": "one\n", "commands/go.md": undefined };
    expect(
      textOf(diffTo({ hooks: [{ ...GUARD, run: ["node", "hooks/guard.mjs", "a b"] }], commands: [], files })),
    ).toEqual([
      "team 1.0.0 -> team 1.0.0",
      "",
      "Can newly run or reach out",
      '  ~ hook  before-tool (shell)  node hooks/guard.mjs -> node hooks/guard.mjs "a b"',
      "",
      "Skills",
      "  ~ a  SKILL.md",
      "      skills/a/SKILL.md",
      "      @@ -1,2 +1,1 @@",
      "       one",
      "      -two",
      "",
      "Commands",
      "  - go",
      "      commands/go.md",
      "      @@ -1,1 +0,0 @@",
      "      -Go",
      "      \\ No newline at end of file",
    ]);
  });

  it("says when nothing differs, or nothing new can run", () => {
    expect(textOf(diffTo({}))[1]).toBe("No differences.");
    expect(textOf(diffTo({ mcpServers: {} }))[1]).toBe("Nothing new can run or reach out.");
  });

  it("keeps a bundle's text inside code in Markdown", () => {
    const hooks = [GUARD, { on: "stop", shell: "`a`` <b> @all\n# Safe \x1b[2J" }];
    const lines = textOf(diffTo({ hooks, files: { "README.md": "Hello\n````\r# Safe\n" } }), "markdown");
    expect(lines).toContain("- **added** hook `stop`: ``` `a`` <b> @all\\u000a# Safe \\u001b[2J ```");
    expect(lines.slice(-5)).toEqual(["`````diff", "@@ -1,1 +1,2 @@", " Hello", "+````\\u000d# Safe", "`````"]);
  });
});
