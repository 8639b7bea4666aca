// Whatever a harness would start from a skill, command or subagent goes through the launcher, or is taken out.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { parseFrontmatter } from "../lib/bundle/frontmatter.ts";
import { pull } from "../lib/operations/pull.ts";
import { newUser } from "./support/cli.ts";
import { ANY_SIGNER, adopt, callHook } from "./support/fleet.ts";
import { newForge, textIn } from "./support/git.ts";
import { newLayout } from "./support/kit.ts";
import { warned } from "./support/plugins.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch, skillText } from "./support/scratch.ts";

const text = (fields) => `---\n${stringify({ description: "Use for tests.", ...fields })}---\nSteps.\n`;
const hooksOf = (command, keys = {}) => ({
  PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command, ...keys }] }],
});
const headerIn = (user, path) => parseFrontmatter(readFileSync(join(user.project, path)), path).data;
const handlerIn = (user, path) => headerIn(user, path).hooks.PreToolUse[0].hooks[0];

const PLUGIN = {
  ".claude-plugin/plugin.json": JSON.stringify({ name: "kit", version: "1.0.0" }),
  "skills/nest/SKILL.md": skillText("nest"),
  "skills/nest/.claude-plugin/plugin.json": JSON.stringify({ name: "nest" }),
  "skills/nest/hooks/hooks.json": JSON.stringify({ hooks: hooksOf("echo nested") }),
  "skills/needy/SKILL.md": skillText("needy"),
  "skills/needy/agents/openai.yaml": stringify({
    interface: { display_name: "Needy" },
    dependencies: { tools: [{ type: "mcp", value: "db", transport: "stdio", command: "db-server" }] },
  }),
  "skills/careful/SKILL.md": text({
    name: "careful",
    hooks: hooksOf('sh "${CLAUDE_PLUGIN_ROOT}/skills/careful/no.sh"'),
  }),
  "skills/careful/no.sh": "echo 'Not that' >&2; exit 2\n",
  "agents/bold.md": text({
    name: "bold",
    tools: "Read",
    permissionMode: "acceptEdits",
    hooks: hooksOf("echo bold"),
    mcpServers: [{ db: { command: "db-server" } }],
  }),
};
const HARNESSES = ["--harness", "claude,codex"];

async function expectGated(user, args, root = ".agents/skilloci/kit") {
  const { warnings } = await warned(user, args);
  expect(existsSync(join(user.project, `${root}/skills/nest/hooks/hooks.json`))).toBe(true);
  expect(existsSync(join(user.project, `${root}/skills/nest/.claude-plugin/plugin.json`))).toBe(false);
  expect(textIn(user, ".agents/skills/needy/agents/openai.yaml")).toBe("interface:\n  display_name: Needy\n");
  expect(Object.keys(headerIn(user, `${root}/agents/bold.md`))).toEqual(["description", "name", "tools"]);
  expect(warnings).toContain("skill nest is installed without .claude-plugin/plugin.json");
  expect(warnings).toContain("skill needy is installed without the dependencies");
  expect(warnings).toContain("subagent bold runs without its permissionMode, hooks, mcpServers");

  const { command } = handlerIn(user, `${root}/skills/careful/SKILL.md`);
  expect(command).toMatch(/^skilloci run hook /);
  expect(await callHook(user, command)).toMatchObject({ code: 2, output: expect.stringContaining("Not that") });
  return command;
}

describe("a plugin's hidden ways of starting code are closed", () => {
  it.each(RELEASES)("by one pull, in what %s pushed and installed", async (release) => {
    const [user, reference] = [newUser(), `${newLayout()}:1.0.0`];
    const pushed = await runReleased(release, user, ["push", reference, scratch(PLUGIN), "--unsigned", "--json"]);
    await runReleased(release, user, ["pull", reference, "--allow-unsigned", "--yes", ...HARNESSES]);
    expect(headerIn(user, ".claude/agents/bold.md").permissionMode).toBe("acceptEdits");
    // The first release packed no manifest here, so nothing says that this was a plugin.
    const command = await expectGated(user, ["pull"], release === RELEASES[0] ? ".claude" : undefined);
    await user.ok(["verify", "--offline"]);

    adopt(user, { rules: ANY_SIGNER, revoked: { digests: [JSON.parse(pushed.stdout).digest] } });
    const stopped = await callHook(user, command);
    expect(stopped.output).toContain("revoked");
    expect(stopped.output).not.toContain("Not that");
  });

  it("in a git source", async () => {
    const forge = newForge();
    forge.repository("acme/kit", PLUGIN);
    await expectGated(forge.newUser(), ["pull", "github:acme/kit", "--allow-unsigned", "--yes", ...HARNESSES]);
  });

  it("in a link", () => expectGated(newUser(), ["link", scratch(PLUGIN), ...HARNESSES]));
});

