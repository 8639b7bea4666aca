import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { scratch, skillText, snapshot } from "./support/scratch.ts";

const first = { "skilloci.yaml": "name: team\n", "skills/review/SKILL.md": skillText("review", "Read it.") };
const reworded = { ...first, "skills/review/SKILL.md": skillText("review", "Read it twice.\x1b[2J") };
const capable = {
  ...first,
  "skilloci.yaml": `name: team
hooks:
  - { on: before-tool, tool: shell, run: [node, hooks/guard.mjs] }
mcpServers:
  tracker: { type: http, url: "https://mcp.example.com/v1", surface: false, headers: { Authorization: "Bearer \${TRACKER_TOKEN}" } }
`,
  "hooks/guard.mjs": "process.exit(0);\n",
  "commands/ship.md": "---\nallowed-tools: Bash(git status)\n---\nState: !`git status`\n",
};

const repository = `oci:${scratch()}`;
const at = (version) => `${repository}:${version}`;
const labels = (list) => list.map(({ kind, name }) => `${kind} ${name}`);
const [publisher, stranger] = await Promise.all([newPublisher(), newPublisher()]);

beforeAll(async () => {
  await publisher.ok(["push", at("1.0.0"), scratch(first)]);
  await publisher.ok(["push", at("1.0.1"), scratch(reworded)]);
  await publisher.ok(["push", at("1.1.0"), scratch(capable)]);
  await stranger.ok(["push", at("1.2.0"), scratch(first)]);
});

describe("diff", () => {
  it("lists all that can newly run or reach out, and installs nothing", async () => {
    const user = newUser();
    const before = snapshot(user.project);
    const result = await user.ok(["diff", at("1.0.0"), at("1.1.0"), "--key", publisher.publicKey]);
    expect(labels(result.capabilities.added)).toEqual([
      "hook before-tool (shell)",
      "server tracker",
      "inline-code command ship",
      "host mcp.example.com",
      "secret TRACKER_TOKEN",
      "allowed-tool command ship: Bash(git status)",
      "script hooks/guard.mjs",
    ]);
    expect(result).toMatchObject({
      needsApproval: true,
      before: { version: "1.0.0", signer: expect.any(String) },
      after: { version: "1.1.0", digest: expect.stringMatching(/^sha256:/) },
      skills: [],
      commands: [{ name: "ship", change: "added" }],
    });
    expect(snapshot(user.project)).toEqual(before);
  });

  it("needs approval for going back only because a guard goes", async () => {
    const { needsApproval, capabilities } = await newUser().ok(["diff", at("1.1.0"), at("1.0.0")]);
    expect([needsApproval, capabilities.removed.length]).toEqual([true, 7]);
    expect(capabilities).toMatchObject({ added: [], changed: [], loosened: [{ name: "hook guard" }] });
  });

  it.each([
    ["text", "      +Read it twice.\\u001b[2J\n"],
    ["markdown", "\n+Read it twice.\\u001b[2J\n```\n"],
  ])("shows changed lines as %s, with control characters made visible", async (format, line) => {
    const { code, stdout } = await newUser().run(["diff", at("1.0.0"), at("1.0.1"), "--patch", "--format", format]);
    expect(code).toBe(0);
    expect(stdout).toContain(line);
    expect(stdout).toContain("Nothing new can run or reach out.");
    expect(stdout).toContain("No signature was verified for either version.");
  });

  it("shows a signer whom the lockfile does not list", async () => {
    const user = newUser();
    await user.ok(["pull", at("1.0.0"), "--key", publisher.publicKey, "--harness", "claude"]);
    const result = await user.ok(["diff", at("1.0.0"), at("1.2.0")]);
    expect(result).toMatchObject({
      needsApproval: true,
      before: { signer: expect.any(String) },
      after: { signer: null },
    });
    expect(result.capabilities.added).toMatchObject([
      { kind: "signer", name: expect.stringContaining("not verified") },
    ]);
  });

  it("refuses a version that the given key did not sign, and an unknown format", async () => {
    const user = newUser();
    expect((await user.json(["diff", at("1.0.0"), at("1.2.0"), "--key", publisher.publicKey])).exit).toBe(3);
    expect((await user.json(["diff", at("1.0.0"), at("1.0.1"), "--format", "html"])).exit).toBe(2);
  });
});
