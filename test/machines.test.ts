// One install, used from more than one machine. A container or a second machine is another home here.
import { hash } from "node:crypto";
import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { command, newPublisher, newUser } from "./support/cli.ts";
import { execute } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const BARE = { PATH: "/usr/bin:/bin", SKILLOCI_HOME: "" };
const SOURCE = {
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kit", version: "1.0.0" }),
  "skilloci.yaml": JSON.stringify({
    hooks: [
      { name: "guard", on: "before-tool", tool: "shell", run: ["sh", "guard.sh"], required: true },
      { name: "hello", on: "session-start", run: ["true"] },
    ],
    mcpServers: { local: { command: "echo", args: ["serves"], surface: false } },
  }),
  "skills/one/SKILL.md": skillText("one"),
  "guard.sh": "if grep -q forbidden; then echo Refused. >&2; exit 2; fi\n",
};
const signed = [];
const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

beforeAll(async () => {
  const publisher = await newPublisher();
  signed.push(`oci:${scratch()}:1.0.0`, "--key", publisher.publicKey, "--yes");
  await publisher.ok(["push", signed[0], scratch(SOURCE), "--allow-unpinned"]);
});

function callHook(file, event, options, command = "") {
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command } });
  return execute("/bin/sh", ["-c", json(file).hooks[event][0].hooks[0].command], { ...options, input });
}

async function expectWorking({ hooks, servers }, options) {
  expect(await callHook(hooks, "PreToolUse", options, "ls")).toMatchObject({ code: 0 });
  const denied = await callHook(hooks, "PreToolUse", options, "forbidden");
  expect(denied).toMatchObject({ code: 2, stderr: expect.stringContaining("Refused.") });
  const { command, args } = json(servers).mcpServers.local;
  expect(await execute(command, args, options)).toMatchObject({ code: 0, stdout: "serves\n" });
}

/** As a container sees the host's home, and the host the container's. */
async function without(folder, check) {
  renameSync(folder, `${folder}-away`);
  await check().finally(() => renameSync(`${folder}-away`, folder));
}

const inProject = (project) => ({
  hooks: join(project, ".claude/settings.local.json"),
  servers: join(project, ".agents/skilloci/kit/.mcp.json"),
});

describe("a checkout that two homes share", () => {
  it("holds the same files after either's pull, and guards and serves both", async () => {
    const [host, container] = [newUser(), newUser()];
    const cwd = host.project;
    await host.ok(["pull", ...signed, "--harness", "claude,codex,opencode"]);
    const before = snapshot(cwd);
    await without(host.home, async () => {
      await container.ok(["pull"], { cwd });
      await expectWorking(inProject(cwd), { cwd, env: { ...container.env, ...BARE } });
    });
    expect(snapshot(cwd)).toEqual(before);
    await without(container.home, async () => {
      await expectWorking(inProject(cwd), { cwd, env: { ...host.env, ...BARE } });
      await host.ok(["verify"]);
    });
  });

  it("guards and serves both where it has two paths, and their stores are in different places", async () => {
    const [host, container] = [newUser({ SKILLOCI_HOME: "" }), newUser({ SKILLOCI_HOME: scratch() })];
    const [outside, inside] = [host.project, `${host.project}-mounted`];
    await host.ok(["pull", ...signed, "--harness", "claude"]);
    renameSync(outside, inside);
    await container.ok(["pull"], { cwd: inside });
    renameSync(inside, outside);
    await without(container.env.SKILLOCI_HOME, async () => {
      await expectWorking(inProject(outside), { cwd: outside, env: { ...host.env, ...BARE } });
      await host.ok(["pull"]);
      await host.ok(["verify"]);
    });
    renameSync(outside, inside);
    await without(host.home, () => expectWorking(inProject(inside), { cwd: inside, env: container.env }));
  });
});

it("guards and serves from a home that was synced to another path, before any pull there", async () => {
  const user = newUser();
  await user.ok(["pull", ...signed, "--harness", "claude,codex", "--global"]);
  const home = join(scratch(), "another name");
  cpSync(user.home, home, { recursive: true });
  rmSync(user.home, { recursive: true });
  const files = { hooks: join(home, ".codex/hooks.json"), servers: join(home, ".agents/skilloci/kit/.mcp.json") };
  await expectWorking(files, { cwd: user.project, env: { HOME: home, ...BARE } });

  const env = { HOME: home, SKILLOCI_HOME: join(home, "skilloci"), SKILLOCI_CACHE: join(home, "cache") };
  await user.ok(["pull", "--global"], { env });
  await user.ok(["verify", "--global"], { env });
  expect(readFileSync(join(home, ".claude/settings.json"), "utf8")).not.toContain(user.home);
});

it("tells the agent how to get skilloci in a clone that has none", async () => {
  const user = newUser();
  await user.ok(["pull", ...signed, "--harness", "claude", "--vendor"]);
  const [file, options] = [join(user.project, ".claude/settings.json"), { env: { HOME: scratch(), ...BARE } }];
  const sentence = expect.stringMatching(/^skilloci did not start[^.]*npm install[^.]*skilloci pull\.$/m);
  expect(await callHook(file, "SessionStart", options)).toMatchObject({ code: 0, stdout: sentence });
  expect(await callHook(file, "PreToolUse", options)).toMatchObject({ code: 2, stderr: sentence });
});

