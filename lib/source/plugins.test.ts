import { describe, expect, test } from "vitest";
import { agentText, KIT, promptText, ROOT } from "../../test/support/plugins.ts";
import { skillText } from "../../test/support/scratch.ts";
import { read, skillsIn } from "../../test/support/source.ts";

const CLAUDE = ".claude-plugin/plugin.json";
const SPARE = { "lib/shared.sh": "", "site/index.html": "" };

test("a manifest may list its parts as objects with a path", async () => {
  const manifest = {
    name: "kit",
    skills: [{ name: "First", path: "tools/a/SKILL.md" }],
    commands: [{ name: "kit:go", path: "prompts/go.md" }],
    rules: [{ path: "style.mdc" }],
  };
  const { names, commands, extras, problems } = await read({
    ".cursor-plugin/plugin.json": manifest,
    ...skillsIn("tools/a", "tools/b"),
    "prompts/go.md": "Go.",
    "style.mdc": "---\nalwaysApply: true\n---\nBe brief.\n",
  });
  expect([names, commands.map(({ name }) => name), extras.map(({ name }) => name)]).toEqual([["a"], ["go"], ["style"]]);
  expect(problems).toEqual([]);
});

describe("the plugin's tree", () => {
  test.each([
    ["commands/a.md", `Run ${ROOT}/lib/shared.sh`],
    ["agents/a.md", agentText("a", {}, "Read ../lib/shared.sh")],
    ["skills/a/notes.md", "Run `${CLAUDE_SKILL_DIR}/../../lib/shared.sh`"],
    ["skills/a/run.sh", '. "$(dirname "$0")/../../lib/shared.sh"'],
    ["skills/a/run.py", "root = Path(__file__).resolve().parents[2]"],
  ])("is packed when %s reaches into it", async (path, text) => {
    expect((await read({ ...skillsIn("skills/a"), ...SPARE, [path]: text })).paths).toContain("site/index.html");
  });

  test("stays out when nothing does", async () => {
    const skill = skillText("a", "See ../b/SKILL.md\n```js\nimport x from '../../lib/shared.sh'\n```");
    const { paths } = await read({ ...skillsIn("skills/b"), ...SPARE, "skills/a/SKILL.md": skill });
    expect(paths).toEqual(["skills/a/SKILL.md", "skills/b/SKILL.md"]);
  });

  test("leaves out what cannot ship, where only a text reaches into it", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\n`;
    const { problems, notes } = await read({
      ...KIT,
      "site/A.md": "",
      "site/a.md": "",
      "site/aux.md": "",
      "site/x.png": pointer,
    });
    expect([problems, notes]).toEqual([[], ["left-out site/a.md", "left-out site/aux.md", "left-out site/x.png"]]);
  });

  test("is narrowed by files:, and lint finds what that leaves dead", async () => {
    const { paths, problems } = await read({ ...KIT, ...SPARE, "skilloci.yaml": "files: [scripts, lib/*.sh, gone]" });
    expect(paths.filter((path) => !/^(skills|commands|agents)\//.test(path))).toEqual([
      "lib/count.sh",
      "lib/shared.sh",
      "scripts/tally.sh",
    ]);
    expect(problems).toEqual([
      "missing-file skilloci.yaml",
      "broken-reference agents/checker.md:5",
      "broken-reference commands/tally.md:8",
      "broken-reference skills/first/SKILL.md:5",
    ]);
  });

  test("has no fault where every reference holds, and one for a name that is nobody's", async () => {
    expect((await read(KIT)).problems).toEqual([]);
    expect((await read({ ...KIT, "commands/x.md": "Use kit:third." })).problems).toEqual([
      "broken-reference commands/x.md:1",
    ]);
  });
});

test("licences above a packed file travel, a marketplace's too", async () => {
  const vendored = { ...skillsIn("vendor/up/skills/x"), "vendor/up/LICENSE": "", "vendor/other/LICENSE": "" };
  expect((await read({ ...vendored, "skilloci.yaml": "skills: [vendor/up/skills/x]" })).paths).toEqual([
    "vendor/up/LICENSE",
    "vendor/up/skills/x/SKILL.md",
  ]);
  const marketplace = { ".claude-plugin/marketplace.json": { plugins: [{ name: "p", source: "./plugins/p" }] } };
  const files = {
    ...marketplace,
    ...skillsIn("plugins/p/skills/a"),
    LICENSE: "Top",
    NOTICE: "Top",
    "plugins/p/NOTICE": "Own",
  };
  const { bundle } = await read(files, { plugin: "p" });
  expect(["LICENSE", "NOTICE"].map((path) => bundle.read(path).toString())).toEqual(["Top", "Own"]);
});

describe("a subagent or command", () => {
  test("keeps a description that runs on, and the tools after it", async () => {
    const description = 'Use it. Examples:\n\n<example>\nContext: a change\nuser: "Look" please\n</example>';
    const source = await read({ "agents/a.md": promptText({ name: "a", description, tools: "Read" }, "Go.") });
    expect(source.headers.get("agents/a.md")).toEqual({ name: "a", description, tools: "Read" });
    expect(source.problems).toEqual([]);
  });

  test("that cannot be read costs only itself", async () => {
    const utf16 = Buffer.from("\uFEFFText", "utf16le");
    const source = await read({
      "commands/a.md": utf16,
      "commands/b.toml": "=",
      "commands/c.md": Buffer.from("Café", "latin1"),
    });
    expect(source.commands.map(({ name }) => name)).toEqual(["a", "c"]);
    expect(source.problems).toEqual(["garbled commands/a.md", "garbled commands/c.md", "skipped commands/b.toml"]);
    expect(source.omitted).toHaveLength(1);
  });

  test("may have Cursor's file endings, in Cursor's plugin", async () => {
    const files = {
      "commands/a.txt": "A",
      "commands/b.mdc": "B",
      "agents/c.markdown": agentText("c"),
      ...skillsIn("skills/d"),
    };
    const namesIn = async (manifest) => {
      const { commands, agents } = await read({ ...files, [manifest]: {} });
      return [...commands, ...agents].map(({ name }) => name);
    };
    expect([await namesIn(".cursor-plugin/plugin.json"), await namesIn(CLAUDE)]).toEqual([["a", "b", "c"], []]);
  });

  test("is not a template", async () => {
    const source = await read({ "agents/TEMPLATE.md": agentText("Name"), "agents/a.md": agentText("a") });
    expect([source.agents.length, source.notes]).toEqual([1, ["left-out agents/TEMPLATE.md"]]);
  });

  test("in TOML becomes Markdown", async () => {
    const { bundle, commands } = await read({
      "commands/git/log.toml": 'prompt = "Sum up !{git log {{args}}} for @{a.md}"',
    });
    expect(commands).toEqual([{ name: "git/log", path: "commands/git/log.md", runs: ["git log $ARGUMENTS"] }]);
    expect(bundle.read(commands[0].path).toString()).toMatch(/---\nSum up !`git log \$ARGUMENTS` for @a\.md$/);
  });
});

test.each(["skills/a/SKILL.md", "agents/a.md"])("aliases that multiply in %s are refused", async (path) => {
  const level = (name, below) => `${name}: &${name} [${Array(9).fill(below).join(", ")}]`;
  const header = [level("a", "x"), level("b", "*a"), level("c", "*b"), level("d", "*c"), "description: D."].join("\n");
  const { report } = await read({ [path]: `---\n${header}\n---\n` });
  expect(report.findings).toMatchObject([
    { rule: "unreadable", message: "its YAML aliases expand to too many values" },
  ]);
  await expect(read({ "skilloci.yaml": header })).rejects.toThrow("aliases expand");
});

test("a copy in a harness's folder is a variant, and another plugin's skill of that name is a clash", async () => {
  const copy = (folder) => ({ [`${folder}/tidy/SKILL.md`]: skillText("tidy", folder) });
  const { skills, problems } = await read({ ...copy("skills"), ...copy(".agents/skills") });
  expect([skills[0].variants, problems]).toEqual([[".agents/skills/tidy"], []]);
  const apart = await read({ ...copy("one/.claude/skills"), ...copy("two/.claude/skills") });
  expect(apart.problems).toContain("duplicate-name two/.claude/skills/tidy/SKILL.md");
});

test("a language server, a workflow or an output style is enough for a plugin, and its rules are not read", async () => {
  const go = { command: "gopls", extensionToLanguage: { ".go": "go" } };
  const server = await read({ [CLAUDE]: { name: "p", lspServers: { go, broken: {} } } });
  expect([server.languageServers, server.problems]).toEqual([[{ name: "go", ...go }], [`skipped ${CLAUDE}`]]);
  const { extras } = await read({
    [CLAUDE]: { name: "p" },
    "workflows/a.js": "export const meta = { name: 'sweep' }",
    "workflows/helper.js": "export const a = 1",
    "output-styles/terse.md": "Short.",
    "rules/ts.mdc": "---\nglobs: *.ts\n---\nTypes.",
  });
  expect(extras.map(({ kind, name }) => `${kind} ${name}`)).toEqual(["workflows sweep", "outputStyles terse"]);
});
