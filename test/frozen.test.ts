import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser } from "./support/cli.ts";
import { REASON } from "./support/dialect-plugins.ts";
import { newForge, textIn } from "./support/git.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { execute, missing } from "./support/programs.ts";
import { guardsOwnAnswer } from "./support/released.ts";
import { scratch, snapshot } from "./support/scratch.ts";
import { exchange } from "./support/settings.ts";
import { standingIn } from "./support/team.ts";

const frozen = resolve(import.meta.dirname, "../testdata/frozen");

describe.each(["0.1.0", "0.2.0"])("what release %s stored", (release) => {
  const sample = (name) => join(frozen, release, name);
  const lockfile = readFileSync(sample("skilloci.lock.json"), "utf8");
  const { digest } = JSON.parse(lockfile).bundles["repo-lifecycle"];

  async function untar(name, folder) {
    expect((await execute("tar", ["-xf", sample(name), "-C", folder])).code).toBe(0);
  }

  /** The installed project and the store of the user who pulled it, with the artifact out of reach. */
  async function installed() {
    const user = newUser({ SKILLOCI_HOME: scratch() });
    await untar("project.tar", user.project);
    await untar("store.tar", user.env.SKILLOCI_HOME);
    cpSync(sample("skilloci.lock.json"), join(user.project, "skilloci.lock.json"));
    return user;
  }

  test("the artifact verifies whole", async () => {
    const result = await newUser().ok(["verify", `oci-archive:${sample("bundle.tar")}`, "--key", sample("signer.pub")]);
    expect(result.bundles).toMatchObject([{ name: "repo-lifecycle", version: "1.0.0", digest }]);
  });

  test("the install is outdated, and one pull makes it what the lockfile gives today", async () => {
    const [user, earlier] = [newUser(), await installed()];
    expect(await earlier.json(["verify"])).toMatchObject({ exit: 4, error: { hint: "Run `skilloci pull`." } });
    await earlier.ok(["pull"]);
    expect((await earlier.ok(["verify", "--strict", "--servers"])).servers).toMatchObject([{ status: "same" }]);

    for (const name of ["bundle.tar", "skilloci.lock.json"]) cpSync(sample(name), join(user.project, name));
    await user.ok(["pull", "--harness", "claude,codex,opencode"]);
    for (const folder of [".agents", ".claude/skills", ".claude/commands", ".opencode"]) {
      expect(snapshot(join(user.project, folder))).toEqual(snapshot(join(earlier.project, folder)));
    }
    for (const { project } of [user, earlier])
      expect(readFileSync(join(project, "skilloci.lock.json"), "utf8")).toBe(lockfile);
  });

  test("its hook and router entries still run", async () => {
    const user = await installed();
    const { hooks } = JSON.parse(readFileSync(join(user.project, ".codex/hooks.json"), "utf8"));
    const call = (event, input) =>
      execute("sh", ["-c", hooks[event][0].hooks[0].command], {
        cwd: user.project,
        env: user.env,
        input: JSON.stringify(input),
      });
    const shell = (command) =>
      guardsOwnAnswer(() => call("PreToolUse", { tool_name: "Bash", tool_input: { command } }));
    expect(await shell("git push --force")).toMatchObject({ code: 2, stderr: expect.stringContaining("Blocked") });
    expect(await shell("git status")).toMatchObject({ code: 0, stderr: "" });
    expect((await call("SessionStart", { source: "startup" })).stdout).toContain("keeps the state of its work");
  });

  test("removing it gives back the user's own file", async () => {
    const user = await installed();
    await user.ok(["remove", "repo-lifecycle"]);
    const own = '{\n  // ours\n  "model": "sonnet"\n}\n';
    expect(snapshot(user.project)).toEqual({ ".git": "<folder>", ".claude": "<folder>", ".claude/settings.json": own });
  });

  test("the pins file is current for its source, and goes under the signature", async () => {
    const user = newUser();
    cpSync(sample("pinned"), user.project, { recursive: true });
    await user.ok(["pin", "--check"]);
    await user.ok(["pack", "--output", "out.tar"]);
    const [server] = (await user.ok(["inspect", "oci-archive:out.tar"])).servers;
    expect(server).toMatchObject({ kind: "npm", pinned: true, tools: expect.arrayContaining(["read_graph"]) });
    expect(server.packages.length).toBeGreaterThan(50);
  });
});

