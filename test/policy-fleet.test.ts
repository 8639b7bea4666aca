import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { inFiveProjects, lockText, newCompany } from "./support/company.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { age, callHook, entriesOf, runningFiles } from "./support/fleet.ts";
import { newKey } from "./support/key-pair.ts";
import { skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch, snapshot } from "./support/scratch.ts";

const absent = missing("docker-registry", "sh");
const registry = absent ? undefined : await startRegistry();
const CLAUDE = ["--harness", "claude"];
const companyOf = (name) => newCompany(`${registry.host}/${name}`);
const hasSkill = (folder, name) => existsSync(join(folder, ".claude/skills", name, "SKILL.md"));

describe.skipIf(absent)("a fleet with one policy", () => {
  // test/harnesses/revocation.test.ts does this for 20 users.
  it("recalls a version from every project and the global install, and leaves the rest", async () => {
    const { announce, hire, release } = await companyOf("recall");
    const bad = await release("kit", "1.1.0", runningFiles("kit"));
    const good = await release("notes", "1.0.0", skillFiles("notes", ["notes"]));
    const user = hire();
    await user.ok(["pull", good.reference, ...CLAUDE]);
    await user.ok(["pull", bad.reference, ...CLAUDE, "--global"]);
    const expectRecalled = await inFiveProjects(user, bad.reference);

    await announce({ digests: [bad.digest] });
    const before = [snapshot(user.home), snapshot(user.project)];
    const preview = await user.ok(["enforce", "--dry-run"]);
    expect(preview.projects.flatMap(({ removed }) => removed)).toHaveLength(6);
    expect([snapshot(user.home), snapshot(user.project)]).toEqual(before);

    await expectRecalled();
    expect(hasSkill(user.project, "notes")).toBe(true);
    const { projects } = await user.ok(["status", "--all"]);
    const states = projects.map(({ bundles }) => bundles.find(({ name }) => name === "kit").state);
    expect(states).toEqual(Array(6).fill("revoked"));
  });

  it("passes over a revoked version in a range, in pull, outdated and update", async () => {
    const { prefix, announce, hire, release } = await companyOf("range");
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
    const { announce, hire, release } = await companyOf("auto");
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
    const { prefix, publisher, announce, hire, release } = await companyOf("rotate");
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
    const { announce, hire, release } = await companyOf("down");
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
