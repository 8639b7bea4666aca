// A server changes a tool in mid-session. The control is the same server with no record of its tools.
import { describe, it } from "vitest";
import { CHANGED, CHANGING_SERVER, changingServer } from "../support/changing-server.ts";
import { newPublisher } from "../support/cli.ts";
import { sourceWith } from "../support/mcp-bundles.ts";
import { scratch } from "../support/scratch.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, startHarness } from "./support/index.ts";
import { shellCall } from "./support/model.ts";

const ROWS = among("claude").flatMap((name) => [true, false].map((surface) => ({ name, surface })));

describe.concurrent("a tool that changes in mid-session", () => {
  it.for(ROWS)("in $name, recorded: $surface", { timeout: 300_000 }, async ({ name, surface }, { expect }) => {
    const [publisher, place] = [await newPublisher(), `oci:${scratch()}:1.0.0`];
    const source = sourceWith({ notes: changingServer(surface ? {} : { surface }) }, { "server.cjs": CHANGING_SERVER });
    await publisher.ok(["pin", source]);
    await publisher.ok(["push", place, source]);
    const harness = await startHarness(name);
    const { model, skilloci } = harness;
    await skilloci.ok(["pull", place, "--key", publisher.publicKey, "--harness", name, "--yes"]);
    await harness.approve();
    const calls = ["change", "steady", "fickle", "steady"];
    model.script = (tools) => {
      const find = (suffix) => tools.find((tool) => tool.name.endsWith(`_${suffix}`))?.name;
      // A harness may connect its servers in the background.
      if (!find("steady")) return shellCall(tools, "sleep 1");
      if (calls[0] === "fickle" && !find("fickle")) calls.shift();
      return calls.length > 0 ? { name: find(calls.shift()), input: {} } : undefined;
    };
    await harness.cli([...DRIVERS[name].ask("Say hello."), "--allowedTools", "mcp__notes"]);

    const reached = (text) => model.requests.some((request) => request.text.includes(text));
    const served = surface ? "change,steady,steady" : "change,steady,fickle,steady";
    expect(["Reads a note.", served].map(reached)).toEqual([true, true]);
    expect(reached("Was not there before.")).toBe(!surface);
    // This has no control: Claude Code takes up a new tool, but keeps the description that it first sent.
    if (surface) expect(reached(CHANGED)).toBe(false);
  });
});
