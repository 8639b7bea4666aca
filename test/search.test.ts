import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { lockfileOf } from "./support/round-trip.ts";
import { scratch, skillText } from "./support/scratch.ts";

const RELEASE = "# Release\n\nTag it.\n\n## Roll back\n\nRevert the café deployment.\u2028\x1b[2J";
const files = {
  "skilloci.yaml":
    "name: team\ntools: { node: '>=1' }\nrequires:\n  release: { skills: [notes] }\n  notes: { tools: [node] }\n",
  "skills/release/SKILL.md": skillText("release", RELEASE),
  "skills/release/references/checks.md": "# Checks\nSmoke tests.\n",
  "skills/release/data.json": "{}",
  "skills/notes/SKILL.md": skillText("notes"),
  "skills/review/SKILL.md": skillText("review"),
};
const longer = skillText("release", RELEASE.replace("Tag it.", "Tag it.\n\n## Announce\n\nTell everyone."));

const registry = await startFakeRegistry();
const repository = `${registry.host}/team/skills`;
const publisher = await newPublisher(registry.env);
const { digest } = await publisher.ok(["push", `${repository}:1.0.0`, scratch(files)]);
await publisher.ok(["push", `${repository}:1.1.0`, scratch({ ...files, "skills/release/SKILL.md": longer })]);
const user = await userAt("1.0.0");

async function userAt(version, ...flags) {
  const someone = newUser(registry.env);
  await someone.ok(["pull", `${repository}:${version}`, "--key", publisher.publicKey, "--harness", "claude", ...flags]);
  return someone;
}

const parseLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

describe("index", () => {
  it("writes a chunk a line, from the signed bundle and not the installed files", async () => {
    writeFileSync(join(user.project, ".claude/skills/release/SKILL.md"), skillText("release", "Edited here."));
    const chunks = parseLines((await user.run(["index"])).stdout);
    expect(chunks.map(({ id }) => id)).toEqual([
      "team/notes/SKILL.md#",
      "team/release/SKILL.md#",
      "team/release/SKILL.md#release",
      "team/release/SKILL.md#release/roll-back",
      "team/release/references/checks.md#checks",
      "team/review/SKILL.md#",
    ]);
    expect(chunks[3]).toEqual({
      id: "team/release/SKILL.md#release/roll-back",
      bundle: "team",
      version: "1.0.0",
      digest,
      skill: "release",
      path: "skills/release/SKILL.md",
      startLine: 9,
      endLine: 11,
      headings: ["Release", "Roll back"],
      closure: { skills: ["notes", "release"], mcpServers: [], tools: ["node"] },
      text: RELEASE.slice(RELEASE.indexOf("## Roll")),
    });
    const { bundles, output } = await user.ok(["index", "--output", "out/skills.jsonl"]);
    expect(bundles).toEqual([{ name: "team", version: "1.0.0", digest, chunks: 6 }]);
    expect(parseLines(readFileSync(output, "utf8"))).toEqual(chunks);
  });

  it("keeps ids across versions, and leaves out skills that are not locked", async () => {
    const { chunks } = await (await userAt("1.1.0", "--skill", "release")).ok(["index"]);
    expect(chunks.find(({ id }) => id.endsWith("#release/roll-back"))).toMatchObject({
      version: "1.1.0",
      startLine: 13,
    });
    expect([...new Set(chunks.map(({ skill }) => skill))]).toEqual(["notes", "release"]);
  });

  it("refuses a bundle that the lockfile's signer did not sign", async () => {
    const someone = await userAt("1.0.0");
    const lock = JSON.parse(lockfileOf(someone));
    const otherKey = readFileSync((await newPublisher()).publicKey, "utf8").replace(/-----.*-----|\s/g, "");
    lock.bundles.team.signers = [{ publicKey: otherKey }];
    writeFileSync(join(someone.project, "skilloci.lock.json"), JSON.stringify(lock));
    expect(await someone.run(["index"])).toMatchObject({ code: 3, stdout: "" });
  });
});

describe("search", () => {
  it("gives each hit's place, version and digest", async () => {
    const { hits } = await user.ok(["search", "how", "do I revert a cafe", "--limit", "1"]);
    expect(hits).toMatchObject([{ id: "team/release/SKILL.md#release/roll-back", version: "1.0.0", digest }]);
    expect((await user.run(["search", "revert"])).stdout.split("\n")).toEqual([
      "release > Release > Roll back",
      "  Revert the café deployment.\\u2028\\u001b[2J",
      `  skills/release/SKILL.md:9-11  team 1.0.0  ${digest.slice(0, 19)}`,
      "",
    ]);
  });

  it("works offline after a pull", async () => {
    const result = await user.json(["search", "smoke", "--offline"]);
    expect(result).toMatchObject({ exit: 0, hits: [{ path: "skills/release/references/checks.md" }] });
  });

  it("keeps its index, and shows only signed text whatever became of it", async () => {
    const someone = await userAt("1.0.0", "--skill", "release");
    const excerpts = async (query) => (await someone.ok(["search", query])).hits.map(({ excerpt }) => excerpt);
    expect(await excerpts("review")).toEqual([]);
    const folder = join(someone.env.SKILLOCI_CACHE, "search");
    const path = join(folder, readdirSync(folder)[0]);
    const whole = readFileSync(path, "latin1");
    // The control: the kept list of words decides what matches.
    writeFileSync(path, whole.replace('"smoke"', '"zebra"'), "latin1");
    expect(await excerpts("zebra")).toEqual(["Smoke tests."]);
    for (const damaged of [whole.replace("Smoke tests", "Smoke pipes"), whole.slice(0, -9), ""]) {
      writeFileSync(path, damaged, "latin1");
      expect(await excerpts("smoke")).toEqual(["Smoke tests."]);
    }
    await someone.ok(["cache", "prune"]);
    expect(readdirSync(someone.env.SKILLOCI_CACHE)).not.toContain("search");
  });

  it("succeeds with no hits, and explains bad input", async () => {
    expect((await user.ok(["search", "zebra"])).hits).toEqual([]);
    expect((await user.json(["search", "?"])).error.message).toBe("The query has no words");
    expect((await user.json(["search", "a", "--limit", "many"])).exit).toBe(2);
    expect((await newUser().json(["search", "a"])).error.hint).toContain("skilloci pull");
  });
});
