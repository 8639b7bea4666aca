// The dispatch entry, run as a harness runs it. test/harnesses/guards.test.ts has the real harnesses.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { createContext } from "../lib/context.ts";
import { runDispatch } from "../lib/launch/hook/dispatch.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { execute } from "./support/programs.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const layout = scratch();
let publisher;
let calls = 0;

beforeAll(async () => {
  publisher = await newPublisher();
  for (const version of ["1.0.0", "2.0.0"]) {
    const hooks = [{ name: "guard", on: "before-tool", tool: "shell", run: ["sh", "guard.sh"], required: true }];
    const source = scratch({
      "skilloci.yaml": JSON.stringify({ name: "kit", hooks }),
      "skills/one/SKILL.md": skillText("one"),
      "guard.sh": `echo ${version} >> "$HOME/runs"; . "$PLUGIN_ROOT/rules.sh"`,
      "rules.sh": "if grep -q forbidden; then echo Refused. >&2; exit 2; fi",
    });
    await publisher.ok(["push", `oci:${layout}:${version}`, source]);
  }
});

function pull(harnesses, version = "1.0.0") {
  return ["pull", `oci:${layout}:${version}`, "--key", publisher.publicKey, "--harness", harnesses, "--yes"];
}

function linesIn(file, event = "BeforeTool") {
  return JSON.parse(readFileSync(file, "utf8")).hooks[event].map(({ hooks }) => hooks[0].command);
}

/** Starts each line for one tool call, and gives whether it was denied and which versions of the guard ran. */
async function call(user, lines, cwd, command = "forbidden", tool_name = "run_shell_command") {
  const runs = join(user.home, "runs");
  writeFileSync(runs, "");
  mkdirSync(cwd, { recursive: true });
  const input = JSON.stringify({ session_id: `s${calls++}`, cwd, tool_name, tool_input: { command } });
  const results = await Promise.all(
    lines.map((line) => execute("/bin/sh", ["-c", line], { cwd, input, env: user.env })),
  );
  const denied = results.some(({ code, stdout }) => code === 2 || stdout.includes('"deny"'));
  return { denied, ran: readFileSync(runs, "utf8").match(/.+/g) ?? [] };
}

const CLAUDE = ".claude/settings.local.json";
const DENIED = { denied: true, ran: ["1.0.0"] };
const UNTOUCHED = { denied: false, ran: [] };

describe("the dispatch entry", () => {
  it("runs a project's hooks once, in that project alone, and goes with the last bundle that needs it", async () => {
    const user = newUser();
    const [settings, second] = [join(user.home, ".gemini/settings.json"), scratch()];
    const own = '{\n    "theme": "dark"\n}\n';
    writeTree(user.home, { ".gemini/settings.json": own });
    expect((await user.ok([...pull("gemini"), "--dry-run"])).dispatch).toMatchObject([{ path: settings }]);
    expect((await user.ok(pull("codex"))).dispatch).toBeUndefined();
    expect(readFileSync(settings, "utf8")).toBe(own);
    expect((await user.run(pull("gemini"))).stdout).toContain("Wrote a dispatch entry in");

    const lines = linesIn(settings);
    const inside = join(user.project, "apps/api");
    expect(await call(user, lines, inside)).toEqual(DENIED);
    expect(await call(user, lines, inside, "ls")).toEqual({ ...DENIED, denied: false });
    const both = [...lines, ...linesIn(join(user.project, ".gemini/settings.json"))];
    expect(await call(user, both, user.project)).toEqual(DENIED);
    expect(await call(user, lines, scratch())).toEqual(UNTOUCHED);
    // A repository's own lockfile and receipt make nothing run.
    const clone = join(scratch(), "clone");
    cpSync(user.project, clone, { recursive: true });
    expect(await call(user, lines, clone)).toEqual(UNTOUCHED);
    renameSync(user.project, `${user.project}-moved`);
    expect(await call(user, lines, `${user.project}-moved/apps`)).toEqual(DENIED);
    renameSync(`${user.project}-moved`, user.project);

    expect((await user.ok(pull("gemini", "2.0.0"), { cwd: second })).dispatch).toBeUndefined();
    expect(await call(user, lines, join(second, "src"))).toEqual({ denied: true, ran: ["2.0.0"] });
    await user.ok(["remove", "kit"]);
    expect([linesIn(settings), await call(user, lines, inside)]).toEqual([lines, UNTOUCHED]);
    expect((await user.ok(["remove", "kit"], { cwd: second })).dispatch).toMatchObject([{ needed: false }]);
    expect(readFileSync(settings, "utf8")).toBe(own);
  });

  it("in managed settings, runs only bundles whose signer the machine's policy names, global ones too", async () => {
    const user = newUser();
    await user.ok([...pull("gemini"), "--global"]);
    const stranger = await newPublisher();
    // The launcher counts its time from the start of the process, which here is the test's.
    vi.spyOn(process, "uptime").mockReturnValue(0);
    const policyFor = ({ publicKey }) =>
      JSON.stringify({ rules: [{ prefix: "oci:/", signers: [{ key: publicKey }] }] });
    const denies = async (files) => {
      const context = createContext({ cwd: scratch(), env: user.env });
      const input = JSON.stringify({ tool_name: "run_shell_command", tool_input: { command: "forbidden" } });
      const machine = { ...context, dirs: { ...context.dirs, machineConfig: scratch(files) } };
      const { stdout } = await runDispatch(["gemini", "BeforeTool", "managed"], Buffer.from(input), machine);
      return stdout.includes("Refused.");
    };
    expect(await denies({ "policy.yaml": policyFor(publisher) })).toBe(true);
    writeTree(user.env.SKILLOCI_HOME, { "policy.yaml": policyFor(publisher) });
    expect([await denies({ "policy.yaml": policyFor(stranger) }), await denies({})]).toEqual([false, false]);
  });
});

