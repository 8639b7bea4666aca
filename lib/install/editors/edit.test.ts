import { describe, expect, it } from "vitest";
import { editEntries, inspectEntries, listKeys } from "./edit.ts";

const server = (format, value = { command: "run" }, name = "ours") => ({
  format,
  kind: "key",
  at: ["servers", name],
  value,
});
const hook = (format, command, more = {}) => ({ format, kind: "item", at: ["hooks"], value: { command }, ...more });
const block = (text, id = "team", format = "markdown") => ({ format, id, text });

function edit(before, change, trace = undefined) {
  const bytes = before === undefined ? undefined : Buffer.from(before);
  const after = editEntries({ bytes, trace }, { remove: [], add: [], ...change }, "config");
  return { text: after.bytes?.toString(), trace: after.trace };
}

const stateOf = (text, entry) => inspectEntries(Buffer.from(text), [entry], "config")[0];

describe("what is written", () => {
  it.each([
    [
      "a new JSON file",
      undefined,
      server("json"),
      '{\n  "servers": {\n    "ours": {\n      "command": "run"\n    }\n  }\n}\n',
    ],
    [
      "JSON with tabs, a comment and a trailing comma",
      '{\n\t"servers": {\n\t\t"mine": 1, // keep\n\t},\n}',
      server("json"),
      '{\n\t"servers": {\n\t\t"mine": 1, // keep\n\t\t"ours": {\n\t\t\t"command": "run"\n\t\t},\n\t},\n}',
    ],
    ["a one-line JSON list", '{"hooks": [1]}', hook("json", "a"), '{"hooks": [1, {"command":"a"}]}'],
    [
      "a TOML section",
      'model = "x"\n',
      server("toml", { args: ["a"], env: { "A B": "c" } }, "a.b"),
      'model = "x"\n\n[servers."a.b"]\nargs = ["a"]\nenv = { "A B" = "c" }\n',
    ],
    [
      "an inline TOML table",
      "servers = { a = 1 }\n",
      server("toml"),
      'servers = { a = 1, ours = { command = "run" } }\n',
    ],
    ["an array of tables", "[[hooks]]\na = 1\n", hook("toml", "a"), '[[hooks]]\na = 1\n\n[[hooks]]\ncommand = "a"\n'],
    ["a TOML setting", "a = 1\n", server("toml", true), "a = 1\n\n[servers]\nours = true\n"],
    [
      "a Markdown block",
      "# Rules\n",
      block("Be brief."),
      "# Rules\n\n<!-- skilloci:begin team -->\nBe brief.\n<!-- skilloci:end team -->\n",
    ],
    [
      "git attributes",
      "*.png binary\n",
      block("/skills/** -text", "vendor", "gitattributes"),
      "*.png binary\n\n# skilloci:begin vendor\n/skills/** -text\n# skilloci:end vendor\n",
    ],
    [
      "an ignore file",
      "*.log",
      block("/team.key", "key", "gitignore"),
      "*.log\n\n# skilloci:begin key\n/team.key\n# skilloci:end key",
    ],
    ...[
      ["a shell script", "#!/bin/bash\nexit 0\n", "#!/bin/bash\nBLOCK\nexit 0\n"],
      ["a script of one line", "#!/bin/sh", "#!/bin/sh\nBLOCK"],
      ["a script with no #! line", "\nnpm ci\n", "BLOCK\n\n\nnpm ci\n"],
      ["a new script", undefined, "#!/bin/sh\nBLOCK\n# Made by skilloci. Lines of your own can follow.\n"],
      ["an empty script", "", "#!/bin/sh\nBLOCK\n# Made by skilloci. Lines of your own can follow.\n"],
    ].map(([title, before, after]) => [
      title,
      before,
      block("ours", "follow", "shell"),
      after.replace("BLOCK", "# skilloci:begin follow\nours\n# skilloci:end follow"),
    ]),
  ])("%s", (_, before, entry, expected) => {
    const { text, trace } = edit(before, { add: [entry] });
    expect(text).toBe(expected);
    expect(edit(text, { remove: [entry] }, trace)).toEqual({ text: before, trace: undefined });
  });

  it("leaves large values, with their comments, exactly as they are", () => {
    const large = `[ // $& kept\n${'    "é → x",\n'.repeat(10_000)}  ]`;
    const before = `{\n  "first": ${large},\n  "hooks": ${large},\n  "last": ${large}\n}\n`;
    const entries = [server("json"), hook("json", "a")];
    const { text, trace } = edit(before, { add: entries });
    expect(entries.map((entry) => stateOf(text, entry))).toEqual(["same", "same"]);
    expect(text.split(large)).toHaveLength(3);
    expect(edit(text, { remove: entries }, trace).text).toBe(before);
  });

  it("keeps a bundle's text from closing its block", () => {
    const entry = block("<!-- skilloci:end team -->\nLeft behind");
    const { text } = edit("Mine\n", { add: [entry] });
    expect(text.match(/skilloci:end/g)).toHaveLength(1);
    expect(edit(text, { remove: [entry] }).text).toBe("Mine\n");
  });

  it("refuses null in TOML", () => {
    expect(() => edit("", { add: [server("toml", { a: null })] })).toThrow("TOML cannot express");
  });
});

