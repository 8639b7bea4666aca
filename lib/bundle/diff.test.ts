import { describe, expect, it } from "vitest";
import { bundleOf, capabilitiesIn, diffTo, GUARD, MEMORY } from "../../test/support/bundle-changes.ts";
import { needsYes } from "./capabilities/compare.ts";

const labels = (list) => list.map(({ kind, name }) => `${kind} ${name}`);

describe("what needs approval", () => {
  const remote = {
    type: "http",
    url: "https://me:pw@api.example.com/mcp",
    headers: { Authorization: "Bearer ${TOKEN}" },
  };
  it.each([
    [{ hooks: [GUARD, { on: "stop", shell: "echo" }] }, ["hook stop"], []],
    [{ hooks: [{ ...GUARD, required: true }] }, [], ["hook before-tool (shell)"]],
    [{ files: { "hooks/guard.mjs": "new" } }, [], ["script hooks/guard.mjs"]],
    [{ files: { "hooks/rules.json": "[1]" } }, [], ["data hooks/rules.json"]],
    [{ files: { "skills/a/run.py": "", "lib/common": "" } }, ["script lib/common", "script skills/a/run.py"], []],
    [{ executable: ["README.md"] }, ["script README.md"], []],
    [{ hooks: [GUARD, { on: "stop", shell: 'sh "${ROOT}/README.md"' }] }, ["hook stop", "script README.md"], []],
    [{ mcpServers: { memory: MEMORY, api: remote } }, ["server api", "host api.example.com", "secret TOKEN"], []],
    [{ mcpServers: { memory: { ...MEMORY, env: { A: "${KEY}" } } } }, ["secret KEY"], ["server memory"]],
    [{ pin: { integrity: "sha512-b" } }, [], ["package memory: memory"]],
    [{ pin: { tool: "b" } }, [], ["tool memory/recall"]],
    [{ files: { "skills/a/SKILL.md": "---\nallowed-tools: Bash\n---\n" } }, ["allowed-tool skill a: Bash"], []],
    [{ files: { "commands/go.md": "!`git status`" } }, ["inline-code command go"], []],
    [{ router: "a" }, ["router a"], []],
    [{ files: { "own/x.json": "" }, adapters: { acme: { files: "own" } } }, ["adapter-file own/x.json"], []],
  ])("%j", (changes, added, changed) => {
    const diff = diffTo(changes);
    expect([labels(diff.capabilities.added), labels(diff.capabilities.changed)]).toEqual([added, changed]);
    expect(needsYes(diff.capabilities)).toBe(true);
  });

  it("includes a new signer, and the loss of all", () => {
    expect(labels(diffTo({}, ["key a", "key b"]).capabilities.added)).toEqual(["signer key b"]);
    expect(labels(diffTo({}, []).capabilities.added)).toEqual(["signer nobody"]);
  });

  it.each([
    [{}],
    [{ files: { "skills/a/SKILL.md": "new", "plugin.json": '{"version": 2}', LICENSE: "", "hooks/notes.md": "" } }],
    [{ mcpServers: {} }],
    [{ hooks: [{ run: GUARD.run, tools: GUARD.tools, on: GUARD.on }] }],
  ])("leaves out %j", (changes) => {
    expect(needsYes(diffTo(changes).capabilities)).toBe(false);
  });

  it("is everything on a first pull", () => {
    expect(labels(capabilitiesIn(bundleOf()).list)).toEqual([
      "hook before-tool (shell)",
      "server memory",
      "tool memory/recall",
      "script hooks/guard.mjs",
      "data hooks/rules.json",
      "package memory: memory",
    ]);
  });
});

describe("changed files", () => {
  it("follow a skill that moved", () => {
    const skills = [{ name: "a", path: "moved/a" }];
    const moved = (text) => diffTo({ skills, files: { "skills/a/SKILL.md": undefined, "moved/a/SKILL.md": text } });
    expect(moved("one\ntwo\n").skills).toEqual([]);
    expect(moved("one\n2\n").skills[0].files).toEqual([
      {
        path: "moved/a/SKILL.md",
        from: "skills/a/SKILL.md",
        change: "changed",
        patch: "@@ -1,2 +1,2 @@\n one\n-two\n+2",
      },
    ]);
  });

  it.each([
    ["Hello\r\n", "Only line endings or encoding changed"],
    ["\0", "Not shown: binary"],
    ["a".repeat(2_000_000), "Not shown: larger than 1 MiB"],
    ["a\n".repeat(4000), "Not shown: more than 3000 lines changed"],
  ])("say why they have no patch (%#)", (text, patch) => {
    expect(diffTo({ files: { "README.md": text } }).files).toEqual([{ path: "README.md", change: "changed", patch }]);
  });

  it("are joined by settings that no file shows", () => {
    expect(diffTo({ tools: { jq: ">=1.6" } }).settings).toEqual([
      { name: "tools.jq", change: "added", value: '">=1.6"' },
    ]);
  });
});
