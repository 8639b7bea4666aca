import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { example, newPublisher, newUser } from "./support/cli.ts";
import { newLayout } from "./support/kit.ts";
import { KIT } from "./support/plugins.ts";
import { execute } from "./support/programs.ts";
import { guardsOwnAnswer, RELEASES, runReleased } from "./support/released.ts";
import { scratch, skillText, snapshot } from "./support/scratch.ts";
import { sourceFolder } from "./support/source.ts";
import { cloneOf, newTeammate } from "./support/team.ts";

const HARNESSES = ["--harness", "claude,codex,gemini,opencode,pi,copilot,cursor"];
const SETTINGS = { ".claude/settings.json": "{}\n" };

/** The example as the releases had it, which know no `access`. */
function earlierExample() {
  const folder = join(scratch(), "repo-lifecycle");
  cpSync(example, folder, { recursive: true });
  const manifest = join(folder, "skilloci.yaml");
  writeFileSync(manifest, readFileSync(manifest, "utf8").replace(/^access:\n( .*\n)+/m, ""));
  return folder;
}

/** Pushes with a release, or with this build, and gives the arguments of a first pull. */
async function pushedBy(release, source) {
  const publisher = await newPublisher();
  const push = ["push", `${newLayout()}:1.0.0`, source];
  await (release ? runReleased(release, publisher, push) : publisher.ok(push));
  return ["pull", push[1], "--key", publisher.publicKey];
}

/** Codex's entry for shell commands, as the harness would start it. */
function guardOf(user, root = user.project) {
  const [entry] = JSON.parse(readFileSync(join(root, ".codex/hooks.json"), "utf8")).hooks.PreToolUse[0].hooks;
  const call = (command) => {
    const input = JSON.stringify({ tool_name: "Bash", tool_input: { command } });
    return execute("sh", ["-c", entry.command], { cwd: user.project, env: user.env, input });
  };
  return { call, seconds: entry.timeout };
}

async function expectGuarded(user, root) {
  const call = (command) => guardsOwnAnswer(() => guardOf(user, root).call(command));
  expect(await call("git push --force")).toMatchObject({ code: 2, stderr: expect.stringContaining("Blocked") });
  expect((await call("git status")).code).toBe(0);
}

async function expectOutdated(user, scope = []) {
  const { exit, error, drift } = await user.json(["verify", ...scope]);
  expect([exit, error.hint]).toEqual([4, `Run \`${["skilloci pull", ...scope].join(" ")}\`.`]);
  expect(new Set(drift.map(({ problem }) => problem))).toEqual(new Set(["outdated"]));
}

async function expectMigrated(user, scope = []) {
  expect(await user.ok(["pull", ...scope])).toMatchObject({ lockfileChanged: false, backups: [] });
  await user.ok(["verify", "--strict", ...scope]);
}

