import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { BUILT_IN_PROFILES } from "../lib/harness/catalog.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const SOURCE = {
  "skilloci.yaml": "name: kit\nversion: 1.0.0\ninstructions: AGENTS.md\n",
  "AGENTS.md": "\uFEFFTEAM-TEXT\r\n",
  "rules/always.md": "ALWAYS-TEXT\n",
  "rules/typed.md": "---\nglobs: '*.ts'\n---\nTYPED-TEXT\n",
  "skills/one/SKILL.md": skillText("one"),
};
const signed = [];
let publisher;

beforeAll(async () => {
  publisher = await newPublisher();
  signed.push(`oci:${scratch()}:1.0.0`, "--key", publisher.publicKey, "--yes");
  await publisher.ok(["push", signed[0], scratch(SOURCE)]);
});

async function pulled(harnesses, files = {}, ...flags) {
  const user = newUser();
  writeTree(user.project, files);
  const result = await user.ok(["pull", ...signed, "--harness", harnesses, ...flags]);
  const holding = (text) =>
    Object.keys(snapshot(user.project)).filter((path) => !path.startsWith(".skilloci") && read(path).includes(text));
  const read = (path) => {
    try {
      return readFileSync(join(user.project, path), "utf8");
    } catch {
      return "";
    }
  };
  return { ...user, result, holding, read };
}

it("reaches every harness without a hook", async () => {
  const user = await pulled(BUILT_IN_PROFILES.map(({ id }) => id).join(","));
  const reports = user.result.bundles[0].harnesses;
  const lacking = (component) =>
    reports.filter(({ components }) => !components.find((one) => one.component === component)?.where);
  expect([reports.length, lacking("instructions"), lacking("rules")]).toEqual([BUILT_IN_PROFILES.length, [], []]);
  expect(user.holding("skilloci run")).toEqual([]);
});

it("is added to the project's AGENTS.md, can be switched off, and leaves that file as it was", async () => {
  const user = await pulled("codex", { "AGENTS.md": "Our own.\n" });
  expect(user.read("AGENTS.md")).toMatch(/^Our own\.\n.*ALWAYS-TEXT.*TEAM-TEXT/s);
  expect(user.holding("TYPED-TEXT")).toEqual([]);
  expect(user.read(".git/info/exclude")).not.toContain("AGENTS");
  await user.ok(["disable", "instructions:AGENTS.md", "rule:always"]);
  expect(user.read("AGENTS.md")).toBe("Our own.\n");
});

it("is shown as a capability, and can be excluded", async () => {
  const shown = await publisher.ok(["inspect", ...signed.slice(0, 3)]);
  expect(JSON.stringify(shown.capabilities)).toMatch(/rule always.*AGENTS\.md/);
  const user = await pulled("codex", {}, "--exclude", "instructions:AGENTS.md");
  expect([user.holding("TEAM-TEXT"), user.holding("ALWAYS-TEXT")]).toEqual([[], ["AGENTS.md"]]);
});

it.each([
  ["no file of its own", {}, ["AGENTS.md"]],
  ["a CLAUDE.md that imports AGENTS.md", { "CLAUDE.md": "@AGENTS.md\r\n" }, ["AGENTS.md"]],
  ["a CLAUDE.md", { "CLAUDE.md": "Ours." }, [".claude/rules/kit-instructions-AGENTS.md", "AGENTS.md"]],
  [
    "Codex's override",
    { "AGENTS.override.md": "Mine." },
    [".claude/rules/kit-instructions-AGENTS.md", "AGENTS.override.md"],
  ],
])("is where Claude Code and Codex each read it once, with %s", async (_, files, places) => {
  expect((await pulled("claude,codex", files)).holding("TEAM-TEXT").sort()).toEqual(places);
});

it("points to the CLAUDE.md whose place a new AGENTS.md takes", async () => {
  const user = await pulled("codex", { "CLAUDE.md": "Ours." });
  expect([user.read("CLAUDE.md"), user.read("AGENTS.md")]).toEqual(["Ours.", expect.stringContaining("in CLAUDE.md")]);
  await user.ok(["verify"]);
});

it("has lint name an AGENTS.md that is packed and not installed, and a file that is not there", async () => {
  const rulesFor = async (line) => {
    const source = scratch({ ...SOURCE, "skilloci.yaml": `name: kit\nversion: 1.0.0\nfiles: AGENTS.md\n${line}` });
    return (await publisher.run(["lint", source, "--json"])).stdout;
  };
  expect(await rulesFor("")).toContain("unused-instructions");
  expect(await rulesFor("instructions: ./AGENTS.md")).not.toContain("unused-instructions");
  expect(await rulesFor("instructions: TEAM.md")).toContain("missing-file");
});
