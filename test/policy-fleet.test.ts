import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { pull } from "../lib/operations/pull.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { adopt, age, callHook, entriesOf, policyFile, runningFiles } from "./support/fleet.ts";
import { newKey } from "./support/key-pair.ts";
import { publish, skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch, snapshot } from "./support/scratch.ts";

const absent = missing("docker-registry", "sh");
const registry = absent ? undefined : await startRegistry();
const security = newKey();
const CLAUDE = ["--harness", "claude"];
const lockText = (folder) => readFileSync(join(folder, "skilloci.lock.json"), "utf8");
const hasSkill = (folder, name) => existsSync(join(folder, ".claude/skills", name, "SKILL.md"));

/** A company with a publisher and a published policy, under a prefix of its own. */
async function newCompany(name) {
  const prefix = `${registry.host}/${name}`;
  const publisher = await newPublisher();
  const from = `${prefix}/policy:current`;
  const announce = (revoked, signers = [{ key: publisher.publicKey }]) =>
    publisher.ok([
      "policy",
      "push",
      from,
      policyFile({ rules: [{ prefix, signers }], revoked }),
      "--key",
      security.key,
    ]);
  await announce();
  const hire = () => {
    const user = newUser();
    adopt(user, { include: [{ from, signers: [{ key: security.pub }], maxAge: "24h" }] });
    return user;
  };
  const release = (bundle, version, files) => publish(publisher, `${prefix}/${bundle}`, version, files);
  return { prefix, publisher, announce, hire, release };
}

