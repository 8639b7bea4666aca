import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { adapterOf, builtIn, bundleWith, readable, rendered } from "../../../test/support/adapters.ts";
import { scratch, testContext } from "../../../test/support/scratch.ts";
import { createContext } from "../../context.ts";
import { isInside } from "../../support/files.ts";
import { ADAPTER_INDEX } from "../adapter/format.ts";
import { BUILT_IN_PROFILES } from "../catalog.ts";
import { configFiles, ownFolders, skillFolders } from "../locations.ts";
import { render } from "./render.ts";

const server = { type: "stdio", command: "node", args: [], env: { KEY: "${TOKEN}" } };
const withServer = bundleWith({ mcpServers: { s: server } });
const withHook = bundleWith({ hooks: [{ on: "session-start", run: ["true"] }] });
const withRouter = bundleWith({ router: "guide" });
const whole = bundleWith(
  {
    ...withServer.components,
    hooks: withHook.components.hooks,
    router: "guide",
    commands: [{ name: "go", path: "p.md" }],
    agents: [{ name: "check", path: "p.md" }],
  },
  { "p.md": "Go.\n" },
);

it.each([
  [["opencode"], [".agents/skills"]],
  [["claude", "opencode"], [".claude/skills"]],
  [["codex", "gemini", "pi"], [".agents/skills"]],
  [
    ["claude", "codex", "opencode"],
    [".agents/skills", ".claude/skills"],
  ],
])("reaches %j through %j", (ids, folders) => {
  expect(rendered(bundleWith(), ids).folders).toEqual(folders.map((folder) => `${folder}/guide`));
});

