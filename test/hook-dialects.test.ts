import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { DIALECT_PLUGINS, REASON } from "./support/dialect-plugins.ts";
import { entriesOf } from "./support/fleet.ts";
import { newLayout, publish } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { runReleased } from "./support/released.ts";
import { scratch } from "./support/scratch.ts";

const start = ({ project, env }, line, input) => execute("sh", ["-c", line], { cwd: project, env, input });
const bash = (command) => JSON.stringify({ tool_name: "Bash", tool_input: { command } });

async function expectGuarded(user) {
  const { PreToolUse } = entriesOf(user.project);
  expect(await start(user, PreToolUse, bash("echo FORBIDDEN"))).toMatchObject({ code: 2, stderr: `${REASON}\n` });
  expect(await start(user, PreToolUse, bash("echo fine"))).toMatchObject({ code: 0, stderr: "" });
}

describe.skipIf(missing("sh"))("a guard in another harness's dialect", () => {
  it("denies on Claude Code, and is installed for Cursor under its own event", async () => {
    const { pull } = await publish(await newPublisher(), newLayout(), "1.0.0", DIALECT_PLUGINS.cursor());
    const user = newUser();
    await user.ok([...pull, "--harness", "claude,cursor"]);
    await expectGuarded(user);
    const { hooks } = JSON.parse(readFileSync(join(user.project, ".cursor/hooks.json"), "utf8"));
    const event = JSON.stringify({ hook_event_name: "beforeShellExecution", command: "echo FORBIDDEN" });
    const { stdout } = await start(user, hooks.beforeShellExecution[0].command, event);
    expect(JSON.parse(stdout)).toMatchObject({ permission: "deny", agent_message: REASON });
  });

  it.each(["cursor", "copilot", "gemini"])("denies when the last release published it for %s", async (id) => {
    const [publisher, user, reference] = [await newPublisher(), newUser(), `${newLayout()}:1.0.0`];
    await runReleased("6b97ab5", publisher, ["push", reference, scratch(DIALECT_PLUGINS[id]())]);
    await runReleased("6b97ab5", user, ["pull", reference, "--key", publisher.publicKey, "--harness", "claude"]);
    await user.ok(["pull"]);
    await expectGuarded(user);
    // `failClosed` made it required.
    expect((await start(user, entriesOf(user.project).PreToolUse, "{")).code).toBe(2);
  });
});
