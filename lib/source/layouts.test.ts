import { describe, expect, test } from "vitest";
import { skillText } from "../../test/support/scratch.ts";
import { read, skillsIn, sourceFolder } from "../../test/support/source.ts";

const CLAUDE = ".claude-plugin/plugin.json";
const MARKETPLACE = ".claude-plugin/marketplace.json";

describe("skills", () => {
  test.each([
    ["skills/<name>", skillsIn("skills/b", "skills/a"), ["a", "b"]],
    ["categories, some hidden", skillsIn("skills/.curated/a", "skills/ops/b"), ["a", "b"]],
    ["another parent", skillsIn("recipes/a", "b"), ["a", "b"]],
    ["one inside another", skillsIn("skills/a", "skills/a/examples/b"), ["a"]],
    ["a template and fixtures", skillsIn("skills/a", "template", "tests/fixtures/b"), ["a"]],
    ["a harness's folder alone", skillsIn(".claude/skills/a"), ["a"]],
    ["the maintainers' own skills", skillsIn("skills/a", ".claude/skills/release"), ["a"]],
    ["a manifest's string", { [CLAUDE]: { skills: "./skills/x/" }, ...skillsIn("skills/x/a", "skills/y/b") }, ["a"]],
    ["a manifest's list", { [CLAUDE]: { skills: ["./skills/b"] }, ...skillsIn("skills/a", "skills/b") }, ["a", "b"]],
    [
      "another harness's list",
      { "plugin.json": { skills: ["./skills/b"] }, ...skillsIn("skills/a", "skills/b") },
      ["b"],
    ],
    ["a manifest's further folder", { [CLAUDE]: { skills: "./more" }, ...skillsIn("skills/a", "more/b") }, ["a", "b"]],
    [
      "globs",
      { "skilloci.yaml": 'skills: [skills/**, "!skills/drafts/**"]', ...skillsIn("skills/a", "skills/drafts/b") },
      ["a"],
    ],
    ["an exclusion alone", { "skilloci.yaml": 'skills: "!skills/b"', ...skillsIn("skills/a", "skills/b") }, ["a"]],
  ])("%s", async (_, files, names) => {
    expect(await read(files)).toMatchObject({ names, problems: [] });
  });

  test("the repository is the skill", async () => {
    const text = "---\nname: tidy\ndescription: Tidies.\nmetadata:\n  version: 1.10\n---\n";
    const source = await read({ "SKILL.md": text, "agents/grader.md": "Grade.", ".claude/skills/x/SKILL.md": "" });
    expect(source).toMatchObject({ skills: [{ name: "tidy", path: "." }], agents: [] });
    expect(source.paths).toEqual(["SKILL.md", "agents/grader.md"]);
    expect(source.bundle).toMatchObject({ name: "tidy", version: "1.10" });
  });

  test("a skill may have a name that JavaScript objects reserve", async () => {
    const source = await read({
      "skilloci.yaml": "requires: {prototype: {tools: [jq]}}",
      ...skillsIn("skills/prototype"),
    });
    expect([source.names, Object.keys(source.requires), source.notes]).toEqual([["prototype"], ["prototype"], []]);
  });

  test("a skill that is not listed is reported", async () => {
    const source = await read({
      [CLAUDE]: { skills: ["./skills/a", "./skills/typo"] },
      ...skillsIn("skills/a", "skills/drafts/b"),
    });
    expect(source).toMatchObject({
      notes: ["left-out skills/drafts/b/SKILL.md"],
      problems: [`missing-file ${CLAUDE}`],
    });
  });

  test("copies and links are packed once, even with the whole tree", async () => {
    const files = { ...skillsIn("skills/ops/a", "codex/skills/a"), "skilloci.yaml": "hooks: [{on: stop, run: date}]" };
    const source = await read(
      sourceFolder(files, { mirror: "skills/ops", ".claude/skills/gone": "../../skills/gone" }),
    );
    expect(source).toMatchObject({ paths: ["skilloci.yaml", "skills/ops/a/SKILL.md"], problems: [] });
    expect(source.notes).toEqual(["mirror codex/skills/a", "mirror mirror/a"]);
  });

  test("two different skills with one name are an error that names both", async () => {
    const { report } = await read({
      ...skillsIn("skills/web/ui"),
      "skills/app/ui/SKILL.md": skillText("ui", "Other."),
    });
    expect(report.findings).toMatchObject([
      { severity: "error", file: "skills/web/ui/SKILL.md", message: expect.stringContaining("skills/app/ui/SKILL.md") },
    ]);
  });

  test("per-harness variants give one skill and a warning", async () => {
    const source = await read({
      ...skillsIn(".claude/skills/a"),
      ".cursor/skills/a/SKILL.md": skillText("a", "Other."),
    });
    expect(source).toMatchObject({ names: ["a"], problems: ["differing-copy .cursor/skills/a/SKILL.md"] });
  });

  test.each(["Read Bash(git add:*)", "Read, Bash(git add:*)", '[Read, "Bash(git add:*)"]'])(
    "allowed-tools: %s",
    async (tools) => {
      const { skills } = await read({ "SKILL.md": `---\nname: a\ndescription: A.\nallowed-tools: ${tools}\n---\n` });
      expect(skills[0].allowedTools).toEqual(["Read", "Bash(git add:*)"]);
    },
  );
});

