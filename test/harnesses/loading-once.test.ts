// Hooks and the router when things are less simple: no launcher, neighbours, both scopes, a long session.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { afterOneCall, HARMLESS, MARKS, profileOf, SECRET, startWithKit, textOf, timesIn } from "./loading-kit.ts";
import { among, HARNESSES } from "./support/index.ts";
import versions from "./versions.json" with { type: "json" };

function hasHooks(name, scope) {
  return profileOf(name).verified[scope].includes("hooks");
}

describe.each(HARNESSES)("%s", (name) => {
  const hookScope = ["project", "user"].find((scope) => hasHooks(name, scope));
  describe("with the launcher missing", () => {
    it.each([
      ["denies the action for a required hook", true],
      ["carries on for any other hook", false],
    ])("%s", async (_, required) => {
      const harness = await startWithKit(name, { required, launcher: false });
      await harness.pull(hookScope);
      rmSync(join(harness.env.SKILLOCI_HOME, "bin"), { recursive: true });
      expect(textOf(await harness.callShell(HARMLESS)).includes("sum-42")).toBe(!required);
    });
  });

  // Else a harness that was started from this one's shell would have its hooks stand down.
  const guestVariable = profileOf(name).hooks.guest?.variable;
  if (guestVariable)
    it("keeps the variable that marks its hooks out of the agent's shell", async () => {
      const harness = await startWithKit(name);
      await harness.pull("project");
      const requests = await harness.callShell(`printenv ${guestVariable} || printf is-%s unset`);
      expect(harness.hookCalls()).not.toHaveLength(0);
      expect(textOf(requests)).toContain("is-unset");
    });

  it("runs a hook once beside its neighbours' files and at both scopes", async () => {
    const harness = await startWithKit(name);
    const everyone = [...new Set(Object.keys(versions).map((other) => profileOf(other).id))];
    await harness.pull("project", everyone);
    const last = await afterOneCall(harness);
    const beforeTool = () => harness.hookCalls().filter((call) => call.hook_event_name === "PreToolUse").length;
    expect(timesIn(last, MARKS.router)).toBe(1);
    // Copilot reads both AGENTS.md and GEMINI.md, which Codex and Gemini CLI each need.
    if (name !== "copilot") expect(timesIn(last, MARKS.instructions)).toBe(1);
    expect(harness.localSecret()).toBe(`is ${SECRET}`);
    const earlier = beforeTool();
    expect(earlier).toBe(Number(hasHooks(name, "project")));

    await harness.pull("user", everyone);
    const atBoth = await afterOneCall(harness);
    expect(beforeTool() - earlier).toBe(1);
    const starts = harness.hookCalls().filter((call) => call.hook_event_name === "SessionStart");
    expect(starts).toHaveLength(earlier + 1);
    expect(timesIn(atBoth, MARKS.start)).toBe(profileOf(name).hooks.unheard?.includes("session-start") ? 0 : 1);
    if (["hook", "plugin"].includes(profileOf(name).router.channel)) expect(timesIn(atBoth, MARKS.router)).toBe(1);
  });
});

describe.each(among("claude", "codex", "opencode", "opencode2", "pi"))("%s after compaction", (name) => {
  it("has the router once", async () => {
    const harness = await startWithKit(name);
    await harness.pull("project");
    expect(timesIn((await harness.compact()).at(-1), MARKS.router)).toBe(1);
  });
});

describe.each(among("claude", "codex", "qwen"))("%s in a resumed session", (name) => {
  it("has the router once", async () => {
    const harness = await startWithKit(name);
    await harness.pull("project");
    await harness.ask();
    await harness.cli(name === "codex" ? ["exec", "resume", "--last", "Carry on."] : ["-c", "-p", "Carry on."]);
    const resumed = harness.model.requests.find(({ text, tools }) => tools.length > 0 && text.includes("Carry on."));
    expect(resumed.text).toContain("Say hello.");
    expect(timesIn(resumed, MARKS.router)).toBe(1);
  });
});
