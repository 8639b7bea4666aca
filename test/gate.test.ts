import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { checkOut, guardedKit, publishEntries, scriptsThatRun, userWith } from "./support/branches.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { LOCKFILE } from "./support/following.ts";
import { publish } from "./support/kit.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch, writeTree } from "./support/scratch.ts";
import { standingIn } from "./support/team.ts";
import { answerInTerminal } from "./support/terminal.ts";

const AGENT = { env: { CLAUDECODE: "1" } };
const AUTO = ["pull", "--auto", "--harness", "claude"];
const ACCEPTED = ["guard", "optional"];
const acme = readFileSync(join(import.meta.dirname, "../testdata/profiles/acme.yaml"), "utf8");
const has = (user, path) => existsSync(join(user.project, path));
const skill = (user, name) => readFileSync(join(user.project, `.claude/skills/${name}/SKILL.md`), "utf8");

let entries;
let pulls;
let publisher;
beforeAll(async () => {
  ({ entries, pulls, publisher } = await publishEntries(
    "first",
    "reworded",
    "hooked",
    "unguarded",
    "notes1",
    "notes2",
  ));
}, 120_000);

function anotherClone(user, bundles) {
  const clone = standingIn(user, scratch());
  checkOut(clone, bundles);
  return clone;
}

describe("a branch", { timeout: 120_000 }, () => {
  test("with a new hook waits for a yes, while the other bundles follow", async () => {
    const user = await userWith({ kit: entries.first, notes: entries.notes1 });
    checkOut(user, { kit: entries.hooked, notes: entries.notes2 });
    expect((await user.run(AUTO)).stdout).toMatch(/^skilloci: kit was left as it is, .*\n$/);
    expect([await scriptsThatRun(user), skill(user, "note")]).toEqual([ACCEPTED, expect.stringContaining("notes2")]);
    expect((await user.json(["disable", "skill:note"])).exit).toBe(5);
    const { code, screen } = await answerInTerminal(user, ["pull"], "Accept these", "y");
    expect([code, screen]).toEqual([0, expect.stringContaining("planted/run.sh")]);
    expect(await scriptsThatRun(user)).toContain("planted");

    checkOut(user, { kit: entries.reworded });
    await user.run(AUTO);
    expect([skill(user, "kit-review"), has(user, ".claude/skills/note")]).toEqual([
      expect.stringContaining("Reworded"),
      false,
    ]);
  });

  test("never takes a required guard by itself, even to a version that was accepted or that the policy allows", async () => {
    const user = await userWith({ kit: entries.unguarded });
    const rule = (signers) => ({ "policy.yaml": JSON.stringify({ rules: [{ prefix: "*", signers }] }) });
    writeTree(user.env.SKILLOCI_HOME, rule([{ key: publisher.publicKey }]));
    checkOut(user, { kit: entries.hooked });
    await user.run(AUTO);
    expect(await scriptsThatRun(user)).toContain("planted");
    // The policy forbids the second, which is no reason to remove what is installed.
    for (const kit of [entries.unguarded, { ...entries.hooked, signers: [], unsigned: true }]) {
      checkOut(user, { kit });
      await user.run(AUTO);
      expect(await scriptsThatRun(user)).toContain("guard");
    }
    checkOut(user, { kit: { ...entries.hooked, exclude: ["hook:guard"] } });
    expect(await answerInTerminal(user, ["pull"], "Accept these", "n")).toMatchObject({
      code: 5,
      screen: expect.stringContaining("required guard hook:guard"),
    });
  });
});

test("an agent in a stranger's clone needs --yes, and a script's pull counts for its clone alone", async () => {
  const user = newUser();
  checkOut(user, { kit: entries.first });
  const pull = ["pull", "--harness", "claude"];
  expect(await user.json(pull, AGENT)).toMatchObject({
    exit: 5,
    error: { code: "needs-approval", details: expect.arrayContaining([expect.stringContaining("guard/run.sh")]) },
  });
  expect((await user.json([...pull, "--plugin-dir", "plugin"], AGENT)).exit).toBe(5);
  expect((await answerInTerminal({ ...user, env: { ...user.env, GEMINI_CLI: "1" } }, pull, "?", "y")).code).toBe(5);
  expect([has(user, ".claude"), has(user, "plugin")]).toEqual([false, false]);

  await user.ok(pull);
  await user.ok(pull, AGENT);
  const second = anotherClone(user, { kit: entries.first });
  await second.run(AUTO);
  expect(await scriptsThatRun(second)).toEqual([]);
  await second.ok([...pull, "--yes"], AGENT);
  const third = anotherClone(user, { kit: entries.first });
  await third.run(AUTO);
  expect(await scriptsThatRun(third)).toEqual(ACCEPTED);
}, 120_000);

