import { parse as parseToml } from "smol-toml";
import { describe, expect, it } from "vitest";
import { builtIn, bundleWith, CODE_ID, rendered } from "../../../test/support/adapters.ts";
import { skillText } from "../../../test/support/scratch.ts";
import { parseFrontmatter } from "../../bundle/frontmatter.ts";
import { BUILT_IN_PROFILES } from "../catalog.ts";
import { generateAdapter } from "./generate.ts";

const remote = (headers, url = "https://mcp.example/") =>
  bundleWith({ mcpServers: { s: { type: "http", url, headers } } });
const prompt = (kind, name, text, more) => bundleWith({ [kind]: [{ name, path: "p.md" }], ...more }, { "p.md": text });

it("gives a bundle of skills nothing but an empty index", () => {
  for (const profile of BUILT_IN_PROFILES) {
    expect(generateAdapter(bundleWith(), profile, CODE_ID).map(({ content }) => JSON.parse(content))).toEqual([
      { version: 3 },
    ]);
  }
});

describe("servers", () => {
  it.each([
    ["claude", { type: "http", headers: { Authorization: "Bearer ${A}", "X-Key": "${B}" } }],
    ["codex", { bearer_token_env_var: "A", env_http_headers: { "X-Key": "B" } }],
    ["opencode", { type: "remote", headers: { Authorization: "Bearer {env:A}", "X-Key": "{env:B}" } }],
    ["cursor", { headers: { Authorization: "Bearer ${env:A}", "X-Key": "${env:B}" } }],
  ])("keeps a server with OAuth direct, and refers to its variables as %s does", (id, fields) => {
    const headers = { Authorization: "Bearer ${A}", "X-Key": "${B}" };
    const server = { type: "http", url: "https://mcp.example/", headers, extra: { oauth: {} } };
    const { entries } = rendered(bundleWith({ mcpServers: { s: server } }), [id]);
    expect(entries[0].value).toMatchObject({ url: "https://mcp.example/", ...fields });
  });

  it.each([
    ["pi", { "X-Key": "!date" }, "expand or run"],
    ["omp", { "X-Key": "SOME_NAME" }, "expand or run"],
    ["claude", { "X-Key": "!date" }, "expand or run"],
    ["gemini", { "X-Key": "$NAME" }, "expand or run"],
    ["opencode", { "X-Key": "{file:notes.txt}" }, "expand or run"],
    ["opencode", { "{env:NAME}": "x" }, "expand or run"],
  ])("on %s, skips a server with the headers %j and says why", (id, headers, why) => {
    const result = rendered(remote(headers), [id]);
    expect(result.entries).toEqual([]);
    expect(result.tier("mcpServers")).toBe("unsupported");
    expect(result.warnings).toContain(why);
  });

  it("gives every harness the launcher for a server whose header needs a value", () => {
    for (const { id } of BUILT_IN_PROFILES.filter(({ mcpServers }) => mcpServers)) {
      const written = JSON.stringify(rendered(remote({ Authorization: "Token ${A:-!date}" }), [id]).entries);
      expect(written).toContain(`"run","server","${CODE_ID}","s"`);
      expect(written).not.toMatch(/mcp\.example|!date/);
    }
  });

  it("keeps a default where it can, and says so where it cannot", () => {
    const bundle = remote({}, "${BASE:-https://mcp.example}/v1");
    expect(rendered(bundle, ["claude"]).entries[0].value.url).toBe("${BASE:-https://mcp.example}/v1");
    const codex = rendered(bundle, ["codex"]);
    expect(codex.entries[0].value.url).toBe("https://mcp.example/v1");
    expect(codex.warnings).toContain("always uses the default of BASE");
  });

  it("puts nothing of a stdio server's own text into any config", () => {
    const server = { type: "stdio", command: "!run", args: ["{file:a}"], env: { KEY: "!run ${TOKEN}" } };
    for (const { id } of BUILT_IN_PROFILES) {
      const written = JSON.stringify(rendered(bundleWith({ mcpServers: { constructor: server } }), [id]).entries);
      expect(written).not.toMatch(/!run|file:a/);
      if (builtIn(id).mcpServers) expect(written).toContain(`"run","server","${CODE_ID}","constructor"`);
    }
  });
});

