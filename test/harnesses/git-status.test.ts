// Hiding our files from git must not hide them from the agent.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { commitFiles } from "../support/following.ts";
import { kitFiles, newLayout, publish } from "../support/kit.ts";
import { snapshot } from "../support/scratch.ts";
import { standingIn } from "../support/team.ts";
import { textOf } from "./loading-kit.ts";
import { HARNESSES, startHarness } from "./support/index.ts";
import { callOf } from "./support/model.ts";

const REFERENCE = "kit-review/references/rules.md";
const MARK = "Reference text 7391.";
const READ_TOOL = /^(read|read_file|readfile|view)$/i;
const PATH_KEYS = ["file_path", "filePath", "path", "absolute_path", "target_file"];

let published: ReturnType<typeof publishKit>;
async function publishKit() {
  const files = {
    ...kitFiles("1.0.0"),
    "skilloci.yaml": "name: kit\nhooks: [{ on: after-tool, run: [node, hooks/guard.mjs] }]\n",
    "hooks/guard.mjs": "\n",
    [`skills/${REFERENCE}`]: `${MARK}\n`,
  };
  return publish(await newPublisher(), newLayout(), "1.0.0", files);
}

/** What the model was sent after it asked for the file. Codex has no read tool: its agent reads through the shell. */
async function read(harness, file) {
  if (harness.name === "codex") return harness.callShell(`cat ${file}`);
  harness.model.nextCall = (tools) => {
    const tool = tools.find(({ name }) => READ_TOOL.test(name));
    const { properties } = tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters;
    return callOf(tool, { [PATH_KEYS.find((key) => key in properties)]: file });
  };
  return harness.ask("Read the file.");
}

describe.each(HARNESSES)("%s", (name) => {
  it("can read a skill's reference file, which git ignores", async () => {
    published ??= publishKit();
    const harness = await startHarness(name);
    const clone = standingIn(harness.skilloci, harness.project);
    await commitFiles(clone, { ".claude/settings.json": '{ "cleanupPeriodDays": 9 }\n' });
    await clone.ok([...(await published).pull, "--harness", `claude,codex,gemini,${harness.id}`, "--yes"]);
    expect((await clone.shown()).join()).not.toContain("SKILL.md");
    await harness.approve();

    const copies = Object.keys(snapshot(clone.project)).filter((path) => path.endsWith(REFERENCE));
    const file = join(
      clone.project,
      copies.find((path) => path.startsWith(".claude") === (name === "claude")),
    );
    expect(await clone.git("check-ignore", file)).toContain(REFERENCE);
    const requests = await read(harness, file);
    expect(requests[0].text).not.toContain(MARK);
    expect(textOf(requests)).toContain(MARK);

    if (name !== "gemini") return;
    rmSync(join(clone.project, ".geminiignore"));
    const refused = textOf(await read(harness, file));
    expect(refused).toContain("ignored by configured ignore patterns");
    expect(refused).not.toContain(MARK);
  });
});
