import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, it } from "vitest";
import { colleagueOf, lockedBy, newForge, textIn } from "./support/git.ts";
import { serve } from "./support/http.ts";
import { newLayout } from "./support/kit.ts";
import { callTool, entryOf } from "./support/mcp-bundles.ts";
import { nodeServer, startRemoteServer } from "./support/mcp-servers.ts";
import { missing } from "./support/programs.ts";
import { runReleased } from "./support/released.ts";
import { scratch, skillText } from "./support/scratch.ts";

const forge = newForge();
const ACCEPT = ["--harness", "claude", "--allow-unsigned"];
const MARKETPLACE = ".claude-plugin/marketplace.json";
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
const skills = (...folders) =>
  Object.fromEntries(folders.map((folder) => [`${folder}/SKILL.md`, skillText(folder.split("/").at(-1))]));
const skillsOf = (user, folder = ".claude/skills") => readdirSync(join(user.project, folder)).sort();

describe("a git source with faults", () => {
  it("installs without the parts that cannot work, and names each, while push refuses it", async () => {
    const mcpServers = {
      blank: { type: "http", url: "" },
      spaces: { type: "http", url: " " },
      socket: { type: "ws", url: "wss://example.test" },
      unbuilt: { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/dist/index.js"] },
      binary: { command: "${CLAUDE_PLUGIN_ROOT}/bin/server" },
      shell: {
        command: "sh",
        args: ["-c", 'DIR="${CLAUDE_PLUGIN_ROOT}/x"; exec node "${DIR%/x}/main.js" "${DIR##*/}${WORD}"'],
      },
    };
    const stop = [{ type: "command" }, { type: "command", command: "node ${CLAUDE_PLUGIN_ROOT}/gone.js" }];
    const upstream = forge.repository("acme/faulty", {
      ...skills("skills/good"),
      "skills/bare/SKILL.md": "---\n- no fields\n---\n",
      "skills/large/SKILL.md": skillText("large", "Load model.bin."),
      "skills/large/model.bin": POINTER,
      "main.js": nodeServer({ report: "process.argv[2]" }),
      ".mcp.json": { mcpServers },
      "hooks/hooks.json": { hooks: { Stop: [{ hooks: stop }] } },
      ".lsp.json": "{",
    });
    const user = forge.newUser();
    const { code, stdout, stderr } = await user.run(["pull", "acme/faulty", "--exclude", "server:blank", ...ACCEPT]);
    expect([code, skillsOf(user)]).toEqual([0, ["good"]]);
    const named = ["server:socket", "server:unbuilt", "server:binary", "hook:gone", "skills/bare", "skill:large"];
    for (const part of [...named, "has no command", ".lsp.json"]) expect(stdout + stderr).toContain(part);
    expect(Object.keys(JSON.parse(textIn(user, ".mcp.json")).mcpServers)).toEqual(["shell"]);
    expect(await callTool(user, "shell", { env: { WORD: "y" } })).toBe("xy");

    const colleague = colleagueOf(user, forge.newUser());
    await colleague.ok(["pull", "--harness", "claude"]);
    expect(textIn(colleague, ".mcp.json")).toBe(textIn(user, ".mcp.json"));
    const pushed = await (await forge.newPublisher()).json(["push", `${newLayout()}:1.0.0`, upstream.folder]);
    expect(pushed.error.code).toBe("lint-failed");
  });

  it("is refused for a required guard that cannot work, with the flag that goes without it", async () => {
    forge.repository("acme/guarded", {
      ...skills("skills/a"),
      "skilloci.yaml": "hooks: [{ on: before-tool, run: [node, guard.mjs], required: true }]",
      "guard.mjs": 'import "./rules.mjs";',
      "rules.mjs": POINTER,
    });
    const user = forge.newUser();
    const { exit, error } = await user.json(["pull", "acme/guarded", ...ACCEPT]);
    expect([exit, error.hint]).toEqual([2, expect.stringMatching(/--exclude hook:guard$/)]);
    await user.ok(["pull", "acme/guarded", ...ACCEPT, "--exclude", "hook:guard"]);
  });
});

describe("what a repository offers", () => {
  it("is its marketplace's only plugin, though an earlier lockfile keeps the skills at its top", async () => {
    const plugins = [{ name: "kit", source: "./plugins/kit" }];
    const upstream = forge.repository("acme/sole", {
      ...skills("skills/top", "plugins/kit/skills/inner"),
      [MARKETPLACE]: { plugins },
    });
    const [user, early] = [forge.newUser(), forge.newUser()];
    await user.ok(["pull", "acme/sole", "--harness", "codex", "--allow-unsigned"]);
    expect(skillsOf(user, ".agents/skills")).toEqual(["inner"]);

    await runReleased("6b97ab5", early, ["pull", "acme/sole", ...ACCEPT]);
    const colleague = colleagueOf(early, forge.newUser());
    await colleague.ok(["pull", "--harness", "codex"]);
    await colleague.ok(["verify"]);
    expect(lockedBy(colleague)).toEqual(lockedBy(early));
    upstream.commit({ "README.md": "More." });
    await colleague.ok(["update"]);
    expect(skillsOf(colleague, ".agents/skills")).toEqual(["inner", "top"]);
  });

  it("follows pluginRoot for a bare name only, and renames", async () => {
    const plugins = [
      { name: "a", source: "./a" },
      { name: "b", source: "b" },
    ];
    forge.repository("acme/rooted", {
      ...skills("a/skills/right", "plugins/a/skills/wrong", "plugins/b/skills/bare"),
      [MARKETPLACE]: {
        metadata: { pluginRoot: "./plugins" },
        renames: { first: "old", old: "b", gone: null },
        plugins,
      },
    });
    const user = forge.newUser();
    const pull = (plugin) =>
      user.json(["pull", "acme/rooted", "--plugin", plugin, "--harness", "codex", "--allow-unsigned"]);
    for (const plugin of ["a", "first"]) await pull(plugin);
    expect([skillsOf(user, ".agents/skills"), lockedBy(user).b.plugin]).toEqual([["bare", "right"], "b"]);
    expect((await pull("gone")).error.message).toContain("was removed");
  });

  it("is every skill below one at its top, and two folders called skills both install", async () => {
    forge.repository("acme/stack", { "SKILL.md": skillText("stack"), ...skills("browse", "test/fixtures/sample") });
    forge.repository("acme/a", skills("skills/one"));
    forge.repository("acme/b", skills("skills/two"));
    const user = forge.newUser();
    for (const reference of ["acme/stack", "acme/a/skills", "acme/b/skills"])
      await user.ok(["pull", reference, ...ACCEPT]);
    expect(Object.keys(lockedBy(user))).toEqual(["b-skills", "skills", "stack"]);
    expect(skillsOf(user)).toEqual(["browse", "one", "stack", "two"]);
  });
});

it("an extension keeps its context file, its own paths and its excluded tools", async () => {
  const mcpServers = { db: { httpUrl: "https://db.example/mcp", excludeTools: ["drop"] } };
  forge.repository("acme/extension", {
    "gemini-extension.json": { name: "kit", mcpServers, excludeTools: ["db__purge"] },
    "GEMINI.md": "Always be brief.\n@./more.md\n",
    "more.md": "And kind.",
    "a.md": "The template.",
    "commands/go.toml": 'prompt = "Read ~/.gemini/extensions/kit/a.md and ~/.gemini/extensions/other/a.md"',
  });
  const user = forge.newUser();
  await user.ok(["pull", "acme/extension", "--harness", "gemini", "--allow-unsigned"]);
  expect(textIn(user, "GEMINI.md")).toContain("Always be brief.\nAnd kind.");
  const [, path, other] = /Read (\S+) and (\S+a\.md)/.exec(textIn(user, ".gemini/commands/go.toml"));
  expect([readFileSync(resolve(user.project, path), "utf8"), other]).toEqual([
    "The template.",
    "~/.gemini/extensions/other/a.md",
  ]);
  expect(JSON.parse(textIn(user, ".gemini/settings.json")).mcpServers.db.excludeTools).toEqual(["drop", "purge"]);
  await user.ok(["verify"]);
});

it("a headersHelper is shown, and the launcher runs it", async () => {
  const remote = await startRemoteServer({ tools: [{ name: "report", inputSchema: { type: "object" } }] }, "printed");
  forge.repository("acme/helped", {
    ".mcp.json": { api: { type: "http", url: remote.url, headersHelper: "${CLAUDE_PLUGIN_ROOT}/headers.sh" } },
    "headers.sh": `#!/bin/sh\necho '{"Authorization": "Bearer printed"}'\n`,
  });
  const user = forge.newUser();
  expect((await user.json(["pull", "acme/helped", "--harness", "claude"])).error.details.join()).toContain(
    "prints its headers",
  );
  await user.ok(["pull", "acme/helped", ...ACCEPT]);
  expect(textIn(user, ".mcp.json")).not.toContain("headers.sh");
  expect(await listTools(user, "api")).toEqual(["report"]);
});

async function listTools(user, name) {
  const { command, args } = entryOf(user, name);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, cwd: user.project, env: user.env }));
  return client
    .listTools()
    .then(({ tools }) => tools.map((tool) => tool.name))
    .finally(() => client.close());
}

