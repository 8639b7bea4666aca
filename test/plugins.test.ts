// A plugin's paths and names after `pull`, through the built CLI. test/harnesses/plugins.test.ts has the real harnesses.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, lstatSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { agentText, KIT, promptText, published, ROOT, warned } from "./support/plugins.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";
import { git, sourceFolder } from "./support/source.ts";

const BOTH = ["--harness", "claude,codex"];
let kit: Promise<string[]>;
const pullKit = () => (kit ??= published(KIT));
const read = (...path) => readFileSync(join(...path), "utf8");

/** Runs the command that the skill `first` tells the model to run. */
function runTally(skill, cwd) {
  const [, command] = /Run `(.+?)`/.exec(read(skill, "first/SKILL.md"));
  return execFileSync("sh", ["-c", command], { cwd, encoding: "utf8" });
}

describe("the plugin root", () => {
  it("leads to the plugin's files, and verify catches an edit to each rewritten file, offline", async () => {
    const user = newUser();
    const pull = await published(KIT);
    await user.ok([...pull, ...BOTH]);
    expect(runTally(join(user.project, ".agents/skills"), scratch())).toBe("tally-42 now\n");
    expect(read(user.project, ".agents/skills/first/SKILL.md")).toContain("invoke `second`");
    expect(read(user.project, ".agents/skilloci/kit/skills/first/SKILL.md")).toBe(KIT["skills/first/SKILL.md"]);
    expect(read(user.project, ".agents/skilloci/kit/docs/guide.md")).toContain("`kit:second` is unknown, use `second`");

    rmSync(pull[1].slice("oci:".length, -":1.0.0".length), { recursive: true });
    rmSync(user.env.SKILLOCI_CACHE, { recursive: true, force: true });
    await user.ok(["verify"]);
    const edited = [
      ".agents/skilloci/kit/docs/guide.md",
      ".agents/skilloci/kit/lib/count.sh",
      ".agents/skills/first/SKILL.md",
      ".agents/skilloci/kit/commands/tally.md",
      ".agents/skilloci/kit/.claude-plugin/plugin.json",
      ".codex/agents/checker.toml",
    ];
    for (const path of edited) appendFileSync(join(user.project, path), "\n# more\n");
    const { code, stdout, stderr } = await user.run(["verify"]);
    expect(code).toBe(4);
    for (const path of edited) expect(stdout + stderr).toContain(path);
  });

  it("is the same on every machine when vendored, and holds from a subfolder of a clone", async () => {
    const user = newUser();
    git(user.project, "init");
    await user.ok([...(await pullKit()), ...BOTH, "--vendor"]);
    const clone = join(scratch(), "a clone");
    git(user.project, "add", ".");
    git(user.project, "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "Vendor");
    git(user.project, "clone", ".", clone);
    const { "skilloci.lock.json": _, ...files } = snapshot(clone);
    expect(JSON.stringify(Object.entries(files).filter(([path]) => !path.startsWith(".git/")))).not.toContain(
      user.project,
    );
    expect(runTally(join(clone, ".agents/skills"), join(clone, ".claude"))).toBe("tally-42 now\n");

    // The layout is named by a relative path, so the clone is verified where the project was.
    rmSync(user.project, { recursive: true });
    cpSync(clone, user.project, { recursive: true });
    await newUser().ok(["verify"], { cwd: user.project });
  });

  it("is the working tree of a link, and the folder of a native plugin", async () => {
    const [user, source, pluginDir] = [newUser(), sourceFolder(KIT), join(scratch(), "kit")];
    const { warnings } = await warned(user, ["link", source, ...BOTH]);
    writeTree(source, { "lib/count.sh": "COUNT=43\n" });
    expect(runTally(join(user.project, ".agents/skills"), user.project)).toBe("tally-43 now\n");
    expect(lstatSync(join(user.project, ".agents/skills/second")).isSymbolicLink()).toBe(true);
    expect(warnings).toContain("These skills are copies, so link again after an edit: first");

    await user.ok([...(await pullKit()), "--harness", "gemini", "--plugin-dir", pluginDir]);
    expect(runTally(join(pluginDir, "skills"), user.project)).toBe("tally-42 now\n");
    expect(read(pluginDir, "commands/tally.toml")).toContain(`${pluginDir}/scripts/tally.sh`);
  });

  it("holds where one harness's skills folder links to another's, and goes with remove", async () => {
    const user = newUser();
    writeTree(user.project, { ".agents/skills/mine/SKILL.md": skillText("mine") });
    mkdirSync(join(user.project, ".claude"));
    symlinkSync("../.agents/skills", join(user.project, ".claude/skills"));
    const before = snapshot(user.project);
    const source = { ...KIT, "skills/second/SKILL.md": skillText("second", "See ${CLAUDE_SKILL_DIR}/SKILL.md") };
    await user.ok([...(await published(source)), ...BOTH]);
    expect(runTally(join(user.project, ".claude/skills"), user.project)).toBe("tally-42 now\n");
    await user.ok(["remove", "kit"]);
    expect(snapshot(user.project)).toEqual(before);
  });

  it("leaves alone a setting that is one word for everything", async () => {
    const user = newUser();
    const config = { ".config/opencode/opencode.json": '{ "permission": "ask", "lsp": false }' };
    writeTree(user.home, config);
    const source = { ...KIT, ".lsp.json": { c: { command: "clangd", extensionToLanguage: { ".c": "c" } } } };
    const { warnings } = await warned(user, [...(await published(source)), "--harness", "opencode", "--global"]);
    expect(read(user.home, ".config/opencode/opencode.json")).toBe(Object.values(config)[0]);
    expect(warnings).toContain("language server c was skipped");
  });
});

describe("two bundles with one name for a part", () => {
  const plugin = (name) => ({
    "skilloci.yaml": `name: ${name}`,
    "agents/code-checker.md": agentText("code-checker", {}, `From ${name}.`),
    "commands/review.md": promptText(
      { description: "Reviews" },
      `Ask ${name}:code-checker. Tell code-checker of /review.`,
    ),
  });

  it("both install, in either order alike, and the name comes back when one goes", async () => {
    const [alpha, beta] = await Promise.all(["alpha", "beta"].map((name) => published(plugin(name))));
    const user = newUser();
    await user.ok([...beta, ...BOTH]);
    const { warnings } = await warned(user, alpha);
    expect(warnings).toContain("subagent code-checker of beta is installed as beta-code-checker");
    expect(read(user.project, ".claude/agents/code-checker.md")).toContain("From alpha.");
    expect(read(user.project, ".codex/agents/beta-code-checker.toml")).toContain('name = "beta-code-checker"');
    expect(read(user.project, ".codex/skills/beta-review/SKILL.md")).toContain("name: beta-review");
    expect(read(user.project, ".claude/commands/beta-review.md")).toContain(
      "Ask beta-code-checker. Tell beta-code-checker of /beta-review.",
    );
    await user.ok(["verify"]);

    await user.ok(["remove", "alpha"]);
    expect(read(user.project, ".claude/agents/code-checker.md")).toContain("From beta.");
    await user.ok(["verify"]);
    await user.ok(["link", sourceFolder(plugin("aaa"))]);
    expect(read(user.project, ".claude/agents/aaa-code-checker.md")).toContain("From aaa.");
  });
});

it("resolves each source's own root and names in a composed bundle", async () => {
  const inner = Object.fromEntries(Object.entries(KIT).map(([path, content]) => [`kit/${path}`, content]));
  const source = sourceFolder({ ...inner, "skilloci.yaml": "name: team\nsources: [{ from: ./kit }]\n" });
  const [user, pluginDir] = [newUser(), join(scratch(), "team")];
  const pull = await published(source);
  await user.ok([...pull, ...BOTH]);
  expect(runTally(join(user.project, ".agents/skills"), user.project)).toBe("tally-42 now\n");
  expect(read(user.project, ".claude/skills/first/SKILL.md")).toContain("invoke `second`");

  await user.ok([...pull, "--harness", "claude", "--plugin-dir", pluginDir]);
  const skill = read(pluginDir, "sources/kit/skills/first/SKILL.md");
  expect(skill).toContain(`${ROOT}/sources/kit`);
  expect(skill).toContain("invoke `team:second`");
});

it("gives a native plugin no subagent that it cannot hold to its tools", async () => {
  const pull = await published({ "agents/Reader.md": agentText("Reader", { tools: "Read, Grep" }) });
  const [user, gemini, opencode] = [newUser(), join(scratch(), "a"), join(scratch(), "b")];
  await user.ok([...pull, "--harness", "gemini", "--plugin-dir", gemini]);
  expect(read(gemini, "agents/reader.md")).toContain("tools:\n  - read_file\n  - grep_search\n---");
  expect(Object.keys(snapshot(join(gemini, "agents")))).toEqual(["reader.md"]);
  const { warnings } = await warned(user, [...pull, "--harness", "opencode", "--plugin-dir", opencode]);
  expect(warnings).toContain("subagent Reader was skipped");
  expect(JSON.stringify(snapshot(join(opencode, ".native")))).not.toContain("Work as Reader");
  await user.ok([...pull, "--harness", "grok", "--plugin-dir", opencode, "--force"]);
  expect(JSON.stringify(snapshot(opencode))).not.toContain("Work as Reader");
});

it("lint and pull name what a harness will not get", async () => {
  const source = sourceFolder({
    ...KIT,
    "agents/reader.md": agentText("reader", { tools: "Read" }),
    "workflows/sweep.js": 'export const meta = { name: "sweep" };\n',
    "hooks/hooks.json": { modules: ["./mod.js"] },
  });
  const user = newUser();
  const { stdout } = await user.run(["lint", source, "--all"]);
  expect(stdout).toMatch(/On codex.*:\n {2}no workflows \(sweep\)\n( {2}.*\n)* {2}subagent reader was skipped/);
  const { bundles, warnings } = await warned(user, [...(await published(source)), "--harness", "codex"]);
  expect(bundles[0].harnesses[0].components).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ component: "agents", tier: "declared", note: "without reader" }),
      expect.objectContaining({ component: "workflows", tier: "unsupported" }),
    ]),
  );
  expect(warnings).toContain("not in the bundle: hooks/hooks.json: `modules`");
});