describe.skipIf(process.platform !== "linux")("a new machine", () => {
  const scripts = resolve(import.meta.dirname, "../scripts");
  const program = `#!/bin/sh\nexec ${command.join(" ")} "$@"\n`;
  const file = `skilloci-linux-${process.arch}`;
  const sums = `${hash("sha256", program)}  ${file}\n`;
  let release, lockfile;

  beforeAll(async () => {
    release = scratch({ [file]: program, SHA256SUMS: sums });
    const user = newUser();
    await user.ok(["pull", ...signed, "--harness", "claude"]);
    lockfile = readFileSync(join(user.project, "skilloci.lock.json"), "utf8");
  });

  it("is set up by the devcontainer feature", async () => {
    const [feature, bin, cwd] = [join(scratch(), "skilloci"), scratch(), scratch({ ".git/HEAD": "" })];
    await execute("cp", ["-RL", join(scripts, "devcontainer"), feature]);
    const build = (options) => execute(join(feature, "install.sh"), [], { env: { ...BARE, TO: bin, ...options } });
    expect((await build({})).code).toBe(2);
    expect((await build({ FROM: release, SHA256: "0".repeat(64) })).code).toBe(3);
    expect((await build({ FROM: release, SHA256: hash("sha256", sums) })).code).toBe(0);

    const options = { cwd, env: { HOME: scratch({ ".claude/settings.json": "{}" }), PATH: `${bin}:${BARE.PATH}` } };
    const start = () => execute("sh", ["-c", json(feature, "devcontainer-feature.json").postStartCommand], options);
    expect(await start()).toMatchObject({ code: 0, stdout: "" });
    writeTree(cwd, { "skilloci.lock.json": lockfile });
    expect(await start()).toMatchObject({ code: 0 });
    await expectWorking(inProject(cwd), options);
  });

  it("is set up by the script for cloud agents", async () => {
    const cwd = scratch({ ".git/HEAD": "", "skilloci.lock.json": lockfile });
    const options = { cwd, env: { ...BARE, HOME: scratch(), SKILLOCI_BIN: scratch() } };
    const args = [join(scripts, "cloud-setup.sh"), release, hash("sha256", sums), "claude"];
    expect(await execute("sh", args, options)).toMatchObject({ code: 0 });
    await expectWorking(inProject(cwd), options);
  });
});

it("gives an inventory that names what is not ours, holds no secret, and outlasts a broken project", async () => {
  const user = newUser();
  const [secret, broken] = ["s3cret-t0ken", scratch({ ".git/HEAD": "" })];
  const hooks = { Stop: [{ hooks: [{ type: "command", command: `skilloci run hook ${secret}` }] }] };
  const server = { command: secret, args: [secret], env: { A: secret }, url: `https://x.example/${secret}` };
  writeTree(user.home, {
    ".claude/settings.json": JSON.stringify({ hooks, enabledPlugins: { "theirs@market": true, "off@market": false } }),
    ".claude.json": JSON.stringify({ projects: { "/somewhere": { mcpServers: { added: server } } } }),
    ".gemini/extensions/native/gemini-extension.json": "{}",
    ".codex/config.toml": `token = ${secret} "`,
  });
  writeTree(user.project, {
    ".mcp.json": JSON.stringify({ mcpServers: { tracker: server } }),
    ".claude/skills/mine/SKILL.md": skillText("mine"),
  });
  await user.ok(["pull", ...signed, "--harness", "claude,gemini"]);
  await user.ok(["allow", "server:local", "--unconfined"]);
  await user.ok(["pull", ...signed, "--harness", "claude"], { cwd: broken });
  writeTree(broken, { "skilloci.lock.json": "{" });

  const policy = join(scratch({ "policy.yaml": "rulez: []" }), "policy.yaml");
  const { code, stdout, stderr } = await user.run(["status", "--all", "--json", "--policy", policy], { cwd: broken });
  expect([code, (stdout + stderr).includes(secret)]).toEqual([0, false]);
  const { host, user: name, projects, others, policyProblems } = JSON.parse(stdout);
  expect(policyProblems).toEqual([`${policy} is not valid`]);
  const named = (parts) => parts.map(({ kind, name }) => `${kind} ${name}`).sort();
  expect([host, name]).toEqual([hostname(), expect.any(String)]);
  expect(named(others)).toEqual(["hook Stop", "plugin native", "plugin theirs@market", "server added"]);
  expect(stdout + stderr).toContain("config.toml cannot be read");
  expect(projects.find(({ root }) => root === broken).problem).toContain("skilloci.lock.json");
  const project = projects.find(({ root }) => root === user.project);
  expect(named(project.others)).toEqual(["server tracker", "skill mine"]);
  expect(project.bundles).toMatchObject([
    {
      digest: json(user.project, "skilloci.lock.json").bundles.kit.digest,
      confinement: { level: expect.stringMatching(/^(sandbox|variables)$/), unconfined: ["server:local"] },
    },
  ]);
});
