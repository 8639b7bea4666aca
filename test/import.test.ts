import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher } from "./support/cli.ts";
import { lockedBy, newForge, textIn } from "./support/git.ts";
import { newLayout, publish } from "./support/kit.ts";
import { asNpmSkills, TOKEN } from "./support/other-installers.ts";
import { skillText, snapshot, writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const IMPORT = ["import", "--harness", "claude,codex"];
const [one, two] = [skillText("one", "First."), skillText("two", "Second.")];

function withSkills() {
  const forge = newForge();
  const files = {
    "skills/one/SKILL.md": one,
    "skills/two/SKILL.md": two,
    "skills/unused/SKILL.md": skillText("unused"),
  };
  const [repository, user] = [forge.repository("acme/tips", files), forge.newUser()];
  asNpmSkills(user.project, "acme/tips", { one, two });
  return { repository, user };
}

describe("import", () => {
  it("locks the installed commit, keeps an edit as a patch, and changes nothing without a yes", async () => {
    const { repository, user } = withSkills();
    repository.commit({ "skills/one/SKILL.md": skillText("one", "Newer."), "skills/two/new.md": "Newer" });
    writeTree(user.project, { ".agents/skills/two/SKILL.md": `${two}Mine.\n` });
    const before = snapshot(user.project);
    expect((await user.ok([...IMPORT, "--dry-run"])).imported).toHaveLength(2);
    const refused = await user.run(IMPORT);
    expect([refused.code, refused.stdout]).toEqual([5, expect.stringContaining("skill:two becomes a patch")]);
    expect(snapshot(user.project)).toEqual(before);

    const { backups } = await user.ok([...IMPORT, "--yes"]);
    expect(lockedBy(user)).toEqual({
      tips: expect.objectContaining({
        commit: repository.first,
        wanted: "HEAD",
        patches: { "skill:two": expect.any(String) },
      }),
    });
    expect(textIn(user, ".claude/skills/one/SKILL.md")).toBe(one);
    expect(textIn(user, ".claude/skills/two/SKILL.md")).toContain("Mine.");
    expect(existsSync(join(user.project, ".claude/skills/unused"))).toBe(false);
    expect(JSON.parse(textIn(user, "skills-lock.json")).skills).toEqual({});
    const saved = backups.find(({ path }) => path.endsWith("skills-lock.json"));
    expect([backups.length, readFileSync(saved.backup, "utf8")]).toEqual([5, before["skills-lock.json"]]);
    await user.ok(["verify"]);
    expect((await user.ok(IMPORT)).imported).toEqual([]);
  });

  it("takes the newest content where the installed is gone, and leaves a skill whose edit holds a secret", async () => {
    const { repository, user } = withSkills();
    repository.commit({ "skills/one/SKILL.md": skillText("one", "Rewritten.") }, { amend: true });
    writeTree(user.project, { ".agents/skills/two/SKILL.md": `${two}Use ${TOKEN}.\n` });
    const result = await user.json([...IMPORT, "--yes"]);
    expect(result).toMatchObject({ exit: 5, imported: [{ name: "one", content: "newest" }], left: [{ name: "two" }] });
    expect(textIn(user, ".claude/skills/one/SKILL.md")).toContain("Rewritten.");
    const holders = Object.entries(snapshot(user.project)).filter(([, text]) => String(text).includes(TOKEN));
    // Some versions of Node list the file again through the link to its folder.
    const real = (path) => realpathSync(join(user.project, path));
    expect([[...new Set(holders.map(([path]) => real(path)))], JSON.stringify(result).includes(TOKEN)]).toEqual([
      [real(".agents/skills/two/SKILL.md")],
      false,
    ]);
    expect(Object.keys(JSON.parse(textIn(user, "skills-lock.json")).skills)).toEqual(["two"]);
  });

  it("takes the skills of apm.yml at their locked commit, and no other file that its lockfile names", async () => {
    const forge = newForge();
    const [repository, user] = [forge.repository("acme/pack", { ".apm/skills/one/SKILL.md": one }), forge.newUser()];
    repository.commit({ "README.md": "Later" });
    const deployed = "[.agents/skills/one/SKILL.md, src/skills/one]";
    writeTree(user.project, {
      "apm.yml": "name: app\ndependencies:\n  apm:\n    - acme/pack#main\n    - ./local\n",
      "apm.lock.yaml": `dependencies:\n  - repo_url: acme/pack\n    resolved_commit: ${repository.first}\n    deployed_files: ${deployed}\n`,
      ".agents/skills/one/SKILL.md": one,
      "src/skills/one": "Mine",
    });
    const { left, replaced } = await user.ok([...IMPORT, "--yes"]);
    expect([left.length, replaced]).toEqual([1, [{ path: join(user.project, ".agents/skills/one") }]]);
    expect(lockedBy(user).pack).toMatchObject({ commit: repository.first, wanted: "main" });
  });

  it("takes a Gemini CLI extension, with its folder in the backups", async () => {
    const forge = newForge();
    const manifest = { name: "ext", version: "1.0.0" };
    const files = { "gemini-extension.json": manifest, "skills/one/SKILL.md": one, "GEMINI.md": "Theirs.\n" };
    const [repository, user] = [forge.repository("acme/ext", files), forge.newUser()];
    const folder = join(user.home, ".gemini/extensions/ext");
    execFileSync("git", ["clone", "--quiet", repository.folder, folder]);
    writeTree(folder, {
      ".gemini-extension-install.json": '{ "source": "https://github.com/acme/ext", "type": "git" }',
      "GEMINI.md": "Mine.\n",
    });
    repository.commit({ "README.md": "Later" });
    const { stdout, stderr } = await user.run(["import", "--global", "--harness", "gemini", "--yes", "--json"]);
    expect(stderr.match(/your edit of \S+ is not taken over/g)).toEqual(["your edit of GEMINI.md is not taken over"]);
    const { sources, backups } = JSON.parse(stdout);
    expect([sources[0].commit, backups[0].path, existsSync(folder)]).toEqual([repository.first, folder, false]);
    await user.ok(["verify", "--global"]);
  });
});

it("import --out writes a source that installs, with a setting for each secret", async () => {
  const user = newForge().newUser();
  const secrets = [
    TOKEN,
    "s3cr3t-arg-1",
    "s3cr3t-header-2",
    "s3cr3t-query-3",
    "s3cr3t-db-4",
    "s3cr3t-hook-5",
    "s3cr3t-local-6",
  ];
  const mcpServers = {
    a: {
      command: "node",
      args: ["x.js", "--api-key", secrets[1], `postgres://u:${secrets[4]}@db/x`],
      env: { GH: TOKEN, MODE: "fast", KEPT_TOKEN: "${KEPT_TOKEN}" },
    },
    b: {
      type: "http",
      url: `https://b.example/mcp?token=${secrets[3]}`,
      headers: { Authorization: `Bearer ${secrets[2]}` },
    },
  };
  const command = `"$CLAUDE_PROJECT_DIR"/.claude/hooks/tell.sh 'Authorization: Bearer ${secrets[5]}'`;
  writeTree(user.project, {
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".claude/settings.json": JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } }),
    ".claude/hooks/tell.sh": '#!/bin/sh\n. "$(dirname "$0")/lib/say.sh"\n',
    ".claude/hooks/lib/say.sh": "echo told >> told.log\n",
    ".claude/hooks/other.sh": "true\n",
    ".claude/hooks/told.log": "Yesterday\n",
    ".claude/skills/one/SKILL.md": one,
    ".claude/skills/one/.env": `KEY=${TOKEN}`,
  });
  const local = { c: { command: "node", args: ["c.js"], env: { API_KEY: secrets[6] } } };
  writeTree(user.home, { ".claude.json": JSON.stringify({ projects: { [user.project]: { mcpServers: local } } }) });
  const result = await user.ok(["import", "--out", "mine"]);
  expect(result.parts.toSorted()).toEqual(["hook:Stop", "server:a", "server:b", "server:c", "skill:one"]);
  expect(result.files.filter((path) => path.startsWith("scripts/"))).toEqual([
    "scripts/claude/hooks/lib/say.sh",
    "scripts/claude/hooks/tell.sh",
  ]);
  expect(result.leftOut).toContainEqual(expect.stringContaining("told.log, which tell.sh may need"));
  const written = JSON.stringify([snapshot(result.out), result]);
  expect([secrets.filter((secret) => written.includes(secret)), result.settings.length]).toEqual([[], 7]);
  expect(JSON.parse(textIn(user, "mine/.mcp.json")).mcpServers.a.env).toEqual({
    GH: "${settings.a_gh}",
    MODE: "fast",
    KEPT_TOKEN: "${KEPT_TOKEN}",
  });
  expect(JSON.parse(textIn(user, "mine/hooks/hooks.json")).hooks.Stop[0].hooks[0].command).toBe(
    `"\${PLUGIN_ROOT}/scripts/claude/hooks/tell.sh" 'Authorization: Bearer '"\${CLAUDE_PLUGIN_OPTION_HOOK_AUTHORIZATION}"''`,
  );
  const { bundles } = await newForge().newUser().ok(["link", result.out, "--harness", "claude"]);
  expect(bundles[0].contents).toMatchObject({
    skills: ["one"],
    mcpServers: ["a", "b", "c"],
    hooks: [expect.anything()],
  });
  expect((await user.json(["import", "--out", "mine"])).exit).toBe(5);
});