describe.skipIf(missing("git", "npm"))("the formats that release 0.2.0 added", () => {
  const sample = (name) => join(frozen, "0.2.0", name);

  /** A user in a folder that holds the samples, for whom a local clone stands in for the git source. */
  async function inCompany() {
    // No package registry answers there.
    const user = newUser({ npm_config_registry: "http://127.0.0.1:9" });
    const git = (...args) => execute("git", args, { cwd: user.home, env: user.env });
    await execute("tar", ["-xf", sample("company.tar"), "-C", user.project]);
    await git("clone", "--bare", sample("upstream.bundle"), "upstream");
    await git(
      "config",
      "--global",
      `url.file://${user.home}/upstream.insteadOf`,
      "https://github.com/example/upstream",
    );
    return user;
  }

  test("the lockfile installs a git source, and a composed bundle with its attached packages, under the published policy", async () => {
    const user = await inCompany();
    expect((await user.json(["pull", "--harness", "claude"])).exit).toBe(3);
    expect(await user.ok(["pull", "--harness", "claude", "--policy", "include.yaml"])).toMatchObject({
      lockfileChanged: false,
    });
    expect(readdirSync(join(user.project, ".claude/skills"))).toEqual(["company-plan", "draft", "review"]);
    expect((await user.ok(["verify", "--servers", "--policy", "include.yaml"])).servers).toMatchObject([
      { status: "same" },
    ]);
  });

  test("the attestations, the origins and the catalogue are read", async () => {
    const user = await inCompany();
    const { attestations, origins } = await user.ok(["inspect", "oci:published:1.0.0", "--key", "signer.pub"]);
    expect([attestations.length, JSON.stringify(origins)]).toEqual([2, expect.stringContaining("example/upstream")]);
    const { available } = await user.ok(["search", "review", "--catalog", "oci:catalog", "--key", "signer.pub"]);
    expect(JSON.stringify(available)).toContain("company");
  });

  test("the pins of a composed source are current", async () => {
    const user = await inCompany();
    await user.ok(["pack", sample("composed"), "--output", "out.tar"]);
    expect((await user.ok(["inspect", "oci-archive:out.tar"])).contents.skills).toContain("plan");
  });
});

