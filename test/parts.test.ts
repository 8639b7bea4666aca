import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { createContext } from "../lib/context.ts";
import { findInstall } from "../lib/launch/caller.ts";
import { newPublisher } from "./support/cli.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { execute } from "./support/programs.ts";
import { cloneOf, newTeammate } from "./support/team.ts";

const agent = (name) => ({ [`agents/${name}.md`]: `---\nname: ${name}\ndescription: Checks.\n---\nCheck.\n` });
const script = (name) => ({ [`hooks/${name}.sh`]: `#!/bin/sh\ntouch "$TRACE/${name}"\n` });
const files = (skills, firstHook = "") => ({
  ...skillFiles("kit", skills),
  ...{ ...agent("checker"), ...agent("writer"), ...script("audit"), ...script("guard"), ...script("early") },
  "skilloci.yaml": `name: kit
hooks:${firstHook}
  - { on: before-tool, tool: shell, run: [sh, hooks/audit.sh] }
  - { on: before-tool, tool: shell, run: [sh, hooks/guard.sh], required: true }
mcpServers: { docs: { type: http, url: "https://docs.example/" } }`,
});

let one;
let two;
beforeAll(async () => {
  const [publisher, layout] = [await newPublisher(), newLayout()];
  one = await publish(publisher, layout, "1.0.0", files(["alpha", "beta"]));
  const early = "\n  - { on: before-tool, tool: shell, run: [sh, hooks/early.sh] }";
  two = await publish(publisher, layout, "1.1.0", files(["alpha", "beta", "gamma"], early));
});

/** The scripts that run when Codex is about to use the shell. */
async function hooksThatRun(user, cwd = user.project, env = {}) {
  const TRACE = join(user.home, `trace-${Math.random()}`);
  mkdirSync(TRACE);
  const input = JSON.stringify({ tool_name: "Bash", tool_input: { command: "ls" } });
  for (const { hooks } of JSON.parse(user.read(".codex/hooks.json")).hooks.PreToolUse)
    await execute("sh", ["-c", hooks[0].command], { cwd, env: { ...user.env, ...env, TRACE }, input });
  return readdirSync(TRACE);
}

describe("--exclude", () => {
  test("leaves out only that part, for everyone, and parts added upstream arrive", async () => {
    const user = await newTeammate();
    const excluded = ["--exclude", "agent:checker", "--exclude", "skill:beta,hook:audit,server:docs"];
    await user.ok([...one.pull, "--harness", "claude,codex", ...excluded]);
    await user.ok([...two.pull, "--yes"]);
    await user.commit();
    const colleague = await cloneOf(user);
    await colleague.ok(["pull", "--harness", "claude,codex"]);
    expect(readdirSync(colleague.at(".claude/skills"))).toEqual(["alpha", "gamma"]);
    expect(readdirSync(colleague.at(".claude/agents"))).toEqual(["writer.md"]);
    expect(existsSync(colleague.at(".mcp.json"))).toBe(false);
    expect(await hooksThatRun(colleague)).toEqual(["early", "guard"]);
    await colleague.ok(["verify", "--strict"]);

    const { bundles } = await user.ok([...two.pull, "--exclude", "none", "--yes"]);
    expect(bundles[0].parts.added).toEqual(["skill:beta", "agent:checker", "hook:audit", "server:docs"]);
    expect(await hooksThatRun(user)).toEqual(["audit", "early", "guard"]);
  });

  test("refuses a part that is not there, and names the one that is meant", async () => {
    const user = await newTeammate();
    const { exit, error } = await user.json([...one.pull, "--harness", "claude", "--exclude", "checker"]);
    expect([exit, error.details, await user.shown()]).toEqual([2, ["agent:checker"], []]);
  });
});

describe("disable", () => {
  test("is one person's choice: git sees nothing, verify lists it, and it outlives an update", async () => {
    const user = await newTeammate({ ".codex/hooks.json": "{}\n" });
    await user.ok([...one.pull, "--harness", "codex"]);
    await user.commit();
    await user.ok(["disable", "skill:beta", "hook:audit"]);
    expect([await user.shown(), await hooksThatRun(user)]).toEqual([[], ["guard"]]);
    expect((await user.run(["verify", "--strict"])).stdout).toContain("switched off by you: hook:audit, skill:beta");

    const elsewhere = await cloneOf(user, user);
    await elsewhere.ok(["pull", "--harness", "codex"]);
    expect(await hooksThatRun(elsewhere)).toEqual(["audit", "guard"]);

    const [codeId] = user.read(".codex/hooks.json").match(/(?<=run hook )[a-f0-9]{64}/);
    const { repository, digest } = JSON.parse(user.read("skilloci.lock.json")).bundles.kit;
    const context = createContext({ cwd: user.project, env: user.env });
    expect(findInstall(codeId, "project", context)).toMatchObject({ name: "kit", repository, digest });

    const nested = user.at("vendor/library");
    await execute("git", ["init", nested], { env: user.env });
    expect(existsSync(join(nested, ".git"))).toBe(true);
    expect(await hooksThatRun(user, nested)).toEqual(["guard"]);
    expect(await hooksThatRun(user, user.home, { CLAUDE_PROJECT_DIR: user.project })).toEqual(["guard"]);

    await user.ok([...two.pull, "--yes"]);
    expect(readdirSync(user.at(".agents/skills"))).toEqual(["alpha", "gamma"]);
    expect(await hooksThatRun(user)).toEqual(["early", "guard"]);
    expect((await user.ok(["status"])).bundles[0]).toMatchObject({
      parts: expect.arrayContaining(["skill:alpha", "agent:checker", "hook:guard", "server:docs"]),
      disabled: ["hook:audit", "skill:beta"],
    });

    await user.ok(["enable", "skill:beta", "hook:audit"]);
    expect(readdirSync(user.at(".agents/skills"))).toEqual(["alpha", "beta", "gamma"]);
    expect(await hooksThatRun(user)).toEqual(["audit", "early", "guard"]);
  });

  test("refuses a required hook, an unknown part, and a skill that holds an edit", async () => {
    const user = await newTeammate();
    await user.ok([...one.pull, "--harness", "codex"]);
    expect((await user.json(["disable", "hook:guard"])).error.message).toContain("required hook");
    expect((await user.json(["disable", "skill:nope"])).exit).toBe(2);
    writeFileSync(user.at(".agents/skills/beta/SKILL.md"), "mine");
    expect((await user.json(["disable", "skill:beta"])).exit).toBe(5);
    expect([await hooksThatRun(user), (await user.ok(["status"])).bundles[0].disabled]).toEqual([
      ["audit", "guard"],
      undefined,
    ]);
  });
});

test("the report names each part that changed, and repeats approval advice only when something needs it", async () => {
  const user = await newTeammate();
  expect((await user.run([...one.pull, "--harness", "codex"])).stdout).toContain("Hooks need review");
  const narrowed = (await user.run([...one.pull, "--skill", "alpha"])).stdout;
  expect(narrowed).toContain("removed: skill:beta, server:docs");
  expect(narrowed).not.toMatch(/review|trust/);
  const updated = (await user.run([...two.pull, "--yes"])).stdout;
  expect(updated).toMatch(/added: hook:early[\s\S]*Hooks need review/);
});