it("import leaves a skill with the user's own binary file to its installer", async () => {
  const { user } = withSkills();
  writeTree(user.project, { ".agents/skills/two/logo.png": "\0ours" });
  await user.json([...IMPORT, "--yes"]);
  expect(textIn(user, ".agents/skills/two/logo.png")).toBe("\0ours");
  expect(Object.keys(JSON.parse(textIn(user, "skills-lock.json")).skills)).toEqual(["two"]);
});

describe("remove", () => {
  it("--everywhere names the committed files that it changes", async () => {
    const user = await newTeammate();
    const files = { "skilloci.yaml": "name: kit\nmcpServers: { docs: { url: 'https://docs.example/mcp' } }\n" };
    const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", files, "--allow-unpinned");
    await user.ok([...pull, "--harness", "claude"]);
    expect((await user.ok(["remove", "--everywhere", "--dry-run"])).tracked).toEqual([]);
    await user.commit();
    expect((await user.run(["remove", "--everywhere"])).stdout).toContain("Changed .mcp.json, which git tracks");
    expect(await user.git("diff", "--name-only")).toBe(".mcp.json\n");
  });

  it("--everywhere leaves no code in the store, and then has nothing more to remove", async () => {
    const user = await newTeammate();
    const files = { "skilloci.yaml": "name: kit\nhooks: [{ on: stop, run: [sh, bye.sh] }]\n", "bye.sh": "echo bye\n" };
    const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", files);
    await user.ok([...pull, "--harness", "claude"]);
    const stored = () => Object.keys(snapshot(user.home)).filter((path) => path.endsWith("bye.sh"));
    expect(stored()).toHaveLength(1);
    expect((await user.ok(["remove", "--everywhere"])).projects).toMatchObject([{ removed: ["kit"] }]);
    expect(stored()).toEqual([]);
    expect((await user.ok(["remove", "--everywhere"])).projects).toEqual([]);
  });

  it("--all empties the project and its lockfile", async () => {
    const { user } = withSkills();
    await user.ok([...IMPORT, "--yes"]);
    expect((await user.json(["remove", "tips", "--all"])).exit).toBe(2);
    expect((await user.ok(["remove", "--all"])).removed).toEqual(["tips"]);
    expect(Object.keys(snapshot(user.project)).filter((path) => /skilloci|SKILL/.test(path))).toEqual([]);
  });

  it("--everywhere stops at an edit, and goes on with --force", async () => {
    const { user } = withSkills();
    await user.ok([...IMPORT, "--yes"]);
    writeTree(user.project, { ".claude/skills/one/SKILL.md": "Mine" });
    const stopped = await user.json(["remove", "--everywhere"], { cwd: user.home });
    expect(stopped).toMatchObject({ exit: 5, problems: [{ root: user.project }] });
    const { backups } = await user.ok(["remove", "--everywhere", "--force"], { cwd: user.home });
    expect(backups.map(({ backup }) => readFileSync(join(backup, "SKILL.md"), "utf8"))).toEqual(["Mine"]);
    expect(Object.keys(snapshot(user.project)).filter((path) => /skilloci|SKILL/.test(path))).toEqual([
      "skilloci.lock.json",
    ]);
  });
});
