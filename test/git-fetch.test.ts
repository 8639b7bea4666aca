import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { command, newUser } from "./support/cli.ts";
import { colleagueOf, lockedBy, newForge, serveGit, textIn } from "./support/git.ts";
import { skillFiles } from "./support/kit.ts";
import { runReleased } from "./support/released.ts";
import { scratch, skillText } from "./support/scratch.ts";

const forge = newForge();
const CODEX = ["--harness", "codex"];
const ACCEPT = [...CODEX, "--allow-unsigned"];
const installed = (user, path) => textIn(user, `.agents/skills/${path}`);
const market = (...names) => ({
  ".claude-plugin/marketplace.json": {
    name: "m",
    plugins: names.map((name) => ({ name, source: `./plugins/${name}` })),
  },
});

describe("one folder of a repository", () => {
  it.each([
    ["folder", ["acme/large-folder/plugins/kit"]],
    ["plugin", ["acme/large-plugin", "--plugin", "kit"]],
  ])("is all that is fetched and locked for a %s", async (kind, reference) => {
    const upstream = forge.repository(`acme/large-${kind}`, {
      ...market("kit", "other"),
      "plugins/kit/skills/a/SKILL.md": skillText("a"),
      "plugins/other/bulk.txt": randomBytes(1_000_000).toString("hex"),
      "shared/notes.md": "One.",
    });
    upstream.git("config", "uploadpack.allowFilter", "true");
    symlinkSync("../../../../shared/notes.md", join(upstream.folder, "plugins/kit/skills/a/notes.md"));
    upstream.git("add", "plugins");
    upstream.commit({});
    const user = forge.newUser();
    await user.ok(["pull", ...reference, ...ACCEPT]);
    expect(installed(user, "a/notes.md")).toBe("One.");
    expect((await user.ok(["cache"])).cache.bytes).toBeLessThan(100_000);

    const locked = lockedBy(user);
    upstream.commit({ ...market("kit", "other", "third"), "README.md": "Elsewhere." });
    expect((await user.ok(["outdated"])).bundles).toEqual([]);
    await user.ok(["update"]);
    await user.ok(["pull", ...reference, ...ACCEPT]);
    expect(lockedBy(user)).toEqual(locked);
    await colleagueOf(user, forge.newUser()).ok(["pull", ...CODEX]);

    const rewritten = upstream.git("commit-tree", "-m", "Squashed", "HEAD^{tree}");
    upstream.git("reset", "--hard", rewritten);
    await user.ok(["update"]);
    expect(lockedBy(user).kit).toMatchObject({ commit: rewritten, digest: locked.kit.digest });
    upstream.commit({ "shared/notes.md": "Two." });
    await user.ok(["update"]);
    expect(installed(user, "a/notes.md")).toBe("Two.");
  });

  it("keeps a lockfile whose digest covers the whole commit, and a revocation of that digest", async () => {
    const upstream = forge.repository("acme/earlier", { "README.md": "One.", "kit/SKILL.md": skillText("kit") });
    const earlier = forge.newUser();
    await runReleased("6b97ab5", earlier, ["pull", "acme/earlier/kit", ...ACCEPT]);
    const user = colleagueOf(earlier, forge.newUser());
    await user.ok(["pull", ...CODEX]);
    const policy = join(scratch({ "p.yaml": `revoked: { digests: ["${lockedBy(user).kit.digest}"] }` }), "p.yaml");
    const refused = await forge.newUser().json(["pull", "acme/earlier/kit", "--policy", policy, ...ACCEPT]);
    expect(refused).toMatchObject({ exit: 3, error: { message: expect.stringContaining("revoked") } });
    upstream.commit({ "README.md": "Two." });
    await user.ok(["update"]);
    await user.ok(["verify"]);
    expect(lockedBy(user)).toEqual(lockedBy(earlier));
  });

  it("follows the tags of its own plugin", async () => {
    const upstream = forge.repository("acme/mono", { "kit/SKILL.md": skillText("kit") });
    upstream.commit({}, { tag: "kit@1.0.0" });
    const [exact, ranged] = [forge.newUser(), forge.newUser()];
    await exact.ok(["pull", "acme/mono/kit#kit@1.0.0", ...ACCEPT]);
    await ranged.ok(["pull", "acme/mono/kit#^1", ...ACCEPT]);
    upstream.commit({ "kit/SKILL.md": skillText("kit", "Newer.") }, { tag: "kit@1.1.0" });
    upstream.commit({}, { tag: "other@1.5.0" });
    expect((await exact.ok(["outdated"])).bundles).toMatchObject([{ current: "1.0.0", latest: "1.1.0" }]);
    await exact.ok(["update", "--latest"]);
    await ranged.ok(["update"]);
    const listed = async (place) => (await exact.ok(["versions", place])).versions.map(({ tag }) => tag);
    expect(await listed("acme/mono")).toEqual(["kit@1.1.0", "kit@1.0.0", "other@1.5.0"]);
    expect(await listed("acme/mono/kit#^1.1")).toEqual(["kit@1.1.0"]);
    expect([lockedBy(exact).kit.wanted, lockedBy(ranged).kit.version]).toEqual(["kit@1.1.0", "1.1.0"]);
  });
});

