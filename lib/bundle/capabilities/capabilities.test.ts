import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { bundleOf, capabilitiesIn, GUARD, MEMORY } from "../../../test/support/bundle-changes.ts";
import { requestDigest, serverDigest } from "../pins/match.ts";
import { requestOf } from "../pins/request.ts";
import { compareCapabilities, needsYes } from "./compare.ts";
import { changeLines, lineOf, reviewRows } from "./review.ts";

const text = (header, body = "Steps.") => `---\n${stringify(header)}---\n${body}\n`;
const changesOf = (before, after, selection) =>
  compareCapabilities(capabilitiesIn(bundleOf(before)), capabilitiesIn(bundleOf(after), selection));
const skill = (content) => ({ files: { "skills/a/SKILL.md": content } });
const agent = (header, loose) => ({
  agents: [{ name: "r", path: "agents/r.md", loose }],
  files: { "agents/r.md": text(header, "Review. !`never run`") },
});
const hooks = (event, matcher) => ({ [event]: [{ matcher, hooks: [{ type: "command", command: "./check.sh" }] }] });
const UNREADABLE = "inline-code skill a its frontmatter cannot be read, and may start anything";

describe("what the files hold, with nothing of it in the config", () => {
  const active = { permissionMode: "acceptEdits", mcpServers: ["known", { db: { command: "npx", args: ["db"] } }] };
  it.each([
    [skill("Now: !`date`\n```!\nid\r\nls\n```"), ["inline-code skill a date", "inline-code skill a id\nls"]],
    [skill("!$ARGUMENTS`date` and $0!`id`"), ["inline-code skill a date", "inline-code skill a id"]],
    [skill("The call `get()!` returns `string`."), []],
    [skill(text({ description: "Explains hooks and !`this`" })), []],
    [skill(text({ hooks: hooks("Stop") })), ["hook skill a: Stop ./check.sh"]],
    [skill(`\ufeff${text({ hooks: hooks("Stop") }).replaceAll("\n", "\r\n")}`), ["hook skill a: Stop ./check.sh"]],
    [skill('---\n"\\x68ooks": { Stop: x }\n---\n'), ['hook skill a: Stop "x"']],
    [skill("---\nhooks: { Stop: x }\nname: a ---\n"), [UNREADABLE]],
    [skill("---js\n{ name: 1 }\n---\n"), [UNREADABLE]],
    [skill(text({ allowedTools: ["Bash"] })), ["allowed-tool skill a: Bash used without asking"]],
    [{ files: { "skills/a/b/SKILL.md": "!`date`" } }, ["inline-code skill a (b/SKILL.md) date"]],
    [
      { skills: [{ name: "a", path: "skills/a", variants: ["other/a"] }], files: { "other/a/SKILL.md": "!`date`" } },
      ["inline-code skill a date"],
    ],
    [
      agent(active, true),
      [
        "server subagent r: db npx db (in its frontmatter, not pinned)",
        "allowed-tool subagent r: permissionMode acceptEdits used without asking",
      ],
    ],
    // An install takes those fields out of a plugin's subagent.
    [agent(active), []],
    [
      { extras: [{ kind: "workflows", name: "w", path: "w.txt" }], files: { "w.txt": "" } },
      ["workflow w.txt run as w"],
    ],
    [{ skills: [{ name: "a", path: "skills/a", runs: ["date"], allowedTools: ["Bash"] }] }, []],
  ])("%j", (changes, lines) => {
    expect(changeLines(changesOf({}, changes))).toEqual(lines);
  });
});