describe("repairs", () => {
  const clean = '---\nname: a\ndescription: "Use for: reports"\n---\nCafé\n';
  test.each([
    ["a byte-order mark", "SKILL.md", `\uFEFF${clean}`],
    ["an unquoted colon", "SKILL.md", clean.replaceAll('"', "")],
    ["a lower-case file name", "skill.md", clean],
    ["no name", "SKILL.md", clean.replace("name: a\n", "")],
    ["a name that cannot be a folder", "SKILL.md", clean.replace("name: a", "name: (A)")],
  ])("%s gives the clean file's inventory", async (_, file, text) => {
    const [expected, source] = [await read({ "skills/a/SKILL.md": clean }), await read({ [`skills/a/${file}`]: text })];
    expect(source.bundle.files).toEqual(expected.bundle.files);
    expect(Buffer.concat([...source.bundle.stream("skills/a/SKILL.md")]).toString()).toBe(clean);
    expect(source).toMatchObject({ notes: [`repaired skills/a/${file}`], problems: [] });
  });

  test("CRLF needs none, so the bytes stay", async () => {
    const text = clean.replaceAll("\n", "\r\n");
    const { bundle, notes } = await read({ "skills/a/SKILL.md": text });
    expect([bundle.read("skills/a/SKILL.md").toString(), notes]).toEqual([text, []]);
  });
});

describe("commands and subagents", () => {
  test("are named by path and by frontmatter", async () => {
    const source = await read({
      "commands/plain.md": "No frontmatter: $ARGUMENTS",
      "commands/git/Sync Up.md": "---\ndescription: Use for: syncing\n---\n",
      "commands/README.md": "About.",
      "commands/only.toml": 'prompt = "x"',
      "agents/one.agent.md": "---\nname: The One\ndescription: First.\n---\n",
      "agents/two.md": "---\nname: second\ndescription: Second.\n---\n",
    });
    expect(source.commands.map(({ name }) => name)).toEqual(["git/sync-up", "only", "plain"]);
    expect(source.agents.map(({ name }) => name)).toEqual(["one", "second"]);
    expect(source.problems).toEqual([]);
  });

  test("what their text lets a harness run is recorded, as for skills", async () => {
    const text =
      "---\ndescription: A.\nallowed-tools: Read\nhooks: {Stop: x}\n---\nAt !`git status`. Not `!` or `x`.\n```!\ndate\n```\n";
    const source = await read({ "commands/a.md": text, "agents/a.md": text, "skills/a/SKILL.md": text });
    const grants = [{ allowedTools: ["Read"], runs: ["git status", "date", '{"hooks":{"Stop":"x"}}'] }];
    expect(source).toMatchObject({ commands: grants, agents: grants, skills: grants });
  });

  test("can be listed", async () => {
    const source = await read({ "skilloci.yaml": "commands: prompts/*.md", "prompts/a.md": "A", "commands/b.md": "B" });
    expect(source).toMatchObject({
      commands: [{ name: "a", path: "prompts/a.md" }],
      notes: ["left-out commands/b.md"],
    });
  });
});