it("fetches the submodules that are used, as the policy allows, and passes over odd names", async () => {
  const inner = forge.repository("other/inner", { "SKILL.md": skillText("b", "From a submodule.") });
  const upstream = forge.repository("acme/outer", {
    ...skillFiles("outer", ["a"]),
    "hooks/hooks.json": {
      hooks: { Stop: [{ hooks: [{ type: "command", command: "sh $CLAUDE_PLUGIN_ROOT/stop.sh" }] }] },
    },
    "stop.sh": '. "$(dirname "$0")/vendor/lib"/common.sh\n',
    ...{ "docs/Read.md": "One.", "docs/read.md": "Two." },
    ".gitmodules": `[submodule "b"]\npath = skills/b\nurl = ../../other/inner\n[submodule "t"]\npath = theme\nurl = http://127.0.0.1:1/t\n[submodule "l"]\npath = vendor/lib\nurl = ../../other/inner\n`,
  });
  writeFileSync(Buffer.from(`${upstream.folder}/docs/caf\xe9.md`, "latin1"), "Three.");
  upstream.git("add", "docs");
  for (const path of ["skills/b", "theme", "vendor/lib"])
    upstream.git("update-index", "--add", "--cacheinfo", `160000,${inner.first},${path}`);
  upstream.commit({});
  const [user, limited] = [forge.newUser(), forge.newUser()];
  const whole = await user.run(["pull", "acme/outer", ...ACCEPT]);
  expect([whole.code, whole.stderr]).toEqual([0, expect.not.stringContaining("submodule")]);
  expect(installed(user, "b/SKILL.md")).toContain("From a submodule.");
  const policy = join(scratch({ "p.yaml": 'rules: [{ prefix: "github:acme", allowUnsigned: true }]' }), "p.yaml");
  const { code, stderr } = await limited.run(["pull", "acme/outer", "--policy", policy, ...ACCEPT]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("skills/b: is a submodule that cannot be fetched")]);
  expect(stderr).toContain("vendor/lib");
  expect(readdirSync(join(limited.project, ".agents/skills"))).toEqual(["a"]);
});

