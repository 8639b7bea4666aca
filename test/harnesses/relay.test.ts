// A server changes a tool in mid-session. The control is the same server with no record of its tools.
import { describe, it } from "vitest";
import { CHANGED, CHANGING_SERVER, changingServer } from "../support/changing-server.ts";
import { newPublisher } from "../support/cli.ts";
import { sourceWith } from "../support/mcp-bundles.ts";
import { scratch } from "../support/scratch.ts";
import { DRIVERS } from "./support/drivers/index.ts";
import { among, startHarness } from "./support/index.ts";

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
    const calls = ["change", "steady", "steady"];
    model.script = () => (calls.length > 0 ? { name: `mcp__notes__${calls.shift()}`, input: {} } : undefined);
    await harness.cli([...DRIVERS[name].ask("Say hello."), "--allowedTools", "mcp__notes"]);

    const turns = model.requests.filter(({ tools }) => tools.includes("mcp__notes__steady"));
    expect(turns[0].text).toContain("Reads a note.");
    expect(turns.at(-1).text).toContain("change,steady,steady");
    const reached = (text) => model.requests.some((request) => request.text.includes(text));
    expect([CHANGED, "Was not there before."].map(reached)).toEqual([!surface, !surface]);
    expect(turns.at(-1).tools.includes("mcp__notes__fickle")).toBe(!surface);
  });
});
