import { appendFileSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newPublisher } from "./support/cli.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { kitFiles, publish, skillFiles } from "./support/kit.ts";
import { execute } from "./support/programs.ts";
import { scratch, skillText } from "./support/scratch.ts";
import { cloneOf, newTeammate, standingIn } from "./support/team.ts";
import { answerInTerminal } from "./support/terminal.ts";

const QUIET = { code: 0, stdout: "", stderr: "" };
const ONE_LINE = (pattern) => ({
  code: 0,
  stdout: expect.stringMatching(new RegExp(`^skilloci: .*${pattern}.*\\n$`)),
  stderr: "",
});
const skills = (user) => (existsSync(user.at(".claude/skills")) ? readdirSync(user.at(".claude/skills")) : []);
const times = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => [path, statSync(join(folder, path)).ctimeMs]);

// The fake registry, because it counts requests.
let registry;
let origin;
let publisher;
beforeAll(async () => {
  registry = await startFakeRegistry();
  publisher = await newPublisher();
  const repository = `${registry.host}/team/kit`;
  const withRouter = (version) => ({
    ...kitFiles(version),
    "skilloci.yaml": `${kitFiles(version)["skilloci.yaml"]}\nrouter: kit-review`,
  });
  const branches = {
    one: (await publish(publisher, repository, "1.0.0", withRouter("1.0.0"))).pull,
    two: (await publish(publisher, repository, "2.0.0", withRouter("2.0.0"))).pull,
    stranger: (await publish(await newPublisher(), repository, "3.0.0", kitFiles("3.0.0"))).pull,
    elsewhere: (await publish(publisher, `${registry.host}/other/kit`, "4.0.0", kitFiles("4.0.0"))).pull,
  };
  for (const version of ["5.0.0", "6.0.0"]) {
    const { reference } = await publish(
      publisher,
      repository,
      version,
      skillFiles("kit", [`v${version[0]}`]),
      "--unsigned",
    );
    branches[`unsigned-${version[0]}`] = ["pull", reference, "--allow-unsigned"];
  }
  origin = await newTeammate();
  for (const [branch, pull] of Object.entries(branches)) {
    await origin.git("switch", "--create", branch, "main");
    await origin.ok([...pull, "--harness", "claude"]);
    await origin.commit();
    await origin.ok(["remove", "kit"]);
    await origin.git("checkout", ".");
  }
});
afterAll(() => registry.stop());

/** Has pulled each of these branches, and stands on the last. */
async function startedOn(...branches) {
  const user = await cloneOf(origin);
  for (const branch of branches) {
    await user.git("switch", branch);
    await user.ok(["pull", "--harness", "claude"]);
  }
  return Object.assign(user, {
    async autoOn(other) {
      await user.git("switch", other);
      return user.run(["pull", "--auto"]);
    },
  });
}

