// What makes a cell of the matrix `verified`: each claim of a profile is checked here against the real program.
import { describe, expect, it } from "vitest";
import { BUILT_IN_PROFILES } from "../../lib/harness/catalog.ts";
import { EVENTS } from "../../lib/harness/profiles/hooks/shared.ts";
import { pluginEventName } from "../../lib/launch/hook/protocol.ts";
import { snapshot, writeTree } from "../support/scratch.ts";
import { afterOneCall, HARMLESS, MARKS, profileOf, SECRET, startWithKit, textOf, timesIn } from "./loading-kit.ts";
import { HARNESSES } from "./support/index.ts";
import versions from "./versions.json" with { type: "json" };

const PROJECTS_OWN = "PROJECT-AGENTS-MARK";
const FORBIDDEN = "printf forbidden-%s 42";
// A one-shot run does not wait for these, or never fires them.
const UNSEEN_EVENTS = { droid: "prompt", kimi: "after-tool" };

/** For each component, what shows that the harness loaded it. `last` is the request after one shell call. */
const PROOFS = {
  skills: (_, last) => expect(last.text).toContain(MARKS.skill),
  router: (_, last) => expect(timesIn(last, MARKS.router)).toBe(1),
  bindings: (_, last) => expect(timesIn(last, MARKS.binding)).toBe(1),

  instructions({ name }, last) {
    const marks = [MARKS.instructions, MARKS.rule, PROJECTS_OWN];
    // Gemini CLI never reads AGENTS.md.
    expect(marks.map((mark) => timesIn(last, mark))).toEqual([1, 1, name === "gemini" ? 0 : 1]);
  },

  async agents(harness, last) {
    const listing = harness.name === "grok" ? (await harness.cli(["inspect", "--json"])).stdout : last.text;
    expect(listing).toContain(MARKS.agent);
  },

  async commands(harness, last, scope) {
    if (!profileOf(harness.name).commands) return expect(last.text).toContain("probe-command");
    // Gemini CLI expands no command in a one-shot run to which a session-start hook has added text.
    const runner = harness.name === "gemini" ? await startWithKit("gemini", { events: [] }) : harness;
    if (runner !== harness) await runner.pull(scope);
    const requests = await runner.runCommand("probe-command", "with-words");
    expect(textOf(requests)).toContain(`${MARKS.command} with-words`);
  },

  mcpServers(harness) {
    expect(harness.localSecret()).toBe(`is ${SECRET}`);
    expect(harness.remoteSecret()).toBe(`Bearer ${SECRET}`);
  },

  async hooks(harness, last) {
    const { events, unheard = [] } = profileOf(harness.name).hooks;
    const calls = harness.hookCalls();
    const fired = calls.map((call) => call.hook_event_name);
    // The kit has a hook on each of the five usual events, and on no further one.
    const expected = Object.keys(EVENTS).filter((event) => event in events && event !== UNSEEN_EVENTS[harness.name]);
    expect(fired).toEqual(expect.arrayContaining(expected.map(pluginEventName)));
    expect(fired.filter((event) => ["SessionStart", "PreToolUse"].includes(event))).toHaveLength(2);
    expect(calls).toContainEqual(
      expect.objectContaining({ tool_name: "Bash", tool_input: expect.objectContaining({ command: HARMLESS }) }),
    );
    expect(timesIn(last, MARKS.start)).toBe(unheard.includes("session-start") ? 0 : 1);
    expect(last.text.includes(MARKS.after)).toBe(!unheard.includes("after-tool"));

    const sent = textOf(await harness.callShell(FORBIDDEN));
    expect(sent).not.toContain("forbidden-42");
    expect(sent).toContain(MARKS.denial);
    expect(sent.includes(MARKS.stop), "a denied stop").toBe(expected.includes("stop"));

    if (!expected.includes("prompt")) return;
    expect(last.text.includes(MARKS.prompt), "a prompt hook's text").toBe(!unheard.includes("prompt"));
    expect(await harness.ask("A forbidden wish.").then(textOf, () => "")).not.toContain("forbidden wish");
    expect(harness.hookCalls()).toContainEqual(expect.objectContaining({ prompt: expect.stringContaining("wish") }));
  },
};

it("covers every harness and version that a profile calls verified", () => {
  const claimed = BUILT_IN_PROFILES.flatMap(
    ({ id, verified }) => verified?.versions.map((one) => `${id} ${one}`) ?? [],
  );
  const tested = Object.entries(versions).map(([name, { version }]) => `${profileOf(name).id} ${version}`);
  expect(claimed.sort()).toEqual(tested.sort());
});

describe.each(HARNESSES)("%s", (name) => {
  describe.each(["project", "user"])("at %s scope", (scope) => {
    let session: ReturnType<typeof start>;
    async function start() {
      const harness = await startWithKit(name);
      writeTree(harness.project, { "AGENTS.md": `${PROJECTS_OWN}\n` });
      await harness.pull(scope);
      expect(JSON.stringify([snapshot(harness.project), snapshot(harness.env.SKILLOCI_HOME)])).not.toContain(SECRET);
      return [harness, await afterOneCall(harness)];
    }

    // Hooks go first, because any further session adds to their log.
    const claims = profileOf(name).verified[scope];
    it.each(claims.toSorted((a, b) => Number(b === "hooks") - Number(a === "hooks")))("loads %s", async (component) => {
      session ??= start();
      await PROOFS[component](...(await session), scope);
    });

    it("still verifies once the harness has run", async () => {
      session ??= start();
      const [harness] = await session;
      await harness.skilloci.ok(["verify", ...(scope === "user" ? ["--global"] : [])]);
    });
  });
});