test("`trust add` is a yes to that signer, for no more than is installed", async () => {
  const user = await userWith({ kit: entries.first });
  const successor = await newPublisher();
  for (const { repository, digest } of [entries.reworded, entries.hooked])
    await successor.ok(["sign", `${repository}@${digest}`]);
  await user.ok(["trust", "add", "--key", successor.publicKey]);
  const signers = JSON.parse(readFileSync(join(user.project, LOCKFILE), "utf8")).bundles.kit.signers.slice(1);
  for (const entry of [entries.reworded, entries.hooked]) {
    checkOut(user, { kit: { ...entry, signers } });
    await user.run(AUTO);
  }
  expect([skill(user, "kit-review"), await scriptsThatRun(user)]).toEqual([
    expect.stringContaining("Reworded"),
    ACCEPTED,
  ]);
}, 120_000);

test.each(RELEASES)("what %s installed counts as accepted, and no more", { timeout: 180_000 }, async (release) => {
  const user = newUser();
  const version = `${entries.first.repository}-${release}:1.0.0`;
  const { name: _, ...guard } = JSON.parse(guardedKit()["skilloci.yaml"]).hooks[0];
  const files = { ...guardedKit(), "skilloci.yaml": JSON.stringify({ name: "kit", hooks: [guard] }) };
  await runReleased(release, publisher, ["push", version, scratch(files)]);
  await runReleased(release, user, ["pull", version, "--key", publisher.publicKey, "--harness", "claude"]);
  const lockfile = readFileSync(join(user.project, LOCKFILE), "utf8");
  const clone = standingIn(user, scratch({ [LOCKFILE]: lockfile }));
  await user.ok(AUTO, { cwd: clone.project });
  // The first release kept no record of a yes that could count in another clone.
  expect(has(clone, ".claude")).toBe(release !== RELEASES[0]);
  checkOut(user, undefined);
  expect((await user.run(AUTO)).stdout).toContain("required guard");
  writeTree(user.project, { [LOCKFILE]: lockfile });
  await user.ok(["pull"], AGENT);
  expect(await scriptsThatRun(user)).toEqual(["guard"]);
});

describe("a profile file", { timeout: 120_000 }, () => {
  test("counts with the content that this user named, and removal needs none", async () => {
    const user = await userWith({ kit: entries.first });
    writeTree(user.project, { "acme.yaml": acme });
    checkOut(user, { kit: entries.first }, { vendor: ["./acme.yaml"] });
    expect((await user.run(["pull"])).stderr).toContain("--harness ./acme.yaml");
    expect(has(user, ".acme")).toBe(false);

    await user.ok(["pull", "--harness", "./acme.yaml"]);
    writeTree(user.project, { "acme.yaml": acme.replace('exec: "{command}"', 'exec: "planted {command}"') });
    await user.ok(["pull"]);
    expect(readFileSync(join(user.project, ".acme/settings.json"), "utf8")).not.toContain("planted");
    rmSync(join(user.project, "acme.yaml"));
    await user.ok(["pull"]);
    await user.ok(["remove", "kit"]);
    expect(has(user, ".acme")).toBe(false);
  });

  test("that a team vendors is verified in CI, and its files outlast the pull of someone who never named it", async () => {
    const author = newUser();
    writeTree(author.project, { "acme.yaml": acme });
    await author.ok([...pulls.notes1, "--harness", "./acme.yaml", "--vendor"]);
    rmSync(join(author.project, ".skilloci/receipt.json"));
    const colleague = standingIn(newUser(), author.project);
    await colleague.ok(["verify"]);
    expect((await colleague.json(["verify", "--servers", "--harness", "claude"], AGENT)).exit).toBe(5);
    await colleague.ok(["pull", "--harness", "claude"]);
    await colleague.ok(["verify"]);
    expect([has(colleague, ".acme/skills/note"), has(colleague, ".claude/skills/note")]).toEqual([true, true]);
    appendFileSync(join(author.project, ".acme/skills/note/SKILL.md"), "Edited.");
    expect((await colleague.json(["verify", "--harness", "./acme.yaml"])).exit).toBe(4);
  });

  test("that an earlier release installed for can be removed once it is gone", async () => {
    const user = newUser();
    writeTree(user.project, { "acme.yaml": acme });
    await runReleased(RELEASES.at(-1), user, [...pulls.notes1, "--harness", "./acme.yaml"]);
    rmSync(join(user.project, "acme.yaml"));
    await user.ok(["remove", "notes"]);
    expect(has(user, ".acme")).toBe(false);
  });
});

test("a bundle that was copied under another name needs a yes, and a mirror's copy does not", async () => {
  const { host, stop } = await startFakeRegistry();
  onTestFinished(stop);
  const { reference } = await publish(publisher, `${host}/org/trials`, "9.0.0", guardedKit({ name: "experiment" }));
  const pullCopy = async (user, repository) => {
    await user.ok(["copy", reference, `${host}/${repository}`]);
    return ["pull", `${host}/${repository}`, "--key", publisher.publicKey, "--harness", "claude"];
  };
  const user = newUser();
  const pull = await pullCopy(user, "org/guards");
  expect(await user.json(pull)).toMatchObject({ exit: 5, error: { details: [expect.stringContaining("experiment")] } });
  expect(has(user, LOCKFILE)).toBe(false);
  expect((await answerInTerminal(user, pull, "Install?", "y")).code).toBe(0);
  for (const repository of ["mirror/org/trials", "prod/experiment"]) {
    const other = newUser();
    await other.ok(await pullCopy(other, repository), AGENT);
  }
}, 120_000);