describe("what is loosened", () => {
  const guard = (fields) => ({ hooks: [{ ...GUARD, ...fields }] });
  const required = guard({ required: true });
  it.each([
    [{}, { hooks: [] }, "hook guard: this guard is removed"],
    [required, { hooks: [] }, "hook guard: this required guard is removed"],
    [required, {}, "hook guard: the guard is no longer required"],
    [{}, guard({ on: "after-tool" }), "hook guard: no longer guards before-tool"],
    [guard({ tools: ["shell", "edit"] }), {}, "hook guard: the guard no longer checks edit"],
    [guard({ tools: undefined }), {}, "hook guard: the guard no longer checks anything but shell"],
    [guard({ matcher: "Edit|Write" }), guard({ matcher: "Edit" }), "hook guard: the guard no longer checks Write"],
    [{}, guard({ extra: { async: true } }), "hook guard: the guard now runs in the background"],
    [skill(text({ hooks: hooks("PreToolUse", "Bash") })), {}, "skill a: its guard is removed"],
    [skill(text({ "disable-model-invocation": true })), {}, "skill a: is no longer for the user alone"],
    [agent({ tools: "Read" }), agent({ tools: "Read, Bash" }), "subagent r: may now use Bash"],
    [agent({ tools: "Bash(git:*)" }), agent({ tools: "Bash" }), "subagent r: may now use Bash"],
    [agent({ tools: "Read" }), agent({ name: "r" }), "subagent r: is no longer held to Read"],
    [
      agent({ disallowedTools: "Edit, Bash" }),
      agent({ disallowedTools: "Edit" }),
      "subagent r: is no longer kept from Bash",
    ],
  ])("%j to %j", (before, after, line) => {
    const changes = changesOf(before, after);
    expect(changeLines(changes)[0]).toBe(`loosened: ${line}`);
    expect(needsYes(changes)).toBe(true);
    expect(changes.loosened[0].required).toBe(before === required || undefined);
    expect(changesOf(after, before).loosened.filter(({ detail }) => line.endsWith(detail))).toEqual([]);
  });

  it("includes a guard that is excluded", () => {
    const changes = changesOf(required, required, { exclude: ["hook:guard"] });
    expect(changeLines(changes)).toEqual(["loosened: hook guard: this required guard is excluded"]);
  });

  it.each([
    ["code", "its code is no longer pinned"],
    ["surface", "its tools are no longer recorded"],
  ])("includes a server's %s pin that is dropped", (field, detail) => {
    const bundle = bundleOf();
    const [{ name, code, surface }] = bundle.pins.servers;
    const pin = {
      name,
      code: { ...code, declaration: requestDigest(MEMORY, requestOf(MEMORY)) },
      surface: { ...surface, declaration: serverDigest(MEMORY) },
    };
    const [before, after] = [pin, { ...pin, [field]: undefined }].map((one) =>
      capabilitiesIn({ ...bundle, pins: { servers: [one] } }),
    );
    expect(compareCapabilities(before, after).loosened).toMatchObject([{ name: "server memory", detail }]);
    expect(compareCapabilities(after, before).loosened).toEqual([]);
  });

  it.each([
    [agent({ tools: "Read, Bash" }), agent({ tools: "Bash(git:*)" })],
    [agent({ tools: "Read" }), {}],
    [{ hooks: [GUARD, { on: "stop", shell: "echo" }] }, {}],
  ])("leaves out %j to %j", (before, after) => {
    expect(needsYes(changesOf(before, after))).toBe(false);
  });

  it.each([
    ["hooks/blocked.txt", 'read(join(here, "blocked.txt"))'],
    ["config/blocked.md", 'read("../config/blocked.md")'],
    ["lists/one.list", 'readdir(join(root, "lists"))'],
    ["config/deep.txt", 'import "../lib/rules.mjs"'],
  ])("a list that a guard reads is named: %s", (path, code) => {
    const holding = (list) => ({
      files: { "hooks/guard.mjs": code, "lib/rules.mjs": 'read("deep.txt")', [path]: list },
    });
    expect(changeLines(changesOf(holding("rm"), holding("")))).toEqual([`data ${path} a guard reads it (changed)`]);
    expect(changeLines(changesOf(holding("rm"), holding(undefined)))).toEqual([
      `loosened: hook guard: the guard no longer reads ${path}`,
    ]);
  });
});

describe("scripts", () => {
  const linesOf = (changes, selection) => reviewRows(capabilitiesIn(bundleOf(changes), selection).list).map(lineOf);
  const ofSkills = (names, each, body = "") => ({
    skills: names.map((name) => ({ name, path: `skills/${name}` })),
    hooks: [],
    files: Object.fromEntries([
      ["hooks/guard.mjs", undefined],
      ...names.map((name) => [`skills/${name}/SKILL.md`, body]),
      ...names.flatMap((name) => Array.from({ length: each }, (_, n) => [`skills/${name}/s${n}.py`, ""])),
    ]),
  });

  it("are counted by part, after the server", () => {
    expect(linesOf(ofSkills(["a", "b"], 35))).toEqual([
      expect.stringMatching(/^server memory npx/),
      "tool memory/recall Recalls.",
      "script skill a 35 scripts",
      "script skill b 35 scripts",
      "package memory: memory 1.0.0",
    ]);
    const many = Array.from({ length: 500 }, (_, n) => `s${n}`);
    expect(linesOf(ofSkills(many, 1)).slice(22)).toEqual(["script 480 other skills 480 scripts", expect.any(String)]);
  });

  it("are only those of the chosen skills, and those that they name", () => {
    expect(linesOf(ofSkills(["a", "pdf"], 1), { skills: ["pdf"] })).toEqual(["script skills/pdf/s0.py"]);
    expect(linesOf(ofSkills(["a", "b", "pdf"], 1, "Run ../a/s0.py"), { skills: ["pdf"] })).toEqual([
      "script skills/a/s0.py",
      "script skills/pdf/s0.py",
    ]);
  });
});