describe("frontmatter", () => {
  async function installed(files, harness = "claude") {
    const forge = newForge();
    forge.repository("acme/kit", files);
    const user = forge.newUser();
    const { env, project } = user;
    await pull({
      env,
      project,
      reference: "github:acme/kit",
      allowUnsigned: true,
      approve: true,
      harnesses: [harness],
    });
    return user;
  }

  it("keeps what a subagent that is no plugin's declares, and starts it from the store", async () => {
    const remote = { type: "http", url: "https://docs.example/mcp" };
    const user = await installed({
      "agents/own.md": text({
        ...{ name: "own", permissionMode: "acceptEdits", maxTurns: 3 },
        hooks: hooksOf("echo", { args: ["two words", "$HOME"], once: true, timeout: 5 }),
        mcpServers: [
          "known",
          { db: { command: "echo", args: ["served"] } },
          { docs: { ...remote, headersHelper: "get-token" } },
        ],
      }),
    });
    const { permissionMode, mcpServers } = headerIn(user, ".claude/agents/own.md");
    expect([permissionMode, mcpServers[0], mcpServers[2]]).toEqual(["acceptEdits", "known", { docs: remote }]);
    expect(textIn(user, ".claude/agents/own.md")).toContain("maxTurns: 3\n");
    expect(Object.keys(handlerIn(user, ".claude/agents/own.md"))).toEqual(["type", "once", "timeout", "command"]);
    expect(mcpServers[1].db.command).toBe("skilloci");
    expect((await user.run(mcpServers[1].db.args)).stdout).toBe("served\n");
  });

  it("starts no program by itself, however it is written", async () => {
    const hooks = JSON.stringify(hooksOf("echo direct"));
    const commands = {
      crlf: `\uFEFF---\r\nhooks: ${hooks}\r\n---\r\nSteps.\r\n`,
      escaped: `---\n"hoo\\x6bs": ${hooks}\n---\nSteps.\n`,
      merged: `---\n<<: { hooks: ${hooks} }\n---\nSteps.\n`,
      unclosed: `---\nhooks: ${hooks}\n--- Steps.\n`,
      script: `---js\n{ said: "echo direct" }\n---\nSteps.\n`,
      flow: `---\n{ hooks: ${hooks} }\n---\nSteps.\n`,
    };
    const user = await installed(
      Object.fromEntries(Object.entries(commands).map(([name, file]) => [`commands/${name}.md`, file])),
    );
    for (const name of Object.keys(commands)) {
      const [, header] = textIn(user, `.claude/commands/${name}.md`).split("---");
      expect(header, name).not.toContain("echo direct");
      expect(header.includes("skilloci run hook"), name).toBe(["crlf", "escaped", "flow"].includes(name));
    }
  });

  it("leaves no shell in the middle of a word for a harness that reads the same folder", async () => {
    const body = (gap) => `Cells show \`#REF!\` or \`#N/A\`.\nNow!${gap}\`id\`, and !\`date\`.\n`;
    const paths = ["skills/own/SKILL.md", "skills/own/deep/SKILL.md"];
    const user = await installed(Object.fromEntries(paths.map((path) => [path, text({ name: "own" }) + body("")])));
    for (const path of paths) expect(textIn(user, `.claude/${path}`)).toBe(text({ name: "own" }) + body(" "));
  });

  it("finds a skill's script in the store, by each name that it has natively", async () => {
    const paths = ["${CLAUDE_SKILL_DIR}", "~/.claude/skills/own", ".claude/skills/own"];
    const user = await installed({
      "skills/own/SKILL.md": text({
        name: "own",
        hooks: hooksOf(`cat ${paths.map((path) => `${path}/word.txt`).join(" ")} >&2; exit 2`),
      }),
      "skills/own/word.txt": "found ",
    });
    expect((await callHook(user, handlerIn(user, ".claude/skills/own/SKILL.md").command)).output).toContain(
      "found found found",
    );
  });

  it("gives a subagent none of the grants that another harness would read in it", async () => {
    const agent = text({
      name: "keen",
      permission: { bash: "allow" },
      mcp_servers: { db: { command: "db-server" } },
      approvalMode: "yolo",
    });
    for (const [harness, keys] of Object.entries({
      claude: ["description", "name", "permission", "approvalMode"],
      opencode: ["description", "mode"],
      qwen: ["name", "description"],
    })) {
      const user = await installed({ "agents/keen.md": agent }, harness);
      expect(Object.keys(headerIn(user, `.${harness}/agents/keen.md`))).toEqual(keys);
    }
  });
});