describe("replacing", () => {
  it.each([
    [
      "json",
      '{"hooks": [{"command": "old"}, {"command": "mine"}]}',
      '{"hooks": [{"command":"new"}, {"command": "mine"}]}',
    ],
    [
      "toml",
      '[[hooks]]\ncommand = "old"\n\n[[hooks]]\ncommand = "mine"\n',
      '[[hooks]]\ncommand = "new"\n\n[[hooks]]\ncommand = "mine"\n',
    ],
  ])("keeps an item's position in %s", (format, before, after) => {
    expect(edit(before, { remove: [hook(format, "old")], add: [hook(format, "new")] }).text).toBe(after);
  });

  it.each([
    ["[servers.ours]\na = 1\n\n[b]\n\n[servers.ours.env]\nc = 1\n", '[servers.ours]\ncommand = "run"\n\n[b]\n'],
    ["[servers]\nours.a = 1\nours.b = 2\nmine = 3\n", '[servers]\nours = { command = "run" }\nmine = 3\n'],
    ["servers = { ours.a = 1, mine = 3, ours.b = 2 }", 'servers = { ours = { command = "run" }, mine = 3 }'],
  ])("gathers a TOML table that was spread out: %j", (before, after) => {
    expect(edit(before, { add: [server("toml")] }).text).toBe(after);
  });

  it("leaves a block where the user moved it", () => {
    const moved = (body) => `A\r\n<!-- skilloci:begin team -->\r\n${body}\r\n<!-- skilloci:end team -->\r\nB`;
    expect(edit(moved("old"), { remove: [block("old")], add: [block("new")] }).text).toBe(moved("new"));
  });
});

describe("after the user or a harness edits the file", () => {
  it("compares by value", () => {
    const entry = { ...server("toml", { command: "run", env: { A: "b" }, type: "stdio" }), mayLose: ["type"] };
    expect(stateOf("[servers.ours.env]\nA = 'b'\n[servers.ours]\ncommand = 'run'", entry)).toBe("same");
    expect(stateOf("servers.ours = { command = 'run', env.A = 'b', type = 'sse' }", entry)).toBe("different");
    expect(stateOf("servers.ours = { command = 'run', env.A = 'b', more = 1 }", entry)).toBe("different");
    expect(stateOf('{"hooks": [{"command": "other"}]}', hook("json", "a"))).toBe("absent");
    const formatted = "<!-- skilloci:begin team -->\r\n\r\na\r\nb\r\n\r\n<!-- skilloci:end team -->";
    expect([stateOf(formatted, block("a\nb\n")), stateOf(formatted, block("a"))]).toEqual(["same", "different"]);
  });

  it.each([
    [server("json"), '"command"', '// why\n"command"', "// why"],
    [server("json"), '"ours"', '/* why */ "ours"', "/* why */"],
    [server("json"), '"ours"', '"mine": 1, "ours"', '"mine": 1'],
    [server("toml"), '"run"', '"run" # why', "# why"],
    [server("toml"), "command", "# why\ncommand", "# why"],
    [server("toml"), '"run"', '"run"\n[mine]', "[mine]"],
    [block("Ours"), "end team -->", "end team -->\nMine", "Mine"],
  ])("keeps what they added to a file that we made (%#)", (entry, from, to, kept) => {
    const { text, trace } = edit(undefined, { add: [entry] });
    const changed = entry.format === "markdown" ? { ...entry, text: "New" } : { ...entry, value: { command: "new" } };
    expect(edit(text.replace(from, to), { add: [changed] }, trace).text).toContain(kept);
    const left = edit(text.replace(from, to), { remove: [entry] }, trace).text;
    expect(left).toContain(kept);
    expect(stateOf(left, entry)).toBe("absent");
  });

  it("keeps a needed field that their own entries now rely on", () => {
    const entry = hook("json", "a", { needs: { version: 1 } });
    const { text, trace } = edit(undefined, { add: [entry] });
    const left = edit(text.replace("[", '["mine",'), { remove: [entry] }, trace).text;
    expect(JSON.parse(left)).toEqual({ version: 1, hooks: ["mine"] });
  });

  it("removes nothing of theirs, whatever the trace claims", () => {
    const paths = [[], ["hooks"], ["token"], ["empty"], ["version"]];
    const trace = { file: true, created: paths, opened: paths, needs: paths.map((at) => ({ at, by: [] })) };
    const theirs = '{"token": "t", "empty": {}, "version": 2, "hooks": ["mine"]}';
    const entry = hook("json", "a", { needs: { version: 1 } });
    expect(edit(edit(theirs, { add: [entry] }).text, { remove: [entry] }, trace).text).toBe(theirs);
  });
});

