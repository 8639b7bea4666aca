// The lines that `pull` writes for hooks, run in real shells. test/harnesses/guards.test.ts has the real harnesses.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, it } from "vitest";
import { dist, newPublisher, newUser } from "./support/cli.ts";
import { execute, findProgram, missing } from "./support/programs.ts";
import { releasedCli } from "./support/released.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";

const BARE_PATH = "/usr/bin:/bin";
const GUARD = `case $(cat) in *forbidden*) echo Refused. >&2; exit 2;; *slow*) sleep 30;; esac; own-program`;
const SOURCE = {
  "skilloci.yaml": JSON.stringify({
    name: "kit",
    hooks: [
      { name: "guard", on: "before-tool", tool: "shell", run: ["sh", "guard.sh"], required: true, timeout: 4 },
      { name: "lint", on: "before-tool", tool: ["shell", "edit"], run: "echo Linted. >&2; exit 1" },
      { name: "format", on: "before-tool", tool: "edit", run: "echo Formatted. >&2" },
    ],
    mcpServers: { local: { command: "own-program", args: ["serves"], surface: false } },
  }),
  "skills/one/SKILL.md": skillText("one"),
  "guard.sh": GUARD,
};
const signed = [];

beforeAll(async () => {
  const publisher = await newPublisher();
  signed.push(`oci:${scratch()}:1.0.0`, "--key", publisher.publicKey, "--yes");
  await publisher.ok(["push", signed[0], scratch(SOURCE), "--allow-unpinned"]);
});

/** Someone whose own program is only on their shell's PATH, and whose folders have awkward names. */
function userWithProgram() {
  const user = newUser({ SKILLOCI_HOME: join(scratch(), "it's a $HOME") });
  user.env.PATH += `:${scratch({ "own-program": '#!/bin/sh\necho "$@"\n' })}`;
  const read = (path) => readFileSync(join(user.project, path), "utf8");
  const entries = (path) =>
    JSON.parse(read(path)).hooks.PreToolUse.map(({ matcher, hooks }) => ({ matcher, ...hooks[0] }));
  return { ...user, read, entries };
}

async function pulled(harnesses, ...flags) {
  const user = userWithProgram();
  return { ...user, result: await user.ok(["pull", ...signed, "--harness", harnesses, ...flags]) };
}

const SHELLS = {
  sh: (line) => ["/bin/sh", ["-c", line]],
  // As part of a longer line.
  bash: (line) => [findProgram("bash"), ["-c", `{ ${line}; }`]],
  pwsh: (line) => [findProgram("pwsh"), ["-NoProfile", "-NonInteractive", "-Command", line]],
};

function call(user, shell, { command: line }, command, env = {}, tool_name = "Bash") {
  const input = JSON.stringify({ tool_name, tool_input: { command } });
  const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off", NO_COLOR: "1" };
  return execute(...shell(line), { cwd: user.project, input, env: { ...user.env, ...quiet, ...env } });
}

describe.each(Object.keys(SHELLS))("in %s", (name) => {
  const shell = SHELLS[name];
  it.skipIf(missing(name))("an entry allows and denies, and without a launcher denies only for a guard", async () => {
    const user = await pulled("claude,codex");
    const [personal, shared] = [user.entries(".claude/settings.local.json"), user.entries(".codex/hooks.json")];
    expect(user.read(".codex/hooks.json")).not.toMatch(/\/tmp\/|\$HOME\/bin/);
    // A personal entry needs no variable of the user's shell.
    for (const [entry, env] of [
      [personal[0], { PATH: BARE_PATH, SKILLOCI_HOME: "" }],
      [shared[0], {}],
    ]) {
      expect(await call(user, shell, entry, "ls", env)).toMatchObject({ code: 0 });
      expect(await call(user, shell, entry, "forbidden", env)).toMatchObject({ code: 2, stderr: "Refused.\n" });
    }

    rmSync(join(user.env.SKILLOCI_HOME, "bin"), { recursive: true });
    const advice = expect.stringContaining("npm install");
    expect(await call(user, shell, shared[0], "ls", { PATH: BARE_PATH })).toMatchObject({ code: 2, stderr: advice });
    expect(await call(user, shell, shared[1], "ls", { PATH: BARE_PATH })).toMatchObject({ code: 0, stderr: advice });
  });
});