describe("a guard", () => {
  it("denies when one of its files is empty, which verify reports and pull --auto repairs", async () => {
    const user = newUser();
    await user.ok(pull("gemini,claude"));
    const [settings, inside] = [join(user.home, ".gemini/settings.json"), join(user.project, "src")];
    const [dispatch, personal] = [linesIn(settings), linesIn(join(user.project, CLAUDE), "PreToolUse")];
    const store = join(user.env.SKILLOCI_HOME, "store");
    const tree = join(store, "code", /run hook (\w+)/.exec(personal[0])[1], "tree");
    const script = join(user.env.SKILLOCI_HOME, "bin/skilloci");
    const record = join(store, "hooks", readdirSync(join(store, "hooks"))[0]);
    for (const file of [script, join(tree, "guard.sh"), join(tree, "rules.sh"), record]) {
      writeFileSync(file, "");
      expect(await call(user, dispatch, inside, "ls"), file).toEqual({ denied: true, ran: [] });
      expect(await call(user, personal, inside, "ls", "Bash"), file).toEqual({ denied: true, ran: [] });
      expect(await call(user, dispatch, scratch(), "ls"), file).toEqual(UNTOUCHED);
      expect((await user.json(["verify"])).exit, file).toBe(4);
      await user.ok(["pull", "--auto"]);
      expect(await call(user, dispatch, inside, "ls"), file).toEqual({ ...DENIED, denied: false });
    }
    rmSync(settings);
    expect((await user.json(["verify"])).drift).toMatchObject([{ path: settings, problem: "missing" }]);
    await user.ok(["pull", "--auto"]);
    expect(linesIn(settings)).toEqual(dispatch);
  });

  it("keeps its bundle from a harness that cannot run it, until the user excludes it", async () => {
    const user = newUser();
    const skills = () =>
      [".agents/skills/one", ".gemini/skills/one"].map((path) => existsSync(join(user.project, path)));
    expect((await user.run(pull("gemini,amp"))).stderr).toMatch(/kit is not installed for Amp.*--exclude hook:guard/);
    expect(skills()).toEqual([false, true]);
    expect((await user.ok(["verify"])).warnings).toMatchObject([{ kind: "withheld" }]);
    expect((await user.json(["verify", "--strict"])).exit).toBe(4);
    await user.ok([...pull("gemini,amp"), "--exclude", "hook:guard"]);
    expect(skills()).toEqual([true, false]);
    await user.ok(["verify", "--strict"]);
    const { exit, error } = await user.json([...pull("agents"), "--plugin-dir", "plugin"]);
    expect([exit, error.message]).toEqual([2, expect.stringContaining("cannot hold a required guard")]);
  });

  it("is named by pull when a setting turns hooks off", async () => {
    const user = newUser();
    writeTree(user.home, { ".claude/settings.json": '{"disableAllHooks":true}' });
    expect((await user.ok(pull("claude"))).next).toContainEqual(expect.stringContaining("no required guard runs"));
  });

  it("is the worktree's own release, though the harness reads the main checkout's entry too", async () => {
    const user = await newTeammate({ "README.md": "" });
    const worktree = join(scratch(), "next");
    await user.git("worktree", "add", worktree);
    await user.ok(pull("claude"));
    const main = linesIn(join(user.project, CLAUDE), "PreToolUse");
    expect(await call(user, main, worktree, "forbidden", "Bash")).toEqual(DENIED);
    await user.ok(pull("claude", "2.0.0"), { cwd: worktree });
    const dispatch = linesIn(join(user.home, ".claude/settings.json"), "PreToolUse");
    const all = [...main, ...dispatch, ...linesIn(join(worktree, CLAUDE), "PreToolUse")];
    expect(await call(user, all, worktree, "forbidden", "Bash")).toEqual({ denied: true, ran: ["2.0.0"] });
    expect(await call(user, [...main, ...dispatch], user.project, "forbidden", "Bash")).toEqual(DENIED);
  });

  it("comes back with its branch, around a file that the user added to a skill", async () => {
    const user = await newTeammate({ "README.md": "" });
    await user.git("branch", "bare");
    await user.ok(pull("claude"));
    await user.commit();
    await user.ok(["follow"]);
    const skill = join(user.project, ".claude/skills/one");
    writeTree(skill, { "notes.md": "Mine." });
    await user.git("switch", "bare");
    // `follow` takes no guard away by itself.
    await user.ok(["remove", "kit"]);
    expect(readdirSync(skill)).toEqual(["notes.md"]);
    await user.git("switch", "main");
    expect(readdirSync(skill).sort()).toEqual(["SKILL.md", "notes.md"]);
    const lines = linesIn(join(user.project, CLAUDE), "PreToolUse");
    expect(await call(user, lines, user.project, "forbidden", "Bash")).toEqual(DENIED);
  });
});