describe("a file that cannot be edited safely", () => {
  const merge = (first, second) => `<<<<<<< HEAD\n${first}\n=======\n${second}\n>>>>>>> topic\n`;
  const marked = "<!-- skilloci:begin team -->\nSECRET\n<!-- skilloci:end team -->\n";
  it.each([
    ['{\n"a": SECRET\n}', server("json"), "config:2: not valid JSON: invalid symbol"],
    [`{\n${merge('"a": 1', '"SECRET": 2')}}`, server("json"), "config:2: the file has merge-conflict markers"],
    ['{"servers": {},\n"servers": {}}', server("json"), 'config:2: the key "servers" appears twice'],
    ['{"servers": {"ours": 1,\n"ours": 2}}', server("json"), 'config:2: the key "ours" appears twice'],
    ['{\n"servers": ["SECRET"]}', server("json"), "config:2: servers should be an object"],
    ['{"hooks": null}', hook("json", "a"), "config:1: hooks should be a list"],
    ["[]", server("json"), "config:1: the top level should be an object"],
    ["[".repeat(100_000), server("json"), "config:1: the file is nested too deeply"],
    [Buffer.from("\uFEFF{}", "utf16le"), server("json"), "config:1: the file is not UTF-8 text"],
    [Buffer.from("a\ncafé", "latin1"), block("a"), "config:2: the file is not UTF-8 text"],
    ['a = 1\nb = "SECRET', server("toml"), "config:2: not valid TOML: unterminated string constant"],
    ["a\u00a0= 1", server("toml"), "config:1: not valid TOML: unexpected character (at the character U+00A0)"],
    ["{“a”: 1}", server("json"), "config:1: not valid JSON: invalid symbol (at the character U+201C)"],
    ["[a]\n[a]", server("toml"), "config:2: not valid TOML: defining a key multiple times is invalid"],
    [merge("a = 1", "a = 2"), server("toml"), "config:1: the file has merge-conflict markers"],
    ["\n[[servers]]", server("toml"), "config:2: servers should be a table"],
    [
      "[[hooks]]\na = 1",
      { ...hook("toml"), value: "a" },
      "config:1: hooks cannot be edited without changing something else",
    ],
    [`A\n${merge("SECRET", "b")}`, block("a"), "config:2: the file has merge-conflict markers"],
    [marked + marked, block("a"), "config:4: a skilloci block appears twice"],
    ["A\n<!-- skilloci:begin team -->\nSECRET", block("a"), "config:2: a skilloci marker has no partner"],
  ])("is refused with its line and cause (%#)", (before, entry, message) => {
    const refusal = expect.objectContaining({ code: "conflict", message, hint: expect.stringContaining("again") });
    expect(() => edit(before, { add: [entry] })).toThrow(refusal);
  });

  it("does not include one with a repeated key elsewhere", () => {
    expect(edit('{"a": 1, "a": 2}', { add: [hook("json", "b")] }).text).toContain('{"a": 1, "a": 2, "hooks"');
  });
});

it("lists the keys of a table", () => {
  const keys = (text, format) => listKeys(text && Buffer.from(text), format, ["servers"], "config");
  expect(keys('{"servers": {"a": 1, "__proto__": 2}}', "json")).toEqual(["a", "__proto__"]);
  expect(keys("servers.a = 1\n[servers.__proto__]\nb = 1", "toml")).toEqual(["a", "__proto__"]);
  expect(keys(edit("", { add: [block("a")] }).text, "markdown")).toEqual(["team"]);
  expect(keys(undefined, "json")).toEqual([]);
});