describe.skipIf(missing("git", "npm"))("the formats that release 0.3.0 added", () => {
  const sample = (name) => join(frozen, "0.3.0", name);
  const CLAUDE = ["--harness", "claude"];

  /** The user who installed the samples, in their project. Local copies stand in for GitHub and npm. */
  async function restored() {
    const [top, forge, npm] = [scratch(), newForge(), await startNpmRegistry()];
    for (const name of ["published", "project", "home"])
      await execute("tar", ["-xf", sample(`${name}.tar`), "-C", top]);
    const path = "echo-server/-/echo-server-1.0.0.tgz";
    const tarball = readFileSync(sample("echo-server-1.0.0.tgz"));
    npm.releases.set(path, { path, tarball, manifest: { name: "echo-server", version: "1.0.0" } });
    const user = standingIn(forge.newUser({ ...npm.env, SKILLOCI_HOME: join(top, "home") }), join(top, "project"));
    await user.git("clone", "--bare", sample("upstream.bundle"), join(forge.root, "example/upstream"));
    mkdirSync(user.at(".git"));
    return { user, top };
  }

  test("the install, its patch, pins, settings and grants work after one pull, and its receipts remove it", async () => {
    const { user } = await restored();
    expect(await user.ok(["pull"])).toMatchObject({ lockfileChanged: false, backups: [] });
    expect(textIn(user, ".claude/skills/review/SKILL.md")).toContain("Check the changelog.");
    expect(textIn(user, "AGENTS.md")).toContain("Name the ticket");

    const { mcpServers } = JSON.parse(textIn(user, ".mcp.json"));
    const report = async (name) => {
      const { replies } = await exchange(
        user,
        mcpServers[name],
        [{ id: 1, method: "tools/call", params: { name: "report" } }],
        { GIVEN_EXTRA: "granted", GIVEN_OTHER: "not" },
      );
      return replies[1].result.content[0].text;
    };
    expect([await report("echo"), await report("word")]).toEqual(["ready", "installed"]);
    expect(JSON.parse(await report("local"))).toEqual({
      GIVEN_REGION: "us",
      GIVEN_BOARD: "company",
      GIVEN_TOKEN: "not-a-real-token",
      GIVEN_USER: "sample",
      GIVEN_EXTRA: "granted",
    });

    const [{ command }] = JSON.parse(textIn(user, ".codex/hooks.json")).hooks.PreToolUse[0].hooks;
    const guard = async (line) => {
      const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: line } });
      const { stdout, stderr } = await execute("sh", ["-c", command], { cwd: user.project, env: user.env, input });
      return stdout + stderr;
    };
    expect([await guard("echo FORBIDDEN"), await guard("ls")]).toEqual([expect.stringContaining(REASON), ""]);

    const { user: leaving } = await restored();
    await leaving.ok(["remove", "--all"]);
    expect(Object.keys(snapshot(leaving.project))).toEqual([".git"]);
  });

  test("the user's yes holds in another clone, where an agent pulls", async () => {
    const { user, top } = await restored();
    const clone = standingIn(user, scratch());
    for (const name of [".git", "skilloci.lock.json", "skilloci.patches"])
      cpSync(user.at(name), clone.at(name), { recursive: true });
    const agent = { env: { CLAUDECODE: "1" } };
    const stranger = join(top, "stranger");
    cpSync(join(top, "home"), stranger, { recursive: true });
    rmSync(join(stranger, "store/accepted"), { recursive: true });
    expect((await clone.json(["pull", ...CLAUDE], { env: { ...agent.env, SKILLOCI_HOME: stranger } })).exit).toBe(5);
    await clone.ok(["pull", ...CLAUDE], agent);
  });

  test("the published policies install a bundle and revoke a package, and a range passes over the deprecated version", async () => {
    const { user, top } = await restored();
    const { exit, error } = await user.json(["pull", "--policy", "../include-recall.yaml"]);
    expect([exit, JSON.stringify(error)]).toEqual([3, expect.stringContaining("It echoes too much")]);
    const { installed } = await user.ok(["enforce", "--policy", "include-current.yaml", ...CLAUDE], {
      cwd: top,
    });
    expect(installed).toMatchObject([{ name: "tracker", version: "1.0.0" }]);
    const { policies } = await user.ok(["status", "--all", "--policy", "include-current.yaml"], { cwd: top });
    expect(policies).toMatchObject([{ stale: false, expiresAt: expect.stringMatching(/^2126/) }]);
    const { stderr } = await user.run(["pull", "registry.example/org/tracker:1.1.0", "--dry-run"]);
    expect(stderr).toContain("It loses tickets");
  });

  test("the plugin installs as one, with its lead subagent, channel and theme", async () => {
    const { user } = await restored();
    const other = standingIn(user, scratch({ ".git/HEAD": "" }));
    await other.ok(["pull", "registry.example/org/tools:1.0.0", "--key", user.at("../signer.pub"), ...CLAUDE]);
    const plugin = snapshot(other.at(".agents/skilloci/tools"));
    expect(plugin["themes/dusk.json"]).toContain("Dusk");
    expect(JSON.parse(plugin[".claude-plugin/plugin.json"]).channels).toEqual([{ server: "word" }]);
    expect(plugin["settings.json"] ?? plugin[".claude-plugin/plugin.json"]).toMatch(/"agent": ?"(tools:)?lead"/);
  });

  test("a hook finds the workspace that its pin links to", async () => {
    const user = newUser();
    const reference = `oci-archive:${sample("workspaces.tar")}:1.0.0`;
    await user.ok(["pull", reference, "--key", sample("workspaces.pub"), "--harness", "codex"]);
    const { command } = JSON.parse(readFileSync(join(user.project, ".codex/hooks.json"))).hooks.SessionStart[0]
      .hooks[0];
    const { stdout } = await execute("sh", ["-c", command], { cwd: user.project, env: user.env, input: "{}" });
    expect(stdout).toContain("Hello from a workspace");
  });

  test("the source and its pins are current", async () => {
    const { user } = await restored();
    await user.ok(["pin", "../tracker", "--check"]);
    await user.ok(["pack", "../tracker", "--output", "out.tar"]);
    const { capabilities } = await user.ok(["inspect", "oci-archive:out.tar"]);
    expect(capabilities.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(["access", "hook", "server", "setting"]),
    );
  });
});
