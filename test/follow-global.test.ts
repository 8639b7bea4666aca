import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { BUILT_IN_PROFILES } from "../lib/harness/catalog.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { installedVersion, LOCKFILE, publishTwo } from "./support/following.ts";
import { kitFiles, newLayout, publish } from "./support/kit.ts";
import { execute } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";

const FOLLOW = ["follow", "--global"];
const OFF = [...FOLLOW, "--off"];
const SETTINGS = { claude: ".claude/settings.json", codex: ".codex/hooks.json" };

let releases;
let guarded;
beforeAll(async () => {
  const publisher = await newPublisher();
  releases = await publishTwo(newLayout(), publisher);
  guarded = await publish(publisher, newLayout(), "1.0.0", kitFiles("1.0.0", "guarded"));
});

const harnessFiles = ({ home }) => Object.entries(snapshot(home)).filter(([path]) => !/^(skilloci|cache)/.test(path));

/** Runs the entry's own command as a harness from the desktop would, in another folder than the session's. */
async function startSession(user, harness, cwd) {
  const { hooks } = JSON.parse(readFileSync(join(user.home, SETTINGS[harness]), "utf8"));
  const { command } = hooks.SessionStart[0].hooks[0];
  const options = { cwd: user.home, env: { HOME: user.home, PATH: "/usr/bin:/bin" }, input: JSON.stringify({ cwd }) };
  const { code, stdout, stderr } = await execute("sh", ["-c", command], options);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout && JSON.parse(stdout);
}

describe("follow --global", { timeout: 120_000 }, () => {
  it("installs the session's project, only from a signer that was accepted, and says why not", async () => {
    const user = newUser();
    const { next } = await user.ok([...FOLLOW, "--harness", "claude,codex"]);
    expect(next).toEqual([expect.stringContaining("Hooks need review")]);
    const clone = scratch({ [LOCKFILE]: releases[1].lockfile, "src/main.c": "" });
    expect((await startSession(user, "claude", clone)).systemMessage).toContain("skilloci pull");
    expect((await startSession(user, "codex", clone)).hookSpecificOutput.additionalContext).toContain("skilloci pull");
    expect(Object.keys(snapshot(clone)).sort()).toEqual([LOCKFILE, "src", "src/main.c"]);

    await user.ok([...releases[0].pull, "--harness", "claude"]);
    expect((await startSession(user, "claude", join(clone, "src"))).hookSpecificOutput.reloadSkills).toBe(true);
    expect(installedVersion(clone)).toBe("2.0.0");
    expect(await startSession(user, "codex", clone)).toBe("");
    await user.ok(["verify"], { cwd: clone });
  });

  it("is silent, and writes nothing, in a folder with no lockfile", async () => {
    const user = newUser();
    await user.ok([...FOLLOW, "--harness", "codex"]);
    const [folder, before] = [scratch(), harnessFiles(user)];
    for (const cwd of [folder, user.home]) expect(await startSession(user, "codex", cwd)).toBe("");
    expect([snapshot(folder), harnessFiles(user)]).toEqual([{}, before]);
  });

  it.each([
    ["follow, pull, remove, off", undefined],
    ["follow, pull, off, remove", undefined],
    ["pull, follow, remove, off", '{\r\n\t// mine\r\n\t"hooks": {}\r\n}'],
    ["pull, follow, off, remove", undefined],
  ])("lives beside a global bundle, and all is as before after %s", async (order, settings) => {
    const user = newUser();
    if (settings) writeTree(user.home, { [SETTINGS.claude]: settings });
    const before = harnessFiles(user);
    const steps = {
      follow: [...FOLLOW, "--harness", "claude"],
      pull: [...guarded.pull, "--global", "--harness", "claude", "--yes"],
      remove: ["remove", "guarded", "--global"],
      off: OFF,
    };
    const done = [];
    for (const step of order.split(", ")) {
      await user.ok(steps[step]);
      done.push(step);
      const isFollowing = done.includes("follow") && !done.includes("off");
      expect(JSON.stringify(harnessFiles(user)).includes("run follow claude"), step).toBe(isFollowing);
      if (done.includes("pull") && !done.includes("remove")) await user.ok(["verify", "--global", "--strict"]);
    }
    expect(harnessFiles(user)).toEqual(before);
  });

  it("serves every harness that has such a hook, takes one out by name, and leaves nothing", async () => {
    const user = newUser();
    const ids = BUILT_IN_PROFILES.map(({ id }) => id);
    const { harnesses } = await user.ok([...FOLLOW, "--harness", ids.join(",")]);
    const expected = BUILT_IN_PROFILES.filter(({ hooks }) => hooks?.events["session-start"]).map(({ id }) => id);
    expect(harnesses).toEqual(expected.sort());
    const written = JSON.stringify(harnessFiles(user));
    for (const id of harnesses) expect(written).toMatch(new RegExp(`follow\\W+(n\\W+)?${id}\\b`));
    expect((await user.ok(FOLLOW)).changes).toEqual([]);
    expect((await user.ok([...OFF, "--harness", "codex"])).changes).toMatchObject([{ action: "remove" }]);
    await user.ok(OFF);
    expect(harnessFiles(user)).toEqual([]);
  });

  it("takes over its entry when the receipt is lost, and does not add a second", async () => {
    const user = newUser();
    await user.ok([...FOLLOW, "--harness", "claude"]);
    rmSync(join(user.env.SKILLOCI_HOME, "follow"), { recursive: true });
    expect((await user.ok([...FOLLOW, "--harness", "claude"])).changes).toEqual([]);
    await user.ok(OFF);
    expect(JSON.stringify(harnessFiles(user))).not.toContain("run follow");
  });

  it("refuses an unknown harness and a broken settings file, and changes nothing", async () => {
    const user = newUser();
    writeTree(user.home, { [SETTINGS.codex]: "{" });
    const before = harnessFiles(user);
    expect((await user.json([...FOLLOW, "--harness", "clod"])).exit).toBe(2);
    expect((await user.json([...FOLLOW, "--harness", "claude,codex"])).exit).toBe(5);
    expect(harnessFiles(user)).toEqual(before);
  });
});
