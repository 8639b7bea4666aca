import { appendFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { example, newPublisher, newUser } from "./support/cli.ts";
import { kitFiles, newLayout, publish, skillFiles } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const lockOf = (user) => JSON.parse(readFileSync(join(user.project, "skilloci.lock.json"), "utf8"));
const skillsOf = (user) => readdirSync(join(user.project, ".agents/skills"));

let publisher;
beforeAll(async () => {
  publisher = await newPublisher();
});

describe("updating", () => {
  test("follows the range, asks before a new hook, and goes past the range only when told", async () => {
    const [layout, user] = [newLayout(), newUser()];
    await publish(publisher, layout, "1.9.0", skillFiles("kit", ["kit-review"]));
    await user.ok(["pull", layout, "--key", publisher.publicKey, "--harness", "codex"]);
    expect(lockOf(user).bundles.kit).toMatchObject({ wanted: "^1.9.0", version: "1.9.0" });
    expect((await user.ok(["outdated"])).bundles).toEqual([]);

    await publish(publisher, layout, "1.10.0", skillFiles("kit", ["kit-review"], "Better steps."));
    await publish(publisher, layout, "2.0.0", kitFiles("2.0.0"));
    await publish(publisher, layout, "3.0.0-rc.1", kitFiles("3.0.0"));
    expect((await user.ok(["outdated"])).bundles).toMatchObject([
      { current: "1.9.0", available: "1.10.0", latest: "2.0.0" },
    ]);
    expect((await user.ok(["update"])).updates).toMatchObject([
      { needsApproval: false, diff: { after: { version: "1.10.0" } } },
    ]);

    const before = snapshot(user.project);
    const refused = await user.json(["update", "--latest"]);
    expect([refused.exit, refused.error.details.join("\n")]).toEqual([5, expect.stringContaining("hooks/guard.mjs")]);
    expect((await user.run(["update", "--latest", "--dry-run", "--format", "markdown"])).stdout).toContain("guard.mjs");
    expect(snapshot(user.project)).toEqual(before);
    await user.ok(["update", "--latest", "--yes"]);
    expect(lockOf(user).bundles.kit).toMatchObject({ wanted: "^2.0.0", version: "2.0.0" });
    await user.ok(["verify"]);
  });

  test("a colleague's pull shows what the new lockfile lets run", async () => {
    const [layout, lead, colleague] = [newLayout(), newUser(), newUser()];
    const share = () => writeFileSync(join(colleague.project, "skilloci.lock.json"), JSON.stringify(lockOf(lead)));
    await lead.ok([
      ...(await publish(publisher, layout, "1.0.0", skillFiles("kit", ["a"]))).pull,
      "--harness",
      "codex",
    ]);
    share();
    await colleague.ok(["pull", "--harness", "codex"]);
    await lead.ok([...(await publish(publisher, layout, "2.0.0", kitFiles("2.0.0"))).pull, "--yes"]);
    share();
    expect((await colleague.ok(["status"])).bundles).toMatchObject([{ name: "kit", state: "behind" }]);
    const kinds = (await colleague.ok(["pull"])).bundles[0].newCapabilities.map(({ kind }) => kind);
    expect(kinds).toContain("hook");
    expect(kinds).not.toContain("signer");
  });

  test("a moving tag may not lead to an older release", async () => {
    const [layout, user] = [newLayout(), newUser()];
    const versioned = (version) => ({ ...skillFiles("kit", ["a"]), "skilloci.yaml": `name: kit\nversion: ${version}` });
    await user.ok([...(await publish(publisher, layout, "latest", versioned("2.0.0"))).pull, "--harness", "codex"]);
    await publish(publisher, layout, "latest", versioned("1.0.0"));
    expect((await user.json(["update"])).exit).toBe(3);
  });
});

describe("several bundles", () => {
  test("a clash names both and the way out, and removing one leaves the other", async () => {
    const user = newUser();
    const web = await publish(publisher, newLayout(), "1.0.0", skillFiles("web", ["ui", "css"], "Web."));
    const app = await publish(publisher, newLayout(), "1.0.0", skillFiles("app", ["ui", "prototype"], "App."));
    await user.ok([...web.pull, "--harness", "codex"]);
    const before = snapshot(user.project);
    const { exit, error } = await user.json(app.pull);
    expect([exit, error.message, error.hint]).toEqual([
      5,
      expect.stringMatching(/web and app .*ui$/),
      expect.stringContaining("--exclude skill:ui"),
    ]);
    expect(snapshot(user.project)).toEqual(before);
    await user.ok([...app.pull, "--skill", "prototype"]);
    await user.ok(["remove", "web"]);
    expect(skillsOf(user)).toEqual(["prototype"]);
    await user.ok(["verify"]);
  });

  test("two bundles of one name need --as", async () => {
    const user = newUser();
    await user.ok([
      ...(await publish(publisher, newLayout(), "1.0.0", skillFiles("skills", ["a"]))).pull,
      "--harness",
      "codex",
    ]);
    const other = await publish(publisher, newLayout(), "1.0.0", skillFiles("skills", ["b"]));
    expect((await user.json(other.pull)).exit).toBe(5);
    await user.ok([...other.pull, "--as", "constructor"]);
    expect((await user.ok(["verify"])).bundles.map(({ name }) => name)).toEqual(["constructor", "skills"]);
  });

  test("--skill installs a closure and records the choice", async () => {
    const user = newUser();
    const manifest = `name: kit
mcpServers: { wanted: { url: "https://a.example/" }, other: { url: "https://b.example/" } }
requires: { release: { skills: [changelog] }, changelog: { skills: [release], mcpServers: [wanted] } }`;
    const files = { ...skillFiles("kit", ["release", "changelog", "unrelated"]), "skilloci.yaml": manifest };
    const { pull } = await publish(publisher, newLayout(), "1.0.0", files);
    expect((await user.json([...pull, "--harness", "codex", "--skill", "nope"])).exit).toBe(2);
    await user.ok([...pull, "--harness", "codex", "--skill", "release"]);
    expect([skillsOf(user), lockOf(user).bundles.kit.skills]).toEqual([["changelog", "release"], ["release"]]);
    expect(readFileSync(join(user.project, ".codex/config.toml"), "utf8").match(/mcp_servers\.\w+/g)).toEqual([
      "mcp_servers.wanted",
    ]);
    await user.ok([...pull, "--skill", "*"]);
    expect(skillsOf(user)).toHaveLength(3);
  });
});

describe.skipIf(missing("git"))("vendored files", () => {
  const layout = newLayout();
  let lead;
  async function git(cwd, ...args) {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    const { code, stdout, stderr } = await execute("git", [...identity, ...args], { cwd, env: { HOME: scratch() } });
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }
  async function commit(cwd) {
    await git(cwd, "add", "-A");
    await git(cwd, "commit", "-m", "Install");
  }
  async function clone(from, ...options) {
    const user = newUser();
    rmSync(join(user.project, ".git"), { recursive: true });
    await git(user.project, "clone", ...options, from.project, ".");
    return user;
  }

  beforeAll(async () => {
    lead = newUser();
    await git(lead.project, "init", "-b", "one");
    await lead.ok([
      ...(await publish(publisher, layout, "1.0.0", kitFiles("1.0.0"))).pull,
      "--harness",
      "claude",
      "--vendor",
    ]);
    await commit(lead.project);
    await git(lead.project, "checkout", "-b", "two");
    await lead.ok([...(await publish(publisher, layout, "2.0.0", kitFiles("2.0.0"))).pull, "--yes"]);
    await commit(lead.project);
  });

  test("CI that only verifies passes on a clone made with autocrlf, and writes nothing", async () => {
    const ci = await clone(lead, "-c", "core.autocrlf=true");
    expect(readFileSync(join(ci.project, "skilloci.lock.json"), "utf8")).toContain("\r\n");
    const before = snapshot(ci.project);
    await ci.ok(["verify", "--strict"]);
    expect(snapshot(ci.project)).toEqual(before);
    appendFileSync(join(ci.project, ".claude/skills/kit-review/SKILL.md"), "x");
    expect((await ci.json(["verify"])).exit).toBe(4);
  });

  test("a fresh clone can upgrade and remove", async () => {
    const user = await clone(lead, "--branch", "one");
    await user.ok(["pull", `${layout}:2.0.0`, "--yes"]);
    expect(readdirSync(join(user.project, ".claude/skills"))).toEqual(["kit-review", "only-2-0-0"]);
    await user.ok(["remove", "kit"]);
    expect(readdirSync(user.project)).toEqual([".git"]);
  });

  test("a pull after a branch switch leaves git clean, with a further harness of one's own too", async () => {
    const user = await clone(lead);
    await user.ok(["pull", "--harness", "codex"]);
    await git(user.project, "checkout", "one");
    await user.ok(["pull"]);
    await user.ok(["verify"]);
    expect(await git(user.project, "status", "--porcelain", "--untracked-files=no")).toBe("");
    expect(skillsOf(user)).toEqual(["kit-review", "only-1-0-0"]);
  });

  test("a worktree verifies without a pull of its own", async () => {
    const tree = join(scratch(), "..", `${lead.project.split("/").at(-1)}-tree`);
    await git(lead.project, "worktree", "add", tree, "one");
    try {
      expect((await lead.ok(["verify"], { cwd: tree })).bundles).toMatchObject([{ version: "1.0.0" }]);
    } finally {
      rmSync(tree, { recursive: true });
    }
  });

  test("without --vendor, what autocrlf does to committed files is named as the cause", async () => {
    const careless = newUser();
    await git(careless.project, "init");
    await careless.ok(["pull", `${layout}:1.0.0`, "--key", publisher.publicKey, "--harness", "claude"]);
    await git(careless.project, "add", "--force", ".claude/skills");
    await commit(careless.project);
    const user = await clone(careless, "-c", "core.autocrlf=true");
    expect((await user.run(["verify", "--harness", "claude"])).stderr).toMatch(
      /SKILL\.md has other line endings.*autocrlf/,
    );
    await user.ok(["pull", "--harness", "claude"]);
    await user.ok(["verify"]);
  });
});

describe("link", () => {
  test("shows edits at once, is marked unsigned, and never costs the source a file", async () => {
    const [user, source] = [newUser(), scratch(kitFiles("1.0.0"))];
    await user.ok(["link", source, "--harness", "claude"]);
    writeTree(source, {
      "skills/kit-review/SKILL.md": skillText("kit-review", "Fresh."),
      "hooks/guard.mjs": 'console.error("fresh"); process.exit(2)',
    });
    expect(readFileSync(join(user.project, ".claude/skills/kit-review/SKILL.md"), "utf8")).toContain("Fresh.");
    const { command } = JSON.parse(readFileSync(join(user.project, ".claude/settings.local.json"), "utf8")).hooks
      .PreToolUse[0].hooks[0];
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
    const { stdout, stderr } = await execute("sh", ["-c", command], { env: user.env, cwd: user.project, input });
    expect(stdout + stderr).toContain("fresh");

    expect((await user.ok(["status"])).bundles).toMatchObject([
      { state: "linked", unsigned: true, linkedRoot: source },
    ]);
    expect((await user.ok(["verify"])).warnings).toMatchObject([{ kind: "linked" }]);
    expect((await user.json(["verify", "--strict"])).exit).toBe(4);
    const whole = snapshot(source);
    await user.ok(["remove", "kit"]);
    expect([snapshot(source), readdirSync(user.project)]).toEqual([whole, [".git"]]);
  });

  test("spares a source that lives where the harness looks, even after a pull adopted it", async () => {
    const user = newUser();
    const own = {
      ".claude/skills/a/SKILL.md": skillText("a"),
      "skilloci.yaml": "name: kit\nskills: [.claude/skills/*]",
    };
    const { pull } = await publish(publisher, newLayout(), "1.0.0", own);
    writeTree(user.project, own);
    const before = snapshot(user.project);
    expect((await user.run([...pull, "--harness", "claude,codex"])).stderr).toContain("was there already");
    await user.ok(["link"]);
    expect((await user.json(["verify", "--key", publisher.publicKey])).exit).toBe(3);
    await user.ok(["remove", "kit"]);
    expect(snapshot(user.project)).toEqual(before);
  });

  test("over a locked bundle is drift, and a pull puts the signed one back", async () => {
    const [user, source] = [newUser(), scratch(kitFiles("9.0.0"))];
    await user.ok([...(await publish(publisher, newLayout(), "1.0.0", kitFiles("1.0.0"))).pull, "--harness", "claude"]);
    const signed = snapshot(join(user.project, ".claude"));
    await user.ok(["link", source]);
    expect((await user.json(["verify"])).exit).toBe(4);
    await user.ok(["pull"]);
    expect(snapshot(join(user.project, ".claude"))).toEqual(signed);
    await user.ok(["verify", "--strict"]);
  });
});

describe("looking after an install", () => {
  test("prune spares what any project uses, a moved one too", async () => {
    const [layout, user, other] = [newLayout(), newUser(), scratch()];
    const releases = [];
    for (const version of ["1.0.0", "2.0.0", "3.0.0"])
      releases.push(await publish(publisher, layout, version, kitFiles(version)));
    await user.ok([...releases[0].pull, "--harness", "claude", "--project", other]);
    await user.ok([...releases[1].pull, "--harness", "claude"]);
    await user.ok([...releases[2].pull, "--yes"]);
    const code = () => readdirSync(join(user.env.SKILLOCI_HOME, "store/code")).length;
    expect(code()).toBe(3);
    rmSync(layout.slice("oci:".length), { recursive: true });
    renameSync(other, `${other}-moved`);
    expect((await user.ok(["cache", "prune"])).vanished).toEqual([other]);
    renameSync(`${other}-moved`, other);
    expect(code()).toBe(2);
    await user.ok(["verify"]);
    await user.ok(["verify", "--project", other]);
    rmSync(other, { recursive: true });
    await user.ok(["cache", "prune", "--force"]);
    expect(code()).toBe(1);
  });

  test("status lists what is not ours and the approvals owed", async () => {
    const user = newUser();
    writeTree(user.project, {
      ".agents/skills/mine/SKILL.md": skillText("mine"),
      ".codex/config.toml": '[mcp_servers.own]\ncommand = "x"\n',
    });
    await user.ok([...(await publish(publisher, newLayout(), "1.0.0", kitFiles("1.0.0"))).pull, "--harness", "codex"]);
    const codex = (await user.ok(["status"])).harnesses.find(({ harness }) => harness === "codex");
    expect(codex.others.map(({ name }) => name)).toEqual(["mine", "own"]);
    expect(codex.advice.map(({ kind }) => kind)).toContain("approval");
  });

  test("doctor names each thing that is missing, with its fix, and no secret's value", async () => {
    const user = newUser();
    const files = kitFiles("1.0.0");
    files["skilloci.yaml"] =
      `${files["skilloci.yaml"].replace('1.0.0" }', '", headers: { X-Key: "${DOCS_KEY}" } }')}\ntools: { widget: ">=2" }`.replace(
        "mcpServers: {",
        "mcpServers: { local: { command: node, args: [hooks/guard.mjs], surface: false },",
      );
    const { pull } = await publish(publisher, newLayout(), "1.0.0", files);
    const npx = join(scratch({ "_npx/1/node_modules/.bin/skilloci": "#!/bin/sh\n" }), "_npx/1/node_modules/.bin");
    const bare = { env: { PATH: `${npx}:${dirname(process.execPath)}` } };
    expect((await user.ok([...pull, "--harness", "codex"], bare)).next[0]).toContain("not on PATH");
    const { exit, checks } = await user.json(["doctor"], bare);
    const failed = checks.filter(({ status }) => status === "failed");
    expect([exit, failed.map(({ kind }) => kind), failed.every(({ fix }) => fix)]).toEqual([
      4,
      ["launcher", "program", "secret"],
      true,
    ]);
    expect(checks.find(({ kind }) => kind === "setting").fix).toContain("omit_skill_descriptions");

    const env = {
      DOCS_KEY: "hunter2-value",
      PATH: `${scratch({ widget: "#!/bin/sh\necho widget 2.1\n" })}:${user.env.PATH}`,
    };
    const { code, stdout, stderr } = await user.run(["doctor"], { env });
    expect([code, stderr, stdout.includes("hunter2-value")]).toEqual([0, "", false]);
  });

  test("--plugin-dir unpacks the verified plugin, and spares a folder that holds something else", async () => {
    const [user, layout] = [newUser(), newLayout()];
    await publisher.ok(["push", `${layout}:1.0.0`, example]);
    const args = ["pull", `${layout}:1.0.0`, "--harness", "claude", "--plugin-dir", "out"];
    expect((await user.json(args)).exit).toBe(3);
    expect((await user.ok([...args, "--key", publisher.publicKey])).install[0]).toMatch(/^claude plugin/);
    expect(existsSync(join(user.project, "out/.claude-plugin/plugin.json"))).toBe(true);
    writeTree(user.project, { "out/mine.txt": "mine" });
    expect((await user.json([...args, "--key", publisher.publicKey])).exit).toBe(5);
    expect(readdirSync(user.project)).toEqual([".git", "out"]);
  });
});