describe("the entries of a tool event", () => {
  let user;
  beforeAll(async () => {
    user = await pulled("codex,gemini,cursor,qwen,opencode");
  });

  it("start one launcher for a call, and none for a tool that no hook wants", async () => {
    const entries = user.entries(".codex/hooks.json");
    const started = (tool) => entries.filter(({ matcher }) => new RegExp(matcher).test(tool));
    expect(["Bash", "apply_patch", "mcp__db__query"].map((tool) => started(tool).length)).toEqual([1, 1, 0]);
    const { stderr } = await call(user, SHELLS.sh, started("apply_patch")[0], "x", {}, "apply_patch");
    expect(stderr).toMatch(/Formatted.*Linted/s);
    expect(started("Bash")[0].timeout).toBeGreaterThan(4);
  });

  it("do the same in a harness whose hooks are code", async () => {
    const log = join(scratch(), "log");
    const home = scratch({ "bin/skilloci": `#!/bin/sh\necho "$4" >> ${log}\n` });
    const module = join(scratch({ "hooks.mjs": user.read(".opencode/plugins/kit-hooks.js") }), "hooks.mjs");
    const script = `const hooks = await (await import("${pathToFileURL(module)}")).default.server({ directory: "." });
      for (const tool of ["read", "edit", "bash"]) await hooks["tool.execute.before"]({ tool }, { args: {} });`;
    await execute(process.execPath, ["--input-type=module", "-e", script], { env: { SKILLOCI_HOME: home } });
    expect(readFileSync(log, "utf8")).toBe("1_2\n0_1\n");
  });

  it("find the launcher from a shared file with a bare PATH", async () => {
    const [entry] = user.entries(".codex/hooks.json");
    expect(await call(user, SHELLS.sh, entry, "ls", { PATH: BARE_PATH })).toMatchObject({ code: 0 });
    const denied = await call(user, SHELLS.sh, entry, "forbidden", { PATH: BARE_PATH });
    expect(denied).toMatchObject({ code: 2, stderr: expect.stringContaining("Refused.") });
  });

  it("work with no shell", async () => {
    const split = (line) => [line.split(" ")[0], line.split(" ").slice(1)];
    const [entry] = user.entries(".qwen/settings.json");
    expect([
      (await call(user, split, entry, "ls", {}, "run_shell_command")).code,
      (await call(user, split, entry, "forbidden", {}, "run_shell_command")).code,
    ]).toEqual([0, 2]);
  });

  it("leave doctor to say where the guard is in force", async () => {
    const cwd = join(user.project, "apps");
    mkdirSync(cwd);
    const failed = async (options) =>
      (await user.json(["doctor"], options)).checks.flatMap(({ status, message }) =>
        status === "failed" ? [message] : [],
      );
    expect(await failed({})).toEqual([]);
    expect(await failed({ cwd })).toEqual([]);
    rmSync(join(user.home, ".qwen/settings.json"));
    expect(await failed({ cwd })).toContainEqual(
      expect.stringMatching(/^Qwen Code: the required hook guard of kit is not in force here/),
    );
    await user.ok(["pull"]);
  });

  it("leave doctor to say that Codex has not seen them as they now are", async () => {
    const record = `hooks.state."${user.project}/.codex/hooks.json:pre_tool_use:0:0".trusted_hash = "sha256:0"`;
    writeTree(user.home, { ".codex/config.toml": `projects."${user.project}".trust_level = "trusted"\n${record}\n` });
    const { checks } = await user.json(["doctor"]);
    expect(checks.filter(({ kind, message }) => kind === "guard" && message.startsWith("Codex"))).toMatchObject([
      { status: "warning", message: expect.stringContaining("since your last review") },
    ]);
  });

  it("leave doctor to say that a guard is switched off, or that its entry is gone", async () => {
    const settings = JSON.parse(readFileSync(join(user.home, ".gemini/settings.json"), "utf8"));
    writeTree(user.home, { ".gemini/settings.json": JSON.stringify({ ...settings, hooksConfig: { enabled: false } }) });
    rmSync(join(user.project, ".cursor/hooks.json"));
    const { checks } = await user.json(["doctor"]);
    expect(checks.flatMap(({ status, message }) => (status === "failed" ? [message] : [])).sort()).toEqual([
      expect.stringMatching(/^Cursor: .* not in force here: its config file/),
      expect.stringMatching(/^Gemini CLI: .* hooksConfig.enabled turns hooks off/),
    ]);
  });

  it("leave out what the team excluded", async () => {
    const { entries, read } = await pulled("codex,opencode", "--exclude", "hook:guard", "--exclude", "hook:format");
    expect(
      entries(".codex/hooks.json").map(({ command }) => [command.split(" ")[4], /exit (\d) #`$/.exec(command)[1]]),
    ).toEqual([["1", "0"]]);
    expect(read(".opencode/plugins/kit-hooks.js").match(/(?<="position": )\d/g)).toEqual(["1"]);
  });
});

it("gives Cursor its prompt, stop and MCP hooks, and denies in its words", async () => {
  const refusing = (matcher) => [{ matcher, hooks: [{ type: "command", command: "echo Refused. >&2; exit 2" }] }];
  const hooks = { UserPromptSubmit: refusing(), Stop: refusing(), PreToolUse: refusing("mcp__db__.*") };
  const source = scratch({ "skilloci.yaml": "name: kit\n", "hooks/hooks.json": JSON.stringify({ hooks }) });
  const [user, reference] = [userWithProgram(), `oci:${scratch()}:1.0.0`];
  await user.ok(["push", reference, source, "--unsigned"]);
  await user.ok(["pull", reference, "--allow-unsigned", "--harness", "cursor", "--yes"]);
  const written = JSON.parse(user.read(".cursor/hooks.json")).hooks;
  const reply = async (event, payload) => {
    const input = JSON.stringify({ hook_event_name: event, ...payload });
    const { stdout } = await execute(...SHELLS.sh(written[event][0].command), {
      cwd: user.project,
      env: user.env,
      input,
    });
    return JSON.parse(stdout || "{}");
  };
  const reason = expect.stringContaining("Refused.");
  expect(await reply("beforeSubmitPrompt", { prompt: "Go." })).toEqual({ continue: false, user_message: reason });
  expect(await reply("stop")).toEqual({ followup_message: reason });
  const query = (mcp_server_name) => reply("beforeMCPExecution", { tool_name: "query", mcp_server_name });
  expect(await query("db")).toMatchObject({ permission: "deny", user_message: reason });
  expect(await query("other")).toEqual({});
});

it("starts a user's hooks and servers with a bare PATH, once the Node and skilloci that pulled are gone", async () => {
  const user = userWithProgram();
  const [old, node] = [scratch(), scratch()];
  cpSync(dist, old, { recursive: true });
  writeTree(old, { "node.cjs": `process.execPath = ${JSON.stringify(join(old, "node"))};` });
  const pull = [
    "-r",
    join(old, "node.cjs"),
    join(old, "skilloci.cjs"),
    "pull",
    ...signed,
    "--global",
    "--harness",
    "codex,claude",
  ];
  expect(await execute(process.execPath, pull, { cwd: user.project, env: user.env })).toMatchObject({ code: 0 });
  expect(readFileSync(join(user.env.SKILLOCI_HOME, "bin/skilloci"), "utf8")).toContain(join(old, "node"));
  rmSync(old, { recursive: true });
  symlinkSync(process.execPath, join(node, "node"));

  const env = { PATH: `${node}:${BARE_PATH}`, SKILLOCI_HOME: "" };
  const [{ hooks }] = JSON.parse(readFileSync(join(user.home, ".codex/hooks.json"))).hooks.PreToolUse;
  expect([
    (await call(user, SHELLS.sh, hooks[0], "ls", env)).code,
    (await call(user, SHELLS.sh, hooks[0], "forbidden", env)).stderr,
  ]).toEqual([0, "Refused.\n"]);
  const { command, args } = JSON.parse(readFileSync(join(user.home, ".claude.json"))).mcpServers.local;
  expect(await execute(command, args, { env: { HOME: user.home, ...env } })).toMatchObject({
    code: 0,
    stdout: "serves\n",
  });
  expect(readFileSync(join(user.home, ".codex/config.toml"), "utf8")).toMatch(/HTTPS_PROXY.*NODE_EXTRA_CA_CERTS/s);
  await user.ok(["verify", "--global"]);
});

it("runs the release's entries, which are only outdated, and gives up on a slow guard before their harness would", async () => {
  const [user, publisher, reference] = [userWithProgram(), await newPublisher(), `oci:${scratch()}:1.0.0`];
  const source = scratch({
    ...SOURCE,
    "skilloci.yaml": SOURCE["skilloci.yaml"].replace(/"name":"(guard|lint|format)",/g, ""),
  });
  const released = (who, args) =>
    execute(process.execPath, [releasedCli(), ...args], { cwd: who.project, env: who.env });
  await released(publisher, ["push", reference, source, "--allow-unpinned"]);
  await released(user, [
    "pull",
    reference,
    "--key",
    publisher.publicKey,
    "--yes",
    "--harness",
    "claude,codex,opencode",
  ]);
  const { drift } = await user.json(["verify"]);
  expect([...new Set(drift.map(({ problem }) => problem))]).toEqual(["outdated"]);

  const [entry] = user.entries(".claude/settings.json");
  expect([entry.timeout, (await call(user, SHELLS.sh, entry, "ls")).code]).toEqual([4, 0]);
  const slow = await call(user, SHELLS.sh, entry, "slow");
  expect(slow).toMatchObject({ code: 2, stderr: expect.stringMatching(/timed out after [0-3]\b/) });
  await user.ok(["pull"]);
  expect(existsSync(join(user.project, ".claude/settings.local.json"))).toBe(true);
});

it("lint names an argument that may be the bundle's file or the project's, and a matcher that cannot match", async () => {
  const hooks = [
    ["cat", "README.md"],
    ["cat", "${PLUGIN_ROOT}/notes.txt"],
    ["sh", "check"],
  ].map((run) => ({ on: "stop", run }));
  const source = scratch({
    "skilloci.yaml": JSON.stringify({ name: "kit", hooks }),
    "hooks/hooks.json": JSON.stringify({ hooks: { PreToolUse: [{ matcher: "Bash(", hooks: [{ command: "true" }] }] } }),
    ...{ "README.md": "Hello.\n", "notes.txt": "Hello.\n", check: "true\n" },
  });
  const { findings } = await newUser().json(["lint", source]);
  expect(
    findings
      .filter(({ severity }) => severity === "warning")
      .map(({ rule, message }) => `${rule} ${message}`)
      .sort(),
  ).toEqual([expect.stringMatching(/^ambiguous-path .*README\.md/), expect.stringMatching(/^hook-matcher .*Bash\(/)]);
});
