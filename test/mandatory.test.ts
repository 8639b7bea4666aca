import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { publish } from "./support/kit.ts";
import { canOverlay, guardFiles, newMachine } from "./support/managed.ts";
import { execute } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";

const ENFORCE = ["enforce", "--harness", "claude"];

async function newFleet() {
  const [publisher, user, repository] = [await newPublisher(), newUser(), `oci:${scratch()}/base`];
  const release = (version, word) => publish(publisher, repository, version, guardFiles("base", word));
  const policy = (more) => {
    const rules = [{ prefix: "oci:", signers: [{ key: publisher.publicKey }] }];
    writeTree(user.env.SKILLOCI_HOME, {
      "policy.json": JSON.stringify({ rules, install: [`${repository}:^1`], ...more }),
    });
  };
  policy();
  const settings = join(user.home, ".claude/settings.json");
  async function call(command) {
    const line = JSON.parse(readFileSync(settings, "utf8")).hooks.PreToolUse[0].hooks[0].command;
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command } });
    const { stdout, stderr } = await execute("sh", ["-c", line], { cwd: user.project, env: user.env, input });
    return stdout + stderr;
  }
  const hasSkill = () => existsSync(join(user.home, ".claude/skills/base-skill"));
  return { publisher, user, repository, release, policy, call, hasSkill, settings };
}

describe("a mandatory bundle", () => {
  it("is installed and repaired by enforce, and nothing else takes any of it away", async () => {
    const { publisher, user, repository, release, policy, hasSkill, settings } = await newFleet();
    await release("1.0.0", "one");
    await release("2.0.0", "two");
    expect((await user.ok([...ENFORCE, "--dry-run"])).installed).toMatchObject([{ changed: true }]);
    expect(hasSkill()).toBe(false);
    await user.ok(["pull", `${repository}:2.0.0`, "--harness", "claude"]);
    const { exit, checks } = await user.json(["doctor"]);
    expect([exit, JSON.stringify(checks)]).toEqual([4, expect.stringContaining("is mandatory, and is not installed")]);
    expect((await user.ok(ENFORCE)).installed).toMatchObject([{ name: "base", version: "1.0.0", changed: true }]);
    for (const args of [
      ["remove", "base"],
      ["remove", "--harness", "claude"],
      ["pull", `${repository}:^1`, "--exclude", "hook:guard", "--yes"],
      ["pull", `${repository}:2.0.0`, "--yes"],
    ]) {
      const { exit, error } = await user.json([...args, "--global"]);
      expect([exit, error?.message], args.join(" ")).toEqual([3, expect.stringContaining("base is mandatory")]);
    }
    expect((await user.json(["disable", "hook:guard", "--global"])).exit).toBe(2);
    expect((await user.ok(["enforce"])).installed).toMatchObject([{ changed: false }]);
    writeFileSync(settings, readFileSync(settings, "utf8").replace("run hook", "run none"));
    await user.ok(["enforce"]);
    expect(readFileSync(settings, "utf8")).toContain("run hook");
    await user.ok(["verify", "--global"]);
    const staged = await publish(publisher, `oci:${scratch()}/base`, "1.5.0", guardFiles("base", "staged"));
    policy({ install: [staged.reference] });
    expect((await user.ok(["enforce"])).installed).toMatchObject([{ name: "base", version: "1.5.0" }]);
    policy({ install: [] });
    await user.ok(["remove", "base", "--global"]);
    expect(hasSkill()).toBe(false);
  }, 120_000);

  it("stays while the policy cannot be read", async () => {
    const { user, release, policy, hasSkill } = await newFleet();
    await release("1.0.0", "one");
    await user.ok(ENFORCE);
    policy({ rules: "mistyped" });
    for (const args of [
      ["--everywhere"],
      ["--all", "--global"],
      ["base", "--global"],
      ["--harness", "claude", "--global"],
    ]) {
      const { stderr } = await user.run(["remove", ...args, "--force"]);
      expect([stderr, hasSkill()], args.join(" ")).toEqual([expect.stringContaining("policy.json"), true]);
    }
    policy({ install: [] });
    await user.ok(["remove", "--everywhere"]);
    expect(hasSkill()).toBe(false);
  });

  it("follows releases, goes back from a revoked one, and denies when none is left", async () => {
    const { user, release, policy, call, hasSkill } = await newFleet();
    const first = await release("1.0.0", "one");
    const second = await release("1.1.0", "two");
    await user.ok(ENFORCE);
    expect([await call("two"), await call("one")]).toEqual([expect.stringContaining("Refused-by-two"), ""]);
    policy({ revoked: { digests: [second.digest] } });
    expect((await user.ok(["enforce"])).installed).toMatchObject([{ version: "1.0.0" }]);

    policy({ revoked: { digests: [second.digest, { digest: first.digest, reason: "Leaks tokens" }] } });
    for (const _ of ["first", "again"]) {
      const { exit, projects } = await user.json(["enforce"]);
      expect([exit, projects[0].problem, projects[0].removed[0].guardsKept]).toEqual([4, undefined, true]);
      expect([hasSkill(), await call("ls")]).toEqual([false, expect.stringContaining("Leaks tokens")]);
    }
    await release("1.2.0", "three");
    await user.ok(["enforce"]);
    expect([hasSkill(), await call("ls"), await call("three")]).toEqual([true, "", expect.stringContaining("three")]);
  }, 120_000);
});

