import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { COMMANDS } from "../cmd/catalog.ts";
import { FLAGS } from "../cmd/flags.ts";
import { spelling, usage } from "../cmd/help.ts";
import { dist, newUser } from "./support/cli.ts";
import { errorCodes, sourceFiles } from "./support/code.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch, skillText } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";
import { answerInTerminal } from "./support/terminal.ts";

const root = resolve(import.meta.dirname, "..");
const read = (path) => readFileSync(resolve(root, path), "utf8");
const pages = readdirSync(join(root, "docs"), { recursive: true })
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name.replaceAll("\\", "/")}`);
const FENCED = /^```(\w*)\n(.*?)^```$/gms;
const BLOCK_END = "--- end of block ---";

/** Each `sh` block, with the lines that a `console` block after it says it prints. */
function stepsOf(page) {
  const steps = [];
  for (const [, kind, text] of read(page).matchAll(FENCED)) {
    if (kind === "sh") steps.push({ script: text, prints: [] });
    if (kind === "console") steps.at(-1).prints = text.trimEnd().split("\n");
  }
  return steps;
}

function expectInOrder(lines, output) {
  const rest = output.split(/\r?\n/);
  for (const line of lines) {
    expect(rest, output).toContain(line);
    rest.splice(0, rest.indexOf(line) + 1);
  }
}

it("the demo prints what the README shows", async () => {
  const env = { SKILLOCI_DIST: dist, SystemRoot: process.env.SystemRoot };
  const { code, stdout, stderr } = await execute(process.execPath, ["scripts/demo.mjs"], { cwd: root, env });
  expect(code, stdout + stderr).toBe(0);
  const { prints } = stepsOf("README.md").find(({ script }) => script === "npm ci && npm run demo\n");
  expect(prints).not.toHaveLength(0);
  expectInOrder(prints, stdout);
});

describe.skipIf(missing("bash", "git"))("the commands of", () => {
  it.each([
    "README.md",
    "docs/guides/publishing.md",
    "docs/getting-started/first-project.md",
    "docs/guides/team-repository.md",
    "docs/guides/patches.md",
    "docs/guides/rollout.md",
  ])("%s run as written", async (page) => {
    // test/packages/release.test.ts covers the blocks that install.
    const steps = stepsOf(page).filter(({ script }) => !script.startsWith("npm ci"));
    expect(steps).not.toHaveLength(0);
    const script = ["exec 2>&1\n", ...steps.map(({ script }) => `${script}echo '${BLOCK_END}'\n`)].join("");
    const { code, stdout } = await execute("bash", ["-euc", script], { cwd: scratch(), env: newUser().env });
    expect(code, stdout).toBe(0);
    const outputs = stdout.split(BLOCK_END);
    for (const [index, { prints }] of steps.entries()) expectInOrder(prints, outputs[index]);
  });
});

it.skipIf(missing("git", "script"))("the README's first example installs a plugin after one question", async () => {
  const [, args] = /^```text\nskilloci (.*)$/m.exec(read("README.md"));
  // A repository of our own stands in for the public one.
  const upstream = await newTeammate({ "skills/tidy/SKILL.md": skillText("tidy") });
  const user = await newTeammate();
  await user.git(
    "config",
    "--global",
    `url.file://${upstream.project}.insteadOf`,
    `https://github.com/${args.split(" ")[1]}`,
  );
  mkdirSync(join(user.home, ".claude"));
  const { code, screen } = await answerInTerminal(user, args.split(" "), "Yes", "y");
  expect([code, existsSync(user.at(".claude/skills/tidy/SKILL.md"))], screen).toEqual([0, true]);
});

describe("links", () => {
  const prose = (path) => read(path).replace(FENCED, "");
  const anchorOf = (title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");

  it.each(["README.md", "CHANGELOG.md", ...pages])("in %s lead to a file and a heading", (page) => {
    const broken = (prose(page).match(/(?<=\]\()(?!https?:)[^)\s]+/g) ?? []).filter((link) => {
      const [path, anchor] = link.split("#");
      const file = path ? resolve(root, dirname(page), path) : resolve(root, page);
      if (!existsSync(file)) return true;
      return (
        anchor &&
        !prose(file)
          .match(/(?<=^#+ ).*/gm)
          .map(anchorOf)
          .includes(anchor)
      );
    });
    expect(broken).toEqual([]);
  });

  it("in the README reach every page", () => {
    expect(pages.filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
  });
});

describe("docs/reference/commands.md", () => {
  const page = read("docs/reference/commands.md");
  const code = (text) => `\`${text.replaceAll("|", "\\|")}\``;
  function table(head, rows) {
    const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
    return [head, widths.map((width) => "-".repeat(width)), ...rows]
      .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
      .join("\n");
  }

  it("lists the catalog (`vitest --update` rewrites that part)", async () => {
    const groups = [...new Set(Array.from(COMMANDS.values(), ({ group }) => group))].map((group) => {
      const rows = [...COMMANDS]
        .filter(([, spec]) => spec.group === group)
        .map(([name, spec]) => {
          const flags = spec.flags.map((flag) => code(`--${flag}`));
          return [code(usage(name, spec).replace("skilloci ", "")), spec.summary, flags.join(" ")];
        });
      return `## ${group}\n\n${table(["Command", "Does", "Options"], rows)}`;
    });
    const options = Object.entries(FLAGS).map(([name, { help }]) => [code(spelling(name)), help]);
    const text = [...groups, `## Options\n\n${table(["Option", "Meaning"], options.sort())}`].join("\n\n");
    const fresh = page.replace(/(?<=<!-- generated .* -->\n)[\s\S]*(?=<!-- end -->)/, () => `\n${text}\n\n`);
    expect(fresh).toContain(text);
    await expect(fresh).toMatchFileSnapshot("../docs/reference/commands.md");
  });

  it("gives every error code its exit code", () => {
    const listed = Array.from(page.matchAll(/^\| (\d) +\| `([\w-]+)`/gm), ([, exit, name]) => [name, Number(exit)]);
    expect(Object.fromEntries(listed)).toEqual(errorCodes());
  });

  it("names every variable of ours", () => {
    const ours = sourceFiles().flatMap(({ text }) => text.match(/(?<=env\.)SKILLOCI_\w+/g) ?? []);
    expect(ours).toContain("SKILLOCI_HOME");
    expect(ours.filter((name) => !page.includes(code(name)))).toEqual([]);
  });
});