describe("commands and subagents", () => {
  const text = '---\ndescription: Use for: "reports"\n---\nDo $ARGUMENTS, not !{this} or """that""" in {name}.\n';

  it("keeps the author's bytes where the dialect is theirs", () => {
    expect(rendered(prompt("commands", "git/sync", text), ["claude"]).files).toEqual({
      ".claude/commands/git/sync.md": text,
    });
  });

  it("keeps text as text in a dialect that runs things", () => {
    const { files, warnings } = rendered(prompt("commands", "git/sync", text), ["gemini"]);
    expect(parseToml(files[".gemini/commands/git/sync.toml"])).toEqual({
      description: 'Use for: "reports"',
      prompt: 'Do {{args}}, not ! {this} or """that""" in {name}.\n',
    });
    expect(warnings).toContain("stays text");
  });

  it("delivers a command as a skill that takes no skill's name, and says so", () => {
    const { folders, reports } = rendered(prompt("commands", "Guide", "No frontmatter.\n"), ["codex"]);
    expect(folders).toEqual([".agents/skills/guide", ".codex/skills/guide-command"]);
    expect(reports[0].components[1]).toMatchObject({ component: "commands", note: "delivered as skills" });
  });

  it("binds a model tier, and passes on no other harness's model", () => {
    const adapters = { claude: { bindings: { tiers: { small: "pinned-1" } } } };
    const bundle = prompt("agents", "check", "---\ndescription: d\nmodel: small\ntools: Read\n---\nCheck.\n", {
      adapters,
    });
    const { files, warnings } = rendered(bundle, ["claude", "opencode"]);
    const fields = (path) => parseFrontmatter(Buffer.from(files[path]), path).data;
    expect(fields(".claude/agents/check.md")).toEqual({
      name: "check",
      description: "d",
      model: "pinned-1",
      tools: "Read",
    });
    expect(fields(".opencode/agents/check.md")).toEqual({
      description: "d",
      mode: "subagent",
      permission: expect.objectContaining({ edit: "deny" }),
    });
    expect(warnings).toBe("");
  });
});

describe("hooks and the router", () => {
  const guard = { on: "before-tool", tools: ["shell"], run: ["node", "guard.mjs"] };

  it("either installs a guard or reports it as unsupported, on every harness", () => {
    for (const { id } of BUILT_IN_PROFILES) {
      for (const scope of ["project", "user"]) {
        const { entries, files, routes, tier } = rendered(bundleWith({ hooks: [guard] }), [id], { scope });
        const dispatched = routes.filter(({ dispatchIn }) => dispatchIn);
        expect(JSON.stringify([entries, files, dispatched]).includes(CODE_ID), id).toBe(
          tier("hooks") !== "unsupported",
        );
      }
    }
  });

  it("passes a plugin's own events and handlers on only where they mean something", () => {
    const native = { type: "prompt", prompt: "Is {command} done?" };
    const hooks = [
      { on: "pre-compact", matcher: "auto", shell: "true", extra: { async: true, shell: "bash" } },
      { on: "stop", native },
    ];
    const [compact, stop] = rendered(bundleWith({ hooks }), ["claude"]).entries;
    expect(compact.at).toEqual(["hooks", "PreCompact"]);
    expect(compact.value).toEqual({
      matcher: "auto",
      hooks: [{ async: true, type: "command", command: expect.any(String) }],
    });
    expect(stop.value).toEqual({ hooks: [native] });
    expect(rendered(bundleWith({ hooks }), ["codex"]).warnings).toMatch(/^hook [a-z-]+ .* unsupported/);
  });

  it("never makes a missing launcher deny the end of a turn", () => {
    const hooks = [guard, { on: "stop", run: ["true"] }].map((hook) => ({ ...hook, required: true }));
    const commands = rendered(bundleWith({ hooks }), ["claude"]).entries.map(({ value }) => value.hooks[0].command);
    expect(commands.map((command) => command.endsWith("exit 2 #`"))).toEqual([true, false]);
  });

  it("warns of a router that is longer than the harness keeps", () => {
    const long = bundleWith({ router: "guide" }, { "skills/guide/SKILL.md": skillText("guide", "word ".repeat(2500)) });
    expect(rendered(long, ["codex"]).warnings).toContain("longer than the 10000");
    expect(rendered(long, ["gemini"]).warnings).toBe("");
  });
});