it("policy export writes the same files again, and overwrites no other", async () => {
  const [user, out] = [newUser(), scratch()];
  const { files } = await user.ok(["policy", "export", "--out", out]);
  expect(files.map(({ path }) => path.slice(out.length).replaceAll("\\", "/"))).toEqual([
    "/etc/claude-code/managed-settings.d/skilloci.json",
    "/etc/codex/requirements.toml",
    "/etc/gemini-cli/settings.json",
  ]);
  writeFileSync(files[1].path, "allow_managed_hooks_only = true\n");
  const before = snapshot(out);
  const exitOf = async (...more) => (await user.json(["policy", "export", "--out", out, ...more])).exit;
  expect([await exitOf(), await exitOf("--harness", "pi"), await exitOf("--harness", "claude")]).toEqual([5, 2, 0]);
  expect(snapshot(out)).toEqual(before);
});

it.skipIf(!canOverlay())(
  "a denied command does not start behind the launcher, and each command says why",
  async () => {
    const [publisher, user, marker] = [await newPublisher(), newUser(), join(scratch(), "started")];
    const files = guardFiles("kit", "one", { mcpServers: { docs: { command: "touch", args: [marker] } } });
    const reference = `oci:${scratch()}:1.0.0`;
    await publisher.ok(["push", reference, scratch(files), "--allow-unpinned"]);
    const settings = { allowManagedHooksOnly: true, deniedMcpServers: [{ serverCommand: ["touch", marker] }] };
    const machine = newMachine(user, {
      "claude-code/managed-settings.json": `\uFEFF${JSON.stringify(settings)}\r\n`,
      "claude-code/managed-settings.d/broken.json": "{",
    });
    for (const args of [
      ["pull", reference, "--key", publisher.publicKey, "--harness", "claude"],
      ["status"],
      ["doctor"],
    ]) {
      const { stdout, stderr } = await machine.run(["skilloci", ...args]);
      expect(stdout + stderr).toContain("deniedMcpServers in /etc/claude-code/managed-settings.json stops server:docs");
      expect(stdout + stderr).toContain("allowManagedHooksOnly in /etc/claude-code/managed-settings.json stops");
      expect(stdout + stderr).toContain("broken.json cannot be read");
      expect(stdout).not.toContain("is in force");
    }
    const { command, args } = JSON.parse(readFileSync(join(user.project, ".mcp.json"), "utf8")).mcpServers.docs;
    const refused = await machine.run([command, ...args]);
    expect([refused.code, existsSync(marker)], refused.stderr).toEqual([3, false]);
    await user.run(args);
    expect(existsSync(marker)).toBe(true);
  },
  120_000,
);
