import { expect, it } from "vitest";
import { bundleWith, rendered } from "../../../test/support/adapters.ts";
import { ROOT } from "../../../test/support/plugins.ts";
import { skillText } from "../../../test/support/scratch.ts";

const PROJECT = "/projects/my app";
const TREE = `${PROJECT}/.agents/skilloci/kit`;
const skills = ["guide", "other"].map((name) => ({ name, path: `skills/${name}` }));

function bundleOf(body, more = {}, components = {}) {
  const files = {
    "lib/a.sh": "",
    "bin/tally": "",
    "skills/guide/go.sh": "",
    "skills/other/SKILL.md": skillText("other"),
  };
  const mcpServers = { db: { type: "http", url: "https://a.test/", headers: {} } };
  return bundleWith(
    { skills, mcpServers, ...components },
    { ...files, "skills/guide/SKILL.md": skillText("guide", body), ...more },
  );
}
const onCodex = (bundle) => rendered(bundle, ["codex"], { project: PROJECT });

it.each([
  [`Read ${ROOT}/lib/a.sh or \`${ROOT}/lib/a.sh\``, `Read ${TREE}/lib/a.sh or \`${TREE}/lib/a.sh\``],
  [`\`sh ${ROOT}/lib/a.sh\``, `\`sh "${TREE}/lib/a.sh"\``],
  [`\`\`\`sh\nx "${ROOT}/lib" '${ROOT}' ${ROOT}\n\`\`\``, `\`\`\`sh\nx "${TREE}/lib" '${TREE}' "${TREE}"\n\`\`\``],
  [`\`\`\`js\nopen("${ROOT}/lib")\n\`\`\``, `\`\`\`js\nopen("${TREE}/lib")\n\`\`\``],
  ["Read ${CLAUDE_PLUGIN_ROOT:-${A:-$(f() { :; })}}/lib/a.sh", `Read ${TREE}/lib/a.sh`],
  ["[a](../../lib/a.sh)", `[a](${TREE}/lib/a.sh)`],
  ["Run `tally --all`, the tally", `Run \`"${TREE}/bin/tally" --all\`, the tally`],
  ["${CLAUDE_SKILL_DIR}/go.sh", `${PROJECT}/.agents/skills/guide/go.sh`],
  ["~/.claude/skills/guide/go.sh", `${PROJECT}/.agents/skills/guide/go.sh`],
  ["Use kit:other, then /kit:other.", "Use other, then /other."],
  ["mcp__plugin_kit_db__query", "mcp__db__query"],
])("rewrites %j", (body, expected) => {
  expect(onCodex(bundleOf(body)).skills.guide["SKILL.md"]).toBe(skillText("guide", expected));
});

it.each([
  "../other/SKILL.md and ../../missing.md",
  ".agents/skills/guide/go.sh",
  "kit:latest, my-kit:other and ghcr.io/kit:other",
  "PLUGIN_ROOT=x; echo ${PLUGIN_ROOT}/elsewhere",
])("leaves %j, and then installs no tree", (body) => {
  const { skills, folders } = onCodex(bundleOf(body));
  expect(skills.guide["SKILL.md"]).toBe(skillText("guide", body));
  expect(folders).toEqual([".agents/skills/guide", ".agents/skills/other"]);
});

it("runs a script from the tree when it reaches out of its skill", () => {
  const bundle = bundleOf("Run `./go.sh now`", { "skills/guide/go.sh": '. "$(dirname "$0")/../../lib/a.sh"' });
  expect(onCodex(bundle).skills.guide["SKILL.md"]).toContain(`\`"${TREE}/skills/guide/go.sh" now\``);
});

it("gives each harness the author's copy for it", () => {
  const variant = { ".agents/skills/guide/SKILL.md": skillText("guide", "For others.") };
  const bundle = bundleOf("For Claude.", variant, { skills: [{ ...skills[0], variants: [".agents/skills/guide"] }] });
  expect(onCodex(bundle).skills.guide["SKILL.md"]).toContain("For others.");
  expect(rendered(bundle, ["claude"]).skills.guide["SKILL.md"]).toContain("For Claude.");
});