it("reaches any set of harnesses, in any order alike, and only at places that their profiles name", () => {
  const context = testContext();
  const all = BUILT_IN_PROFILES.map((profile) => ({ profile, adapter: adapterOf(whole, profile) }));
  const property = fc.property(fc.shuffledSubarray(all), fc.constantFrom("project", "user"), (harnesses, scope) => {
    const project = scope === "user" ? context.home : context.cwd;
    const input = { name: "kit", bundle: whole, harnesses, scope, project, ownedPaths: new Set() };
    const result = render(input, context);
    expect(render({ ...input, harnesses: harnesses.toReversed() }, context)).toEqual(result);

    const { folders, files, entries } = result.desired;
    const places = (list) => harnesses.map(({ profile }) => list(profile, scope, project, context));
    for (const read of places(skillFolders))
      expect(folders.some(({ path }) => read.includes(path.replace(/.guide$/, "")))).toBe(true);
    const own = places(ownFolders).flat();
    expect(files.filter(({ path }) => !own.some((folder) => isInside(folder, path)))).toEqual([]);
    const configs = places(configFiles).flatMap((list) => list.map(({ file }) => file));
    expect(entries.filter(({ file }) => !configs.includes(file))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

describe("beside the user's files", () => {
  it.each([
    ["opencode", withServer, { "opencode.jsonc": "{}" }, "opencode.jsonc", ["mcp", "s"]],
    ["copilot", withServer, { ".github/mcp.json": "{}" }, ".github/mcp.json", ["mcpServers", "s"]],
    ["zcode", withServer, { ".agents/mcp.json": "{}" }, ".agents/mcp.json", ["mcpServers", "s"]],
    [
      "droid",
      withHook,
      { ".factory/settings.json": '{"hooks":{}}' },
      ".factory/settings.json",
      ["hooks", "SessionStart"],
    ],
    ["droid", withHook, { ".factory/settings.json": "{}" }, ".factory/hooks.json", ["SessionStart"]],
    ["junie", withRouter, { ".junie/guidelines.md": "" }, ".junie/guidelines.md", undefined],
  ])("%s gets no new file that would hide one", (id, bundle, present, file, at) => {
    expect(rendered(bundle, [id], { present }).entries.map((entry) => [entry.file, entry.at])).toEqual([[file, at]]);
  });

  it("keeps to the file that it already edited", () => {
    const present = { "opencode.json": "{}", "opencode.jsonc": "{}" };
    expect(rendered(withServer, ["opencode"], { present, owned: ["opencode.json"] }).entries[0].file).toBe(
      "opencode.json",
    );
  });

  it("reuses the root key that is there", () => {
    const present = { ".config/muse/settings.json": '{"mcp_servers":{}}' };
    expect(rendered(withServer, ["muse"], { scope: "user", present }).entries[0].at).toEqual(["mcp_servers", "s"]);
  });

  it("skips a project file that would be read in place of the user's", () => {
    const home = testContext().home;
    expect(rendered(withServer, ["vibe"], { env: { VIBE_HOME: home } }).tier("mcpServers")).toBe("declared");
    const VIBE_HOME = scratch({ "config.toml": "" });
    expect(rendered(withServer, ["vibe"], { env: { VIBE_HOME } }).tier("mcpServers")).toBe("unsupported");
  });

  it("shares one .mcp.json, and warns of the file that it hides", () => {
    const { entries, warnings } = rendered(withServer, ["claude", "copilot", "muse"], {
      present: { ".github/mcp.json": "{}" },
    });
    expect(entries.map(({ file }) => file)).toEqual([".mcp.json"]);
    expect(warnings).toMatch(/stop reading .*\.github.mcp\.json/);
    expect(warnings).not.toContain("another harness");
  });
});

describe("beside other harnesses", () => {
  it("gives no router of its own to a harness that reads a neighbour's block", () => {
    const { entries, files } = rendered(withRouter, ["amp", "codex", "opencode", "pi"]);
    expect([entries.map(({ file }) => file), files]).toEqual([["AGENTS.md"], {}]);
    expect(rendered(withRouter, ["amp", "claude"]).warnings).toContain("may get it twice");
  });

  it("has a hook stand down only for a guest that has its own entry", () => {
    const command = (ids) => rendered(withHook, ids).entries[0].value.hooks[0].command;
    expect(command(["claude"])).toMatch(/ project `/);
    expect(command(["claude", "grok"])).toMatch(/ project GROK_HOOK_EVENT `/);
  });

  it("keeps one copy of a command that is delivered as a skill", () => {
    expect(rendered(whole, ["agents", "codex"]).folders).toEqual([".agents/skills/guide", ".agents/skills/go"]);
  });

  it("warns of a router file at both scopes", () => {
    expect(rendered(withRouter, ["gemini"], { alsoAtUserScope: ["gemini"] }).warnings).toContain("twice");
    expect(rendered(withRouter, ["claude"], { alsoAtUserScope: ["claude"] }).warnings).toBe("");
  });
});

it("installs only what a subset of the bundle lists, under the install name", () => {
  const harnesses = [{ profile: builtIn("kilo"), adapter: adapterOf(whole, builtIn("kilo")) }];
  expect(rendered(bundleWith({ router: "gone" }), [], { harnesses })).toMatchObject({ entries: [], files: {} });
  expect(Object.keys(rendered(withRouter, [], { harnesses, name: "other" }).files)).toEqual([
    ".kilo/rules/other-router.md",
  ]);
});

it("installs the author's files for a harness, but never over settings or a trust record", () => {
  const files = { "a/policies/x.toml": "", "a/trustedFolders.json": "", "a/Settings.json": "" };
  const result = rendered(bundleWith({ adapters: { gemini: { files: "a" } } }, files), ["gemini", "claude"], {
    scope: "user",
  });
  expect(result.files).toEqual({ ".gemini/policies/x.toml": "a/policies/x.toml" });
  expect(result.warnings.match(/was skipped/g)).toHaveLength(2);
});

it.each([
  { files: [{ component: "commands", slot: "commands", name: "../x.md", from: "x" }] },
  { entries: [{ component: "hooks", slot: "hooks", name: "__proto__", value: {} }] },
])("refuses the index %j", (index) => {
  const adapter = readable({ [ADAPTER_INDEX]: JSON.stringify(index), x: "" });
  const harnesses = [{ profile: builtIn("claude"), adapter }];
  expect(() => rendered(whole, [], { harnesses })).toThrow(expect.objectContaining({ code: "bad-artifact" }));
});

it("finds folders on Windows", () => {
  const context = createContext({ env: { USERPROFILE: "C:\\Users\\a", CODEX_HOME: "D:\\codex" } }, "win32");
  expect(skillFolders(builtIn("codex"), "user", context.home, context)).toEqual([
    "C:\\Users\\a\\.agents\\skills",
    "D:\\codex\\skills",
  ]);
});