describe.skipIf(absent)("a fleet with one policy", () => {
  it("recalls a version from 20 users of 5 projects, changing no lockfile and losing no edit", async () => {
    const { announce, hire, release } = await newCompany("recall");
    const bad = await release("kit", "1.1.0", runningFiles("kit"));
    const good = await release("notes", "1.0.0", skillFiles("notes", ["notes"]));
    const staff = [];
    for (let index = 0; index < 20; index++) {
      const user = hire();
      const projects = [user.project, scratch(), scratch(), scratch(), scratch()];
      const install = (reference, place) =>
        pull({ env: user.env, reference, signersFromPolicy: true, harnesses: ["claude"], ...place });
      for (const project of projects) await install(bad.reference, { project });
      await install(good.reference, { project: user.project });
      if (index === 0) await install(bad.reference, { global: true });
      appendFileSync(join(user.project, ".claude/skills/kit-review/SKILL.md"), `Note ${index}.\n`);
      staff.push({ user, projects, locks: projects.map(lockText), guard: entriesOf(user.project).PreToolUse });
    }
    const [{ user: first, guard }] = staff;
    expect((await callHook(first, guard)).output).toContain("ran kit");

    await announce({ digests: [bad.digest] });
    const before = [snapshot(first.home), snapshot(first.project)];
    const preview = await first.ok(["enforce", "--dry-run"]);
    expect(preview.projects.flatMap(({ removed }) => removed)).toHaveLength(6);
    expect([snapshot(first.home), snapshot(first.project)]).toEqual(before);

    for (const [index, { user, projects, locks }] of staff.entries()) {
      const backups = (await user.ok(["enforce"])).projects.flatMap((project) => project.backups);
      expect(projects.map(lockText)).toEqual(locks);
      for (const folder of [...projects, user.home]) {
        const left = Object.entries(snapshot(folder)).filter(([path]) => !/^(\.?skilloci|cache)/.test(path));
        expect(JSON.stringify(left)).not.toMatch(/kit-review|kit-docs|run (hook|router|server)/);
      }
      expect(hasSkill(user.project, "notes")).toBe(true);
      expect(JSON.stringify(backups.map(({ backup }) => snapshot(join(backup, ".."))))).toContain(`Note ${index}.`);
    }
    expect(await callHook(first, guard)).toMatchObject({ code: 2, output: expect.stringContaining("revoked") });
    const { projects } = await first.ok(["status", "--all"]);
    expect(projects.map(({ bundles }) => bundles.find(({ name }) => name === "kit").state)).toEqual(
      Array(6).fill("revoked"),
    );
  }, 600_000);

  it("passes over a revoked version in a range, in pull, outdated and update", async () => {
    const { prefix, announce, hire, release } = await newCompany("range");
    await release("kit", "1.0.0", skillFiles("kit", ["one"], "Good."));
    const bad = await release("kit", "1.1.0", skillFiles("kit", ["one"], "Bad."));
    const [early, late] = [hire(), hire()];
    const pulling = ["pull", `${prefix}/kit:^1`, ...CLAUDE];
    expect((await early.ok(pulling)).bundles).toMatchObject([{ version: "1.1.0" }]);

    await announce({ digests: [bad.digest] });
    expect((await late.ok(pulling)).bundles).toMatchObject([{ version: "1.0.0" }]);
    expect((await late.run(["outdated"])).stdout).not.toContain("1.1.0");
    expect(await late.json(["pull", bad.reference])).toMatchObject({ exit: 3, error: { code: "policy-denied" } });
    expect((await early.ok(["update"])).bundles).toMatchObject([{ version: "1.0.0" }]);
  });

  it("lets `pull --auto` refresh every 15 minutes, and take out what is revoked", async () => {
    const { announce, hire, release } = await newCompany("auto");
    const bad = await release("kit", "1.0.0", skillFiles("kit", ["one"]));
    const user = hire();
    await user.ok(["pull", bad.reference, ...CLAUDE]);
    const lock = lockText(user.project);
    await announce({ digests: [bad.digest] });
    age(user, 14);
    await user.run(["pull", "--auto"]);
    expect(hasSkill(user.project, "one")).toBe(true);
    age(user, 16);
    expect((await user.run(["pull", "--auto"])).code).toBe(0);
    expect([hasSkill(user.project, "one"), lockText(user.project)]).toEqual([false, lock]);
  });

  it("rotates a key with no change to the lockfile, even when the old key is revoked", async () => {
    const { prefix, publisher, announce, hire, release } = await newCompany("rotate");
    const { reference, digest } = await release("kit", "1.0.0", runningFiles("kit"));
    const [user, next] = [hire(), newKey()];
    await user.ok(["pull", reference, "--signers-from-policy", ...CLAUDE]);
    const lock = lockText(user.project);
    expect(lock).not.toContain("publicKey");

    await publisher.ok(["sign", `${prefix}/kit@${digest}`, "--key", next.key]);
    await announce({ keys: [{ key: publisher.publicKey }] }, [next.signer]);
    expect((await user.ok(["enforce"])).projects).toMatchObject([{ removed: [] }]);
    await user.ok(["cache", "prune"]);
    expect((await callHook(user, entriesOf(user.project).PreToolUse)).output).toContain("ran kit");
    await user.ok(["verify", "--offline"]);
    await user.ok(["pull", reference]);
    expect(lockText(user.project)).toBe(lock);

    const stranger = await newUser().json(["pull", "--project", user.project]);
    expect(stranger).toMatchObject({ exit: 3, error: { message: expect.stringContaining("names none") } });
  });

  it("goes on with the registry down, and past maxAge refuses only what is new", async () => {
    const { announce, hire, release } = await newCompany("down");
    const kit = await release("kit", "1.0.0", runningFiles("kit"));
    const bad = await release("bad", "1.0.0", runningFiles("bad"));
    const fresh = await release("fresh", "1.0.0", skillFiles("fresh", ["fresh"]));
    const [user, elsewhere] = [hire(), scratch()];
    await user.ok(["pull", bad.reference, ...CLAUDE, "--project", elsewhere]);
    await announce({ digests: [bad.digest] });
    await user.ok(["pull", kit.reference, ...CLAUDE]);
    // Puts it into the download cache, so that only the policy can stand in its way.
    await user.ok(["verify", fresh.reference]);

    await registry.stop();
    try {
      expect((await callHook(user, entriesOf(user.project).PreToolUse)).output).toContain("ran kit");
      expect((await callHook(user, entriesOf(elsewhere).PreToolUse, elsewhere)).code).toBe(2);
      expect(await user.run(["pull"])).toMatchObject({ code: 0, stderr: expect.stringContaining("kept copy") });
      await user.ok(["enforce", "--offline"]);
      expect([hasSkill(user.project, "kit-review"), hasSkill(elsewhere, "bad-review")]).toEqual([true, false]);
      await user.ok(["pull", fresh.reference, "--offline", "--dry-run"]);

      age(user, 25 * 60);
      expect(await user.run(["verify"])).toMatchObject({ code: 0, stderr: expect.stringContaining("maxAge") });
      await user.ok(["pull"]);
      const refused = await user.json(["pull", fresh.reference, "--offline"]);
      expect(refused).toMatchObject({ exit: 3, error: { message: expect.stringContaining("maxAge") } });
    } finally {
      await registry.start();
    }
    await user.ok(["pull", fresh.reference]);
  });
});