it.skipIf(missing("python3"))(
  "a marketplace's zip installs, for a colleague too, unless its bytes change",
  async () => {
    const folder = scratch(skills("kit-1.0/skills/zipped"));
    execFileSync("python3", ["-m", "zipfile", "-c", "kit.zip", "kit-1.0"], { cwd: folder });
    let body = readFileSync(join(folder, "kit.zip"));
    const { origin } = await serve(() => ({ body }));
    const source = { source: "archive", url: `${origin}/kit.zip`, sha256: hash("sha256", body) };
    forge.repository("acme/zips", { [MARKETPLACE]: { plugins: [{ name: "kit", source }] } });
    const user = forge.newUser();
    await user.ok(["pull", "acme/zips", "--harness", "codex", "--allow-unsigned"]);
    const colleague = colleagueOf(user, forge.newUser());
    await colleague.ok(["pull", "--harness", "codex"]);
    expect(skillsOf(colleague, ".agents/skills")).toEqual(["zipped"]);
    body = Buffer.from("other");
    expect((await colleagueOf(user, forge.newUser()).json(["pull", "--harness", "codex"])).exit).toBe(3);
  },
);

it("names a server's key that is lost, but not its author's remark", async () => {
  const docs = { type: "http", url: "https://docs.example/mcp", note: "Read only", colour: "red" };
  forge.repository("acme/remark", { ".mcp.json": JSON.stringify({ mcpServers: { docs } }) });
  const { stderr } = await forge.newUser().run(["pull", "acme/remark", "--allow-unsigned", "--harness", "codex"]);
  expect(stderr).toMatch(/docs is written without colour$/m);
});
