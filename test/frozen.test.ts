import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser } from "./support/cli.ts";
import { execute, missing } from "./support/programs.ts";
import { guardsOwnAnswer } from "./support/released.ts";
import { scratch, snapshot } from "./support/scratch.ts";

const frozen = resolve(import.meta.dirname, "../testdata/frozen");
const releases = readdirSync(frozen, { withFileTypes: true }).filter((entry) => entry.isDirectory());

describe.each(releases.map(({ name }) => name))("what release %s stored", (release) => {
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