describe("the user's git config", () => {
  it("serves from under includeIf, for an address as it was written, whatever hash new repositories get", async () => {
    forge.repository("team/kit.git", skillFiles("kit", ["a"]));
    const work = join(
      scratch({ work: `[url "file://${forge.root}/team/"]\ninsteadOf = me@work.invalid:team/\n` }),
      "work",
    );
    const user = newUser();
    execFileSync("git", ["init", "--quiet", user.project]);
    const more = `[init]\ndefaultObjectFormat = sha256\n[includeIf "gitdir:${user.project}/"]\npath = ${work}\n`;
    const env = { ...forge.config(undefined, more), GIT_SSH_COMMAND: "false" };
    await user.ok(["pull", "me@work.invalid:team/kit.git", ...ACCEPT], { env });
    expect(installed(user, "a/SKILL.md")).toContain("name: a");
  });

  it("does not matter to a repository with SHA-256 ids, which is refused for that reason", async () => {
    execFileSync("git", ["init", "--quiet", "--object-format=sha256", join(forge.root, "acme/wide")]);
    forge.repository("acme/wide", skillFiles("wide", ["a"]));
    expect((await forge.newUser().json(["pull", "acme/wide", ...ACCEPT])).error.message).toContain("SHA-256");
  });

  it("starts no program that asks for a password", async () => {
    const { origin } = await serveGit(forge.root, "me:secret");
    const folder = scratch();
    writeFileSync(join(folder, "ask"), `#!/bin/sh\ntouch ${folder}/asked\n`, { mode: 0o755 });
    const { error } = await newUser({ GIT_ASKPASS: join(folder, "ask") }).json([
      "pull",
      `${origin}/acme/any`,
      ...ACCEPT,
    ]);
    expect([error.code, existsSync(join(folder, "asked"))]).toEqual(["registry-auth", false]);
  });
});

describe("a fetch that does not finish", () => {
  /** A user whose connection to any ssh host is this script. */
  const connectedBy = (script) => newUser({ GIT_SSH_COMMAND: `${script} #`, GIT_SSH_VARIANT: "simple" });
  const pull = ["pull", `me@work.invalid:kit.git#${"a".repeat(40)}`, ...ACCEPT];

  it("says that the disk is full", async () => {
    const user = connectedBy("echo 'fatal: write error: No space left on device' >&2");
    expect((await user.json(pull)).error.hint).toContain("disk space");
  });

  it("leaves no process and no files after Ctrl-C", async () => {
    const marks = scratch();
    const user = connectedBy(`echo $$ > ${marks}/next; mv ${marks}/next ${marks}/pid; exec sleep 60`);
    const child = spawn(command[0], [...command.slice(1), ...pull], {
      cwd: user.project,
      env: user.env,
      stdio: "ignore",
    });
    await expect.poll(() => existsSync(join(marks, "pid")), { timeout: 30_000 }).toBe(true);
    child.kill("SIGINT");
    await once(child, "exit");
    expect(readdirSync(join(user.env.SKILLOCI_CACHE, "git-v1"))).toEqual([]);
    const state = join("/proc", readFileSync(join(marks, "pid"), "utf8").trim(), "cwd");
    await expect.poll(() => existsSync(state)).toBe(false);
  });
});

it("reports a large plugin for two harnesses on one screen", async () => {
  const many = (path, text) => Array.from({ length: 30 }, (_, n) => [path(n), text(n)]);
  forge.repository("acme/big", {
    ".claude-plugin/plugin.json": { name: "big" },
    "hooks/hooks.json": { hooks: { Stop: [{ hooks: [{ type: "command", command: "echo done" }] }] } },
    ".mcp.json": { mcpServers: { api: { command: "node", args: ["-e", "0"], env: { URL: "$" + "{BIG_URL}" } } } },
    ...Object.fromEntries([
      ...many(
        (n) => `agents/a${n}.md`,
        (n) => `---\nname: a${n}\ndescription: Reads.\ntools: Read\n---\nRead.\n`,
      ),
      ...many(
        (n) => `commands/c${n}.md`,
        () => "---\ndescription: Runs.\nallowed-tools: Bash(ls:*)\nmodel: opus\n---\n!`ls`\n",
      ),
      ...many(
        (n) => `skills/s${n}/SKILL.md`,
        (n) => skillText(`s${n}`),
      ),
      ...many(
        (n) => `skills/s${n}/run.sh`,
        () => "#!/bin/sh\n",
      ),
    ]),
  });
  const user = forge.newUser();
  const { code, stdout, stderr } = await user.run([
    "pull",
    "acme/big",
    "--harness",
    "claude,codex",
    "--allow-unsigned",
  ]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/echo done.*server +api.*BIG_URL/s)]);
  expect(stderr).toMatch(/subagent a0 was skipped.*likewise a1, .* and 21 more/);
  expect((stderr + stdout).split("\n").length).toBeLessThan(30);
  expect(JSON.stringify((await user.ok(["pull"])).bundles[0].harnesses)).toContain("subagent a29 was skipped");
});
