import { expect, it } from "vitest";
import { read, skillsIn, sourceFolder } from "../../test/support/source.ts";
import { parseFrontmatter } from "../bundle/frontmatter.ts";
import { withoutFaults } from "./faulty.ts";

const PLUGIN = { ".claude-plugin/plugin.json": { name: "kit" } };

it.each([
  ["SKILL.md", '# Tidy: "all" $& more\n\nSteps.\n', 'Tidy: "all" $& more'],
  ["skill.md", "\r\nTidies up\r\n", "Tidies up"],
  ["SKILL.md", "---\nname: tidy\ndescription:\nlicense: MIT\n---\n## Tidies up\n", "Tidies up"],
  ["SKILL.md", "", "tidy"],
])("a fetched %s with no description is described by its first line: %j", async (file, text, description) => {
  const source = await read({ ...PLUGIN, [`skills/tidy/${file}`]: text });
  expect(source.problems).toContain(`no-description skills/tidy/${file}:1`);
  const { bundle } = withoutFaults(source);
  expect(bundle.components.skills.map(({ name }) => name)).toEqual(["tidy"]);
  expect(bundle.components.omitted).toBeUndefined();
  const { data, body } = parseFrontmatter(bundle.read("skills/tidy/SKILL.md"), file);
  expect(data).toMatchObject({ name: "tidy", description });
  expect(body).toBe(parseFrontmatter(Buffer.from(text), file).body);
});

it("a skill at the top whose name has no Latin letters is called after its repository", async () => {
  const { names } = await read({ "SKILL.md": "---\nname: 整理\ndescription: 整理\n---\n" }, { fallbackName: "tidy" });
  expect(names).toEqual(["tidy"]);
});

it("a TOML command gives way to the Markdown command of its name, in whichever folder", async () => {
  const { commands, problems } = await read({
    ".claude-plugin/plugin.json": { name: "kit", commands: ["./commands", "./host/commands"] },
    "commands/build.toml": 'prompt = "Build it."',
    "host/commands/build.md": "Build it.",
  });
  expect([commands.map(({ path }) => path), problems]).toEqual([["host/commands/build.md"], []]);
});

it("a hook still finds a skill in the folder that skills/ links to", async () => {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "sh ${CLAUDE_PLUGIN_ROOT}/start.sh" }] }] };
  const files = { ...PLUGIN, ...skillsIn("real/tidy"), "hooks/hooks.json": { hooks }, "start.sh": "true" };
  const { names, paths } = await read(sourceFolder(files, { skills: "real" }));
  expect(names).toEqual(["tidy"]);
  expect(paths).toEqual(expect.arrayContaining(["skills/tidy/SKILL.md", "real/tidy/SKILL.md"]));
});