describe("marketplaces", () => {
  const shared = {
    [MARKETPLACE]: {
      name: "market",
      plugins: ["a", "b"].map((skill) => ({ name: `with-${skill}`, source: "./", skills: [`./skills/${skill}`] })),
    },
    ...skillsIn("skills/a", "skills/b", "template"),
  };
  const apart = {
    [MARKETPLACE]: {
      metadata: { pluginRoot: "./plugins" },
      plugins: [
        { name: "one", source: "one", version: "2.0.0" },
        { name: "far", source: { source: "github", repo: "org/far" } },
      ],
    },
    "shared/notes.md": "Shared.",
    ...skillsIn("plugins/one/skills/a", "plugins/two/skills/b"),
  };

  test("plugins that share one tree pack whole, or one at a time", async () => {
    expect(await read(shared)).toMatchObject({ names: ["a", "b"], bundle: { name: "market" } });
    expect(await read(shared, { plugin: "with-b" })).toMatchObject({ names: ["b"], bundle: { name: "with-b" } });
  });

  test("a plugin's folder is the root, and its links may reach the rest of the marketplace", async () => {
    const folder = sourceFolder(apart, { "plugins/one/skills/a/notes.md": "../../../../shared/notes.md" });
    expect(await read(folder, { plugin: "one" })).toMatchObject({
      root: `${folder}/plugins/one`,
      paths: ["skills/a/SKILL.md", "skills/a/notes.md"],
      bundle: { name: "one", version: "2.0.0" },
    });
  });

  test("a choice that is missing or wrong says what there is", async () => {
    const choices = { details: ["one"], hint: "Choose one, as in --plugin one" };
    await expect(read(apart)).rejects.toMatchObject(choices);
    await expect(read(apart, { plugin: "typo" })).rejects.toMatchObject(choices);
    await expect(read(apart, { plugin: "far" })).rejects.toThrow("lives in another repository");
  });
});

describe("manifests", () => {
  const plugin = {
    [CLAUDE]: '\uFEFF{"name": "Team Kit", /* ours */ "version": 1.10, "author": "Ops",}',
    ...skillsIn("skills/a"),
  };

  test("the tag, then skilloci.yaml, then the plugin's, then the repository", async () => {
    const meta = async (files, options) => (await read(files, { fallbackName: "repo", ...options })).bundle;
    expect(await meta(plugin)).toMatchObject({ name: "team-kit", version: "1.10", author: { name: "Ops" } });
    expect(await meta({ ...plugin, "skilloci.yaml": "version: 2.20\nhooks:\n" })).toMatchObject({ version: "2.20" });
    expect(await meta(plugin, { version: "3.0.0" })).toMatchObject({ version: "3.0.0" });
    expect(await meta(skillsIn("skills/a"))).toMatchObject({ name: "repo" });
  });

  test("what a bundle has no place for is reported", async () => {
    const source = await read({
      [CLAUDE]: { dependencies: ["base"], channels: [] },
      ".codex-plugin/plugin.json": {},
      ...skillsIn("skills/a"),
    });
    expect(source).toMatchObject({
      problems: [`not-carried ${CLAUDE}`],
      notes: ["unread-manifest .codex-plugin/plugin.json"],
    });
  });

  test("generated files neither declare nor ship", async () => {
    const files = { "skilloci.yaml": "hooks: [{on: stop, run: date}]", ...skillsIn("skills/a") };
    const outputs = { [CLAUDE]: { name: "other" }, ".mcp.json": { x: { command: "x" } } };
    const after = await read(
      {
        ...files,
        ...outputs,
        "out/skilloci.generated.json": { files: ["a.md"] },
        "out/a.md": "",
        "skilloci.generated.json": { files: Object.keys(outputs) },
      },
      { fallbackName: "n" },
    );
    expect(JSON.stringify(after.bundle)).toBe(JSON.stringify((await read(files, { fallbackName: "n" })).bundle));
  });

  test.each([
    ["skils: [a]", "skils: unknown field"],
    ["router: b", "router: no skill is named b"],
    ["requires: {a: {mcpServers: [toString]}}", "requires.a: no server is named toString"],
    ["tools: {jq: newest}", 'tools: each program takes a semver range, such as ">=1.6" or "*"'],
    ["adapters: {x: {files: nowhere}}", "adapters.x.files: nowhere is not a folder with files below the source"],
  ])("refuses %s", async (yaml, detail) => {
    await expect(read({ "skilloci.yaml": yaml, ...skillsIn("skills/a") })).rejects.toMatchObject({ details: [detail] });
  });

  test("a folder with nothing to pack says so", async () => {
    await expect(read({ "README.md": "Hello" })).rejects.toThrow("holds no skill");
  });
});
