// What `pull` writes for each harness, without the harnesses. test/harnesses shows that they load it.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse as parseToml } from "smol-toml";
import { beforeAll, describe, expect, it } from "vitest";
import { BUILT_IN_PROFILES } from "../lib/harness/catalog.ts";
import { example, newPublisher, newUser } from "./support/cli.ts";
import { execute } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";

const acme = resolve(import.meta.dirname, "../testdata/profiles/acme.yaml");
const everyone = BUILT_IN_PROFILES.map(({ id }) => id).join(",");
const forcePush = { command: "git push --force origin main" };
const signed = [];

beforeAll(async () => {
  const publisher = await newPublisher();
  signed.push(`oci:${join(scratch(), "layout")}:1.0.0`, "--key", publisher.publicKey);
  await publisher.ok(["push", signed[0], example]);
});

async function pulled(harnesses, { files = {}, env, flags = [] } = {}) {
  const user = newUser(env);
  writeTree(user.project, files);
  const before = snapshot(user.project);
  await user.ok(["pull", ...signed, "--harness", harnesses, ...flags]);
  const read = (path) => readFileSync(join(user.project, path), "utf8");
  const shell = (line, payload, options) =>
    execute("/bin/sh", ["-c", line], { cwd: user.project, env: user.env, input: JSON.stringify(payload), ...options });
  return { ...user, before, read, shell, readJson: (path) => JSON.parse(read(path)) };
}

describe("every harness at once", () => {
  it("installs beside the user's own files, verifies, and leaves nothing behind", async () => {
    const files = {
      "AGENTS.md": "# Ours\n",
      "opencode.jsonc": '{\n  // mine\n  "theme": "dark",\n}\n',
      ".codex/config.toml": '# mine\nmodel = "m"\n',
    };
    const user = await pulled(everyone, { files, env: { TRACKER_TOKEN: "never-on-disk" } });
    await user.ok(["verify"]);
    expect(user.read("AGENTS.md")).toMatch(/^# Ours\n/);
    expect(existsSync(join(user.project, "opencode.json"))).toBe(false);
    const written = snapshot(user.project);
    expect(JSON.stringify(written)).not.toContain("never-on-disk");
    // Personal settings name the launcher by its path. They are never committed, nor is the receipt that records them.
    for (const path of ["skilloci.lock.json", ".claude/settings.local.json", ".skilloci/receipt.json"])
      delete written[path];
    for (const text of [user.project, user.home]) expect(JSON.stringify(written)).not.toContain(text);

    await user.ok(["remove", "repo-lifecycle"]);
    expect(snapshot(user.project)).toEqual(user.before);
  });

  it("follows each harness's home override at user scope", async () => {
    const homes = { CLAUDE_CONFIG_DIR: scratch(), CODEX_HOME: scratch(), COPILOT_HOME: scratch() };
    const user = await pulled(everyone, { env: homes, flags: ["--global"] });
    await user.ok(["verify", "--global"]);
    expect(Object.keys(snapshot(homes.CLAUDE_CONFIG_DIR))).toEqual(
      expect.arrayContaining([".claude.json", "settings.json", "skills/wrap-up/SKILL.md"]),
    );
    const codex = parseToml(readFileSync(join(homes.CODEX_HOME, "config.toml"), "utf8"));
    expect(codex.mcp_servers.features.env_vars).toContain("TRACKER_TOKEN");
    expect(existsSync(join(homes.COPILOT_HOME, "skills/wrap-up/SKILL.md"))).toBe(true);
    expect(existsSync(join(user.home, ".claude"))).toBe(false);
    expect(snapshot(user.project)).toEqual(user.before);
  });
});

it("writes the same whichever harness came first", async () => {
  const trees = [];
  for (const [first, ...later] of [
    ["copilot", "opencode", "claude", "amp"],
    ["amp", "claude", "opencode", "copilot"],
  ]) {
    const user = await pulled(first);
    for (const id of later) await user.ok(["pull", "--harness", id]);
    await user.ok(["verify"]);
    trees.push(Object.keys(snapshot(user.project)).sort());
  }
  expect(trees[0]).toEqual(trees[1]);
});

it("writes one router where two instruction files are one", async () => {
  const user = newUser();
  writeTree(user.project, { "AGENTS.md": "# Ours\n" });
  symlinkSync("AGENTS.md", join(user.project, "GEMINI.md"));
  // Amp cannot run the required guard, and would get nothing.
  const flags = ["--exclude", "hook:guard-push"];
  await user.ok(["pull", ...signed, "--harness", "gemini,amp", ...flags]);
  await user.ok(["verify"]);
  const alone = await pulled("amp", { files: { "AGENTS.md": "# Ours\n" }, flags });
  expect(alone.read("AGENTS.md")).toContain("skilloci:begin");
  expect(readFileSync(join(user.project, "AGENTS.md"), "utf8")).toBe(alone.read("AGENTS.md"));
});

it("denies through a required hook for someone who cloned the project and has not pulled", async () => {
  const user = await pulled("codex");
  const { command } = user.readJson(".codex/hooks.json").hooks.PreToolUse[0].hooks[0];
  const call = { tool_name: "Bash", tool_input: { command: "ls" } };
  expect(await user.shell(command, call)).toMatchObject({ code: 0, stdout: "" });
  const stranger = await user.shell(command, call, { env: newUser().env });
  expect(stranger).toMatchObject({ code: 2, stderr: expect.stringContaining("skilloci pull") });
});

describe("an in-house harness", () => {
  it("gets every component in its own dialect, hooks included", async () => {
    const user = await pulled(acme);
    await user.ok(["verify"]);
    expect(user.read(".acme/skills/wrap-up/SKILL.md")).toBe(
      readFileSync(join(example, "skills/wrap-up/SKILL.md"), "utf8"),
    );
    expect(Object.keys(parseToml(user.read(".acme/prompts/decide.toml")))).toEqual(["summary", "text"]);
    expect(user.read(".acme/roles/handoff-reviewer.md")).toContain("role: handoff-reviewer");
    expect(user.read(".acme/rules/repo-lifecycle-router.md")).toContain("resume-work");

    const { format, servers, hooks } = user.readJson(".acme/settings.json");
    expect(format).toBe(2);
    expect(servers.features.env).toEqual({ TRACKER_TOKEN: "<<TRACKER_TOKEN>>" });
    const { stdout } = await user.shell(hooks.beforeTool[0].exec, { toolName: "terminal", toolInput: forcePush });
    expect(JSON.parse(stdout)).toEqual({ allow: false, why: expect.stringContaining("push") });
  });

  it("gets its own manifest", async () => {
    const user = await pulled(acme, { flags: ["--plugin-dir", "plugin"] });
    expect(user.readJson("plugin/acme-plugin.json")).toMatchObject({
      format: 2,
      id: "repo-lifecycle",
      version: "1.0.0",
    });
  });

  it("is listed and detected once it is kept in the config folder", async () => {
    const user = newUser({ PATH: "" });
    writeTree(user.env.SKILLOCI_HOME, { "harnesses/acme.yaml": readFileSync(acme, "utf8") });
    writeTree(user.home, { ".acme/settings.json": "{}", ".agents/skills/a/SKILL.md": "" });
    const { harnesses } = await user.ok(["harnesses"]);
    expect(harnesses.filter(({ detected }) => detected).map(({ id }) => id)).toEqual(["acme"]);
    expect((await user.run(["harnesses"])).stdout).toMatch(/^acme +yes +declared/m);
  });
});
