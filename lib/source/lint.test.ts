import { expect, test } from "vitest";
import { newKeyPair } from "../../test/support/key-pair.ts";
import { skillText, testContext } from "../../test/support/scratch.ts";
import { read, skillsIn } from "../../test/support/source.ts";
import { requireClean } from "./lint.ts";

const SKILL = "skills/a/SKILL.md";
const key = newKeyPair().privateKey.export({ type: "pkcs8", format: "pem" });
const token = `ghp_${"a1B2".repeat(9)}`;
const withBody = (body) =>
  read({ [SKILL]: skillText("a", body), "skills/a/ref.md": "", ...skillsIn("skills/b"), "shared.sh": "" });

test.each([
  [key, "private-key"],
  [JSON.stringify({ private_key: key }), "private-key"],
  [`Use ${token}`, "token-in-file"],
  [`//npm.atmosphere.example/:_authToken=${token}`, "token-in-file"],
  ["Run ~/.claude/skills/a/run.sh", "harness-path"],
  ["Run `sh ../../missing.sh`", "broken-reference"],
  ["Run `sh ../../../outside.sh`", "broken-reference"],
  ["Read [it](missing.md)", "broken-reference"],
  ["Run ${CLAUDE_PLUGIN_ROOT}/x", "broken-reference"],
  ["Run `npx -y prettier@latest .`", "unpinned-command"],
  ["uvx ruff check", "unpinned-command"],
  ["pip install a==1.0 b", "unpinned-command"],
  ["python3 scripts/x.py", "unpinned-command"],
  ["Plain\u200Btext", "invisible-unicode"],
  ["Plain\u{E0041}", "invisible-unicode"],
])("finds fault %#", async (body, rule) => {
  expect((await withBody(body)).problems).toEqual([`${rule} ${SKILL}:5`]);
});

test.each([
  "Look for -----BEGIN RSA PRIVATE KEY-----\nMIIE...\n-----END RSA PRIVATE KEY-----",
  "Run `sh ../../shared.sh` or ${CLAUDE_PLUGIN_ROOT}/shared.sh.",
  "AKIAIOSFODNN7EXAMPLE",
  "Read [this](ref.md#top), [that](../b/SKILL.md) and [the site](https://example.com/a.md)",
  "```js\nimport x from '../utils';\n[a](b.md)\n```",
  "Run `npx -y prettier@3.1.0 .`, `uvx ruff==0.4.0`, `pip install -r requirements.txt` or `uv run x.py`",
  "People use npx for this, and python too.",
  "Café 👨‍🎨 می‌خواهم 🏴󠁧󠁢󠁳󠁣󠁴󠁿",
])("passes %j", async (body) => {
  expect((await withBody(body)).problems).toEqual([]);
});

test.each([
  ["name: a", `no-description ${SKILL}:1`],
  ["name: a\nname: b", `unreadable ${SKILL}:3`],
  ["name: other\ndescription: A.", `specification ${SKILL}:2`],
  [`name: a\ndescription: ${"é".repeat(1025)}`, `specification ${SKILL}:3`],
  ["name: a\ndescription: Fixes issue #12", `specification ${SKILL}:3`],
  ["name: a\ndescription: A.\nmetadata: {tags: [x]}", `specification ${SKILL}:4`],
  ["name: a\ndescription: A.\nmodel: big", `vendor-frontmatter ${SKILL}:4`],
])("frontmatter %#", async (header, problem) => {
  expect((await read({ [SKILL]: `---\n${header}\n---\n` })).problems).toEqual([problem]);
});

test("another encoding and a Git LFS pointer are errors", async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
  const { problems } = await read({
    [SKILL]: Buffer.from(`\uFEFF${skillText("a")}`, "utf16le"),
    ...skillsIn("skills/b"),
    "skills/b/x.png": pointer,
  });
  expect(problems).toEqual(["lfs-pointer skills/b/x.png", `unreadable ${SKILL}:1`]);
});

test.each([
  [{ command: "x", env: { API_KEY: "s3cr3t-value" } }, true],
  [{ command: "x", env: { API_KEY: "${API_KEY:-s3cr3t-value}" } }, true],
  [{ command: "x", env: { OTHER: token } }, true],
  [{ command: "x", args: ["--token", "s3cr3t-value"] }, true],
  [{ command: "x", args: ["postgres://app:s3cr3t-value@db.internal/app"] }, true],
  [{ url: "https://a.test/?api_key=s3cr3t-value" }, true],
  [{ url: "https://a.test/", headers: { Authorization: "Bearer s3cr3t-value" } }, true],
  [{ url: "https://a.test/", oauth: { clientSecret: "s3cr3t-value" } }, true],
  [{ url: "https://a.test/", headers: { Authorization: "Bearer ${T}" } }, false],
  [
    {
      command: "x",
      args: ["-e", "API_KEY"],
      env: { MAX_TOKENS: "100000", TOKEN_FILE: "token.json", API_KEY: "${K:-}" },
    },
    false,
  ],
])("literal token in %j: %s", async (entry, found) => {
  const { problems, report } = await read({ ".mcp.json": { s: entry } });
  expect(problems).toEqual(found ? ["literal-token .mcp.json"] : []);
  expect(JSON.stringify(report)).not.toMatch(/s3cr3t|ghp_/);
});

test("a placeholder that nothing would fill is an error", async () => {
  const { problems } = await read({ ".mcp.json": { s: { command: "x", args: ["${config:a.b}"] } } });
  expect(problems).toEqual(["unknown-placeholder .mcp.json"]);
});

test("the allow list silences a rule everywhere, or for some files", async () => {
  const { problems, report } = await read({
    [SKILL]: skillText("a", "uvx ruff"),
    "skills/a/fixtures/test.pem": key,
    "skills/a/real.pem": key,
    "skilloci.yaml": 'lint: {allow: [unpinned-command, {rule: private-key, files: "skills/*/fixtures"}]}',
  });
  expect([problems, report.allowed]).toEqual([["private-key skills/a/real.pem:1"], 2]);
});

test("tokens count descriptions and the router's body, not other bodies", async () => {
  const files = { [SKILL]: skillText("a", "x".repeat(399)), "skills/b/SKILL.md": skillText("b", "x".repeat(4000)) };
  expect((await read({ ...files, "skilloci.yaml": "router: a" })).report.tokens).toEqual({
    total: 114,
    descriptions: 14,
    router: 100,
  });
});

test("requireClean warns once a rule, and throws when strict", async () => {
  const files = Array.from({ length: 40 }, (_, n) => [
    `skills/s${n}/SKILL.md`,
    `\uFEFF${skillText(`s${n}`, "uvx ruff")}`,
  ]);
  const { report } = await read(Object.fromEntries(files));
  const context = testContext();
  requireClean(report, context);
  expect(context.warnings).toEqual([
    expect.stringMatching(/^unpinned-command.*39 more/),
    expect.stringMatching(/^repaired.*byte-order mark/),
  ]);
  expect(() => requireClean(report, context, { strict: true })).toThrow("40 problems");
});