describe("pull --auto", () => {
  test("with nothing to do is silent, makes no request and writes nothing", async () => {
    const user = await startedOn("one");
    const before = [times(user.project), times(user.home), registry.requests.length];
    expect(await user.run(["pull", "--auto"])).toMatchObject(QUIET);
    expect(await user.ok(["pull", "--auto"])).toMatchObject({ changes: [] });
    expect([times(user.project), times(user.home), registry.requests.length]).toEqual(before);
  });

  test("follows the lockfile, clears a branch that has none, and remembers the harness", async () => {
    const user = await startedOn("two", "one");
    expect(await user.autoOn("two")).toMatchObject(ONE_LINE("installed kit 2.0.0"));
    await user.ok(["verify", "--strict"]);
    await user.autoOn("main");
    expect(readdirSync(user.project).sort()).toEqual([".git", "README.md"]);
    expect(await user.run(["pull", "--auto"])).toMatchObject(QUIET);
    await user.autoOn("one");
    rmSync(user.at(".claude/skills/only-1-0-0"), { recursive: true });
    await user.run(["pull", "--auto"]);
    expect(skills(user)).toEqual(["kit-review", "only-1-0-0"]);

    const worktree = standingIn(user, join(scratch(), "tree"));
    await user.git("worktree", "add", worktree.project, "two");
    await worktree.run(["pull", "--auto"]);
    expect((await worktree.ok(["verify", "--strict"])).harnesses).toEqual(["claude"]);
  });

  test.each(["stranger", "elsewhere", "unsigned-5"])(
    "changes nothing and asks no host on the branch %s",
    async (branch) => {
      const user = await startedOn("one");
      const requests = registry.requests.length;
      expect(await user.autoOn(branch)).toMatchObject(ONE_LINE("new to you"));
      expect([skills(user), registry.requests.length]).toEqual([["kit-review", "only-1-0-0"], requests]);
      expect((await user.json(["disable", "skill:kit-review"])).exit).toBe(5);

      await user.ok(["pull"]);
      const accepted = skills(user);
      await user.autoOn("one");
      await user.autoOn(branch);
      expect(skills(user)).toEqual(accepted);
    },
  );

  test("does not take a stranger who is listed beside an accepted signer", async () => {
    const user = await startedOn("one");
    const known = JSON.parse(user.read("skilloci.lock.json")).bundles.kit.signers;
    await user.git("switch", "stranger");
    const lock = JSON.parse(user.read("skilloci.lock.json"));
    lock.bundles.kit.signers.push(...known);
    writeFileSync(user.at("skilloci.lock.json"), JSON.stringify(lock));
    expect(await user.run(["pull", "--auto"])).toMatchObject(ONE_LINE(""));
    expect(skills(user)).toEqual(["kit-review", "only-1-0-0"]);
  });

  test("takes a yes to unsigned content for that content alone", async () => {
    const user = await startedOn("unsigned-5");
    expect(await user.autoOn("unsigned-6")).toMatchObject(ONE_LINE("new to you"));
    expect(skills(user)).toEqual(["v5"]);
  });

  test("installs a fresh clone only when the user or a policy knows the signer", async () => {
    const user = await cloneOf(origin);
    await user.git("switch", "one");
    const auto = ["pull", "--auto", "--harness", "claude"];
    expect([await user.run(auto), skills(user)]).toMatchObject([ONE_LINE("new to you"), []]);
    const policy = `rules:\n  - prefix: ${registry.host}/team\n    signers: [{ key: ${publisher.publicKey} }]\n`;
    await user.run([...auto, "--policy", join(scratch({ "policy.yaml": policy }), "policy.yaml")]);
    expect(skills(user)).toEqual(["kit-review", "only-1-0-0"]);
  });

  test("never overwrites an edit, and never fails", async () => {
    const user = await startedOn("two", "one");
    const skill = ".claude/skills/kit-review/SKILL.md";
    appendFileSync(user.at(skill), "Mine.");
    expect(await user.autoOn("two")).toMatchObject(ONE_LINE("SKILL.md was edited"));
    expect(user.read(skill)).toBe(`${skillText("kit-review", "Review 1.0.0.")}Mine.`);
    writeFileSync(user.at("skilloci.lock.json"), "<<<<<<< HEAD\n");
    expect(await user.run(["pull", "--auto"])).toMatchObject(ONE_LINE("merge-conflict"));
  });
});

test("in a terminal, plain pull asks before it installs from a new signer", async () => {
  const user = await startedOn("one");
  await user.git("switch", "stranger");
  const answering = (keys) => answerInTerminal(user, ["pull"], "Install?", keys);
  expect(await answering("n")).toMatchObject({ code: 5, screen: expect.stringContaining("not accepted before") });
  expect(skills(user)).toContain("only-1-0-0");
  expect((await answering("y")).code).toBe(0);
  expect(skills(user)).toContain("only-3-0-0");
});

test("the launcher says at a session's start that the install is behind", async () => {
  const user = await startedOn("one");
  const { command } = JSON.parse(user.read(".claude/settings.local.json")).hooks.SessionStart[0].hooks[0];
  const start = async () =>
    (await execute("sh", ["-c", command], { cwd: user.project, env: user.env, input: "{}" })).stdout;
  expect(await start()).not.toContain("behind");
  await user.git("switch", "two");
  expect(await start()).toContain("the install of kit is behind the lockfile");
});
