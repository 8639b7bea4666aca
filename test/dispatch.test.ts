// The dispatch entry, run as a harness runs it. test/harnesses/guards.test.ts has the real harnesses.
import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { execute } from "./support/programs.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";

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
});