describe.each(RELEASES)("an install by %s", (release) => {
  let pull;
  beforeAll(async () => {
    pull = [...(await pushedBy(release, earlierExample())), ...HARNESSES];
  });

  test.each([[[]], [["--global"]], [["--vendor"]]])("with %j is guarded until one pull migrates it", async (flags) => {
    const user = await newTeammate(SETTINGS);
    const scope = flags.filter((flag) => flag === "--global");
    const root = scope.length > 0 ? user.home : user.project;
    const before = snapshot(user.project);
    await runReleased(release, user, [...pull, ...flags]);
    await expectOutdated(user, scope);
    await expectGuarded(user, root);
    await expectMigrated(user, scope);
    await expectGuarded(user, root);
    await user.ok(["remove", "repo-lifecycle", ...scope]);
    expect(snapshot(user.project)).toEqual(before);
  });

  test("that was vendored is migrated in a fresh clone, to the files of a new install", async () => {
    const [user, fresh] = [await newTeammate(SETTINGS), await newTeammate(SETTINGS)];
    await runReleased(release, user, [...pull, "--vendor"]);
    await user.commit();
    const colleague = await cloneOf(user);
    await expectOutdated(colleague);
    expect((await guardOf(colleague).call("git push --force")).code).toBe(2);
    await expectMigrated(colleague);
    expect(colleague.read("skilloci.lock.json")).toBe(user.read("skilloci.lock.json"));
    await fresh.ok([...pull, "--vendor"]);
    for (const folder of [".agents", ".claude/skills", ".claude/agents", ".opencode", ".pi"])
      expect(snapshot(colleague.at(folder))).toEqual(snapshot(fresh.at(folder)));
  });

  test("has committed entries that a colleague's pull does not double", async () => {
    const user = await newTeammate(SETTINGS);
    await runReleased(release, user, pull);
    await user.git("add", "--update", ".");
    await user.git("add", "skilloci.lock.json");
    await user.git("commit", "--message", "Share the settings");
    const colleague = await cloneOf(user);
    await colleague.ok(["pull", ...HARNESSES]);
    await colleague.ok(["verify", "--strict"]);
    const settings = Object.entries(snapshot(colleague.at(".claude"))).filter(([name]) => /^settings/.test(name));
    expect(settings.filter(([, text]) => text.includes("run hook"))).toHaveLength(1);
  });

  test("keeps the user's edit, and is migrated by `pull --auto` with the registry gone", async () => {
    const [user, own] = [newUser(), await pushedBy(release, earlierExample())];
    await runReleased(release, user, [...own, "--harness", "claude,opencode"]);
    rmSync(own[1].slice("oci:".length, -":1.0.0".length), { recursive: true });
    const module = join(user.project, ".opencode/plugins/repo-lifecycle-hooks.js");
    const written = readFileSync(module);
    appendFileSync(module, "// mine\n");
    expect((await user.json(["pull"])).exit).toBe(5);
    writeFileSync(module, written);
    await user.ok(["pull", "--auto"]);
    await user.ok(["verify", "--strict"]);
  });

  test("of an artifact that this build pushed is migrated too", async () => {
    const user = newUser();
    await runReleased(release, user, [...(await pushedBy(undefined, example)), "--harness", "codex,opencode"]);
    await expectGuarded(user);
    await expectMigrated(user);
  });

  test("denies before the harness gives up on a guard that hangs", async () => {
    const user = newUser();
    const source = scratch({
      "skilloci.yaml": "name: kit\nhooks: [{ on: before-tool, run: [node, hang.mjs], timeout: 2, required: true }]",
      "hang.mjs": "setTimeout(() => {}, 60_000);\n",
      "skills/a/SKILL.md": skillText("a"),
    });
    await runReleased(release, user, [...(await pushedBy(release, source)), "--harness", "codex"]);
    const { call, seconds } = guardOf(user);
    const { code, stderr } = await call("ls");
    expect(code).toBe(2);
    expect(Number(/timed out after ([\d.]+) s/.exec(stderr)[1])).toBeLessThan(seconds);
  });
});

test("an install of plain skills is no drift after an upgrade, offline", async () => {
  const user = newUser();
  const pull = await pushedBy(
    RELEASES[0],
    scratch({ "skilloci.yaml": "name: kit", "skills/a/SKILL.md": skillText("a") }),
  );
  await runReleased(RELEASES[0], user, [...pull, "--harness", "claude,codex"]);
  rmSync(pull[1].slice("oci:".length, -":1.0.0".length), { recursive: true });
  await user.ok(["verify", "--strict"]);
  rmSync(join(user.project, ".agents"), { recursive: true });
  rmSync(join(user.project, ".claude"), { recursive: true });
  expect(await user.json(["verify"])).toMatchObject({
    exit: 4,
    error: { hint: expect.stringContaining("skilloci pull") },
  });
});

test("a plugin that the first release pushed installs as a new push does", async () => {
  // That release packed no file outside the parts' folders.
  const source = sourceFolder(
    Object.fromEntries(
      Object.entries(KIT).filter(([path]) => !/^(docs|lib|scripts)\//.test(path) && !path.includes("tally")),
    ),
  );
  const installs = [];
  for (const release of [RELEASES[0], undefined]) {
    const user = newUser();
    await user.ok([...(await pushedBy(release, source)), "--vendor", "--harness", "claude,codex"]);
    installs.push(
      [".claude/skills", ".claude/agents", ".codex/agents", ".agents/skills"].map((folder) =>
        snapshot(join(user.project, folder)),
      ),
    );
  }
  expect(installs[0][0]["first/SKILL.md"]).toContain("invoke `second`");
  expect(installs[0]).toEqual(installs[1]);
});
