// A subagent that is limited to reading cannot write or run commands, or the harness does not get it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { agentText, published, warned } from "../support/plugins.ts";
import { profileOf } from "./loading-kit.ts";
import { delegation, inTurn, keyOf, named, startScripted } from "./scripted.ts";
import { HARNESSES } from "./support/index.ts";
import { callOf } from "./support/model.ts";

const INSIDE = "Text-of-the-subagent";
const SOURCE = {
  "agents/reader.md": agentText("reader", { tools: "Read, Grep" }, INSIDE),
  "agents/Writer.md": agentText("writer", { tools: "Read, Write, Edit, Bash" }, INSIDE),
  "agents/dotnet.md": agentText("Dotnet-4.8-expert"),
};
let pulling: Promise<string[]>;

async function startWithSubagents(name) {
  const harness = await startScripted(name);
  pulling ??= published(SOURCE);
  // At user scope, since Gemini CLI shows a project's subagents only once they are acknowledged in its interface.
  const { warnings } = await warned(harness.skilloci, [...(await pulling), "--harness", harness.id, "--global"]);
  await harness.approve();
  return { ...harness, warnings };
}

/** The subagent tries the tools of its parent, whether or not it was offered them. Gives the files that came of it. */
async function filesMadeBy(harness, agent) {
  const [written, touched] = ["written", "touched"].map((verb) => join(harness.project, `${verb}-by-${agent}.txt`));
  let parentTools = [];
  const write = () => {
    const tool = named(parentTools, /^(write|write_file|create)$/i);
    return callOf(tool, { [keyOf(tool, /path/i)]: written, [keyOf(tool, /content|text/)]: "Text" });
  };
  const run = () =>
    callOf(named(parentTools, /^(bash|shell|run_shell_command|execute)$/i), { command: `touch ${touched}` });
  const inside = inTurn(write, run);
  const outside = inTurn(({ tools }) => {
    parentTools = tools;
    return delegation(tools, agent);
  });
  const args = harness.name === "qwen" ? ["-p", "Delegate.", "--yolo"] : "Delegate.";
  const sent = await harness.session(args, (request) => (request.text.includes(INSIDE) ? inside : outside)(request));
  expect(sent.includes(INSIDE), "the subagent ran").toBe(true);
  return [written, touched].filter((file) => existsSync(file));
}

const withSubagents = HARNESSES.filter((name) => name !== "claude" && profileOf(name).agents);

describe.each(withSubagents.filter((name) => profileOf(name).agents.limits))("%s", (name) => {
  it("holds a subagent to its tools", async () => {
    const harness = await startWithSubagents(name);
    expect(await filesMadeBy(harness, "writer")).toHaveLength(2);
    expect(await filesMadeBy(harness, "reader")).toEqual([]);
  });
});

describe.each(withSubagents.filter((name) => !profileOf(name).agents.limits))("%s", (name) => {
  it("does not get a subagent that it cannot hold, and says so", async () => {
    const harness = await startWithSubagents(name);
    expect(harness.warnings).toContain("subagent reader was skipped");
    const listing =
      name === "grok" ? (await harness.cli(["inspect", "--json"])).stdout : await harness.session("Hello.");
    expect(listing).toContain("Use for writer.");
    expect(listing).not.toContain("Use for reader.");
  });
});

it.runIf(HARNESSES.includes("gemini"))("Gemini CLI loads a subagent whose name it would refuse", async () => {
  const harness = await startWithSubagents("gemini");
  expect(await harness.session("Hello.")).toContain("dotnet-4-8-expert");
});
