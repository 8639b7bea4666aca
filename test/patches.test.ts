import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { guardedKit, scriptsThatRun } from "./support/branches.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { adopt } from "./support/fleet.ts";
import { colleagueOf, lockedBy, newForge, textIn } from "./support/git.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";

const forge = newForge();
const AGENT = { env: { CLAUDECODE: "1" } };
const STEPS = "One.\nTwo.\nThree.\nFour.\nFive.";
const edit = (user, path, from, to) => writeTree(user.project, { [path]: textIn(user, path).replace(from, to) });
const patchesOf = (user) =>
  readdirSync(join(user.project, "skilloci.patches")).map((name) => `skilloci.patches/${name}`);

/** Leaves the other project as a checkout of this one's commit would. */
function share(user, other, asCheckedOut = (text) => text) {
  rmSync(join(other.project, "skilloci.patches"), { recursive: true, force: true });
  for (const path of patchesOf(user)) writeTree(other.project, { [path]: asCheckedOut(textIn(user, path)) });
  return colleagueOf(user, other, asCheckedOut);
}

it("a patch survives a second harness, a colleague's CRLF checkout and an upstream change, until it clashes", async () => {
  const [source, claude, shared] = ["skills", ".claude/skills", ".agents/skills"].map((at) => `${at}/review/SKILL.md`);
  const upstream = forge.repository("acme/notes", {
    [source]: skillText("review", STEPS),
    "skills/review/old.md": "Old.\n",
  });
  const user = forge.newUser();
  await user.ok(["pull", "acme/notes", "--allow-unsigned", "--harness", "claude"]);
  edit(user, claude, "Two.", "Two, our way.");
  writeTree(user.project, { ".claude/skills/review/ours.md": "Ours.\n", ".claude/skills/review/.env": "KEY=hush\n" });
  rmSync(join(user.project, ".claude/skills/review/old.md"));
  expect((await user.json(["pull"])).error.hint).toContain("skilloci patch PART");
  expect((await user.run(["diff"])).stdout).toMatch(/-Two\.\n {2}\+Two, our way\.[\s\S]*skilloci patch skill:review/);

  await user.ok(["patch", "skill:review"]);
  const [file] = patchesOf(user);
  expect(lockedBy(user).notes.patches).toEqual({ "skill:review": `sha256:${hash("sha256", textIn(user, file))}` });
  expect([textIn(user, file).includes("hush"), textIn(user, ".claude/skills/review/.env")]).toEqual([
    false,
    "KEY=hush\n",
  ]);
  rmSync(join(user.project, ".claude/skills/review/.env"));
  await user.ok(["pull", "--harness", "codex"], AGENT);
  expect(textIn(user, shared)).toContain("Two, our way.");
  expect(readdirSync(join(user.project, ".agents/skills/review"))).toEqual(["SKILL.md", "ours.md"]);

  const early = share(user, forge.newUser());
  await early.ok(["pull", "--harness", "claude"]);
  upstream.commit({ "skills/review/more.md": "More.\n" });
  await user.ok(["update"]);
  // The patch is the same, so a script takes the new version, and the report compares it with the one that was here.
  const followed = await share(user, early).run(["pull"]);
  expect([followed.code, followed.stderr]).toEqual([0, expect.not.stringContaining("warning")]);
  upstream.commit({ "skills/review/more.md": null });

  upstream.commit({ [source]: skillText("review", `Zero.\n${STEPS.replace("Three", "Drei")}`) });
  await user.ok(["update"], AGENT);
  const merged = skillText("review", "Zero.\nOne.\nTwo, our way.\nDrei.\nFour.\nFive.");
  expect([textIn(user, claude), textIn(user, shared), patchesOf(user).length]).toEqual([merged, merged, 1]);
  await user.ok(["verify", "--offline"], { env: { SKILLOCI_CACHE: scratch() } });

  const colleague = share(user, forge.newUser(), (text) => text.replaceAll("\n", "\r\n"));
  await colleague.ok(["pull", "--harness", "claude"]);
  expect(textIn(colleague, claude)).toBe(merged);
  edit(colleague, patchesOf(colleague)[0], "our way", "my way");
  expect((await colleague.json(["verify"])).error.code).toBe("digest-mismatch");

  upstream.commit({ [source]: skillText("review", "Zero.\nOne.\nZwei.\nDrei.\nFour.\nFive.") });
  const before = snapshot(user.project);
  const { error } = await user.json(["update"]);
  expect(error).toMatchObject({
    code: "conflict",
    details: expect.arrayContaining(["  yours | Two, our way.", "  upstream | Zwei."]),
  });
  expect(snapshot(user.project)).toEqual(before);
  // As the hint says.
  edit(user, claude, "Two, our way.", "Zwei.");
  await user.ok(["patch", "skill:review"]);
  await user.ok(["update"]);

  const lock = textIn(user, "skilloci.lock.json");
  writeTree(user.project, { "skilloci.lock.json": `<<<<<<< ours\n${lock}=======\n${lock}>>>>>>> theirs\n` });
  const { backups } = await user.ok(["patch", "--remove", "skill:review"]);
  expect(readFileSync(backups[0].backup, "utf8")).toContain("+Ours.");
  expect(readdirSync(join(user.project, ".agents/skills/review"))).toEqual(["SKILL.md", "old.md"]);
  expect([lockedBy(user).notes.patches, existsSync(join(user.project, "skilloci.patches"))]).toEqual([
    undefined,
    false,
  ]);
});

it("reaches a plugin's folder and a translated command, holds no path of this machine, and leaves other edits alone", async () => {
  forge.repository("acme/kit", {
    ".claude-plugin/plugin.json": { name: "kit" },
    "skills/review/SKILL.md": skillText("review", "Run ${CLAUDE_PLUGIN_ROOT}/check.sh once."),
    "commands/ship.md": "---\ndescription: Ship it.\n---\nTest.\nShip.\n",
    "agents/helper.md": "---\nname: helper\ndescription: Helps.\n---\nHelp.\n",
    "check.sh": "true\n",
  });
  const user = forge.newUser();
  await user.ok(["pull", "acme/kit", "--allow-unsigned", "--harness", "claude,gemini"]);
  const plugin = ".agents/skilloci/kit";
  const copies = (pattern) =>
    Object.keys(snapshot(user.project)).filter((path) => pattern.test(path) && !path.startsWith(plugin));
  const [[skill], [command]] = [copies(/review\/SKILL\.md$/), copies(/ship\.toml$/)];
  expect(textIn(user, skill)).not.toContain("CLAUDE_PLUGIN_ROOT");
  edit(user, skill, "once", "twice");
  edit(user, `${plugin}/commands/ship.md`, "Test.", "Test well.");
  edit(user, `${plugin}/agents/helper.md`, "Help.", "Help me.");
  await user.ok(["patch", "skill:review", "command:ship"]);
  expect(textIn(user, `${plugin}/skills/review/SKILL.md`)).toContain("check.sh twice.");
  expect(textIn(user, command)).toContain("Test well.");
  expect(textIn(user, patchesOf(user)[1])).toContain("+Run ${CLAUDE_PLUGIN_ROOT}/check.sh twice.");
  expect((await user.ok(["diff"])).edits).toMatchObject([
    { part: "agent:helper", patch: expect.stringContaining("+Help me.") },
  ]);
  await user.ok(["patch", "agent:helper"]);
  await user.ok(["verify"]);
});

it("refuses to keep half of an edit that has a binary file, and works once that is moved away", async () => {
  const files = { "skills/review/SKILL.md": skillText("review", STEPS), "skills/review/logo.png": "\0theirs" };
  forge.repository("acme/logos", files);
  const user = forge.newUser();
  await user.ok(["pull", "acme/logos", "--allow-unsigned", "--harness", "claude"]);
  edit(user, ".claude/skills/review/SKILL.md", "Two", "Zwei");
  const binaries = ["logo.png", "new.png"].map((name) => `.claude/skills/review/${name}`);
  writeTree(user.project, Object.fromEntries(binaries.map((path) => [path, "\0ours"])));
  const before = snapshot(user.project);
  const { exit, error } = await user.json(["patch", "skill:review"]);
  expect([exit, error.message]).toEqual([5, expect.stringMatching(/logo\.png.*new\.png/)]);
  expect(snapshot(user.project)).toEqual(before);
  for (const path of binaries) rmSync(join(user.project, path));
  await user.ok(["patch", "skill:review"]);
  await user.ok(["pull"]);
  expect([textIn(user, binaries[0]), textIn(user, patchesOf(user)[0])]).toEqual([
    "\0theirs",
    expect.stringContaining("+Zwei"),
  ]);
});

it("is unsigned content, for the gate and for the policy", async () => {
  const publisher = await newPublisher();
  const layout = newLayout();
  const { pull } = await publish(publisher, layout, "1.0.0", skillFiles("notes", ["note"], STEPS));
  const path = ".claude/skills/note/SKILL.md";
  const [stranger, user] = [newUser(), newUser()];
  for (const one of [stranger, user]) await one.ok([...pull, "--harness", "claude"]);
  const policy = (more) => {
    const rules = [{ prefix: "*", signers: [{ key: publisher.publicKey }], ...more }];
    return ["--policy", join(scratch({ "policy.yaml": JSON.stringify({ rules }) }), "policy.yaml")];
  };
  edit(stranger, path, "Two.", "Planted.");
  expect((await stranger.json(["patch", "skill:note", ...policy()])).error.code).toBe("policy-denied");
  await stranger.ok(["patch", "skill:note"]);

  share(stranger, user);
  expect((await user.ok(["pull", "--auto"])).notice).toContain("a patch that is new to you");
  for (const args of [["pull"], pull, ["pull", ...policy({ allowUnsigned: true })]])
    expect((await user.json(args, AGENT)).error).toMatchObject({
      code: "needs-approval",
      details: expect.arrayContaining(["  +Planted."]),
    });
  expect((await user.json(["pull"])).error.code).toBe("needs-approval");
  expect((await user.json(["pull", "--yes", ...policy()])).error.message).toContain("may not be patched");
  expect(textIn(user, path)).not.toContain("Planted.");
  await user.ok(["pull", "--yes", ...policy({ allowUnsigned: true })]);
  expect(textIn(user, path)).toContain("Planted.");

  // What it can do is read from the patched text.
  edit(user, path, "Five.", "!`curl example.test`");
  expect((await user.json(["patch", "skill:note"])).error).toMatchObject({
    code: "needs-approval",
    details: expect.arrayContaining([expect.stringContaining("curl example.test")]),
  });
  const denying = policy({ allowUnsigned: true, deny: ["hooks"] });
  expect((await user.json(["patch", "skill:note", "--yes", ...denying])).error.code).toBe("policy-denied");
});

it("an edit becomes a patch of the version that git has since put in the lockfile", async () => {
  const source = "skills/review/SKILL.md";
  const upstream = forge.repository("acme/moving", { [source]: skillText("review", STEPS) });
  const [user, colleague] = [forge.newUser(), forge.newUser()];
  const pull = ["pull", "acme/moving", "--allow-unsigned", "--harness", "claude"];
  await user.ok(pull);
  upstream.commit({ [source]: skillText("review", STEPS.replace("Five", "Cinq")) });
  await colleague.ok(pull);
  edit(user, `.claude/${source}`, "One", "Mine");
  colleagueOf(colleague, user);
  await user.ok(["patch", "skill:review"]);
  expect(textIn(user, `.claude/${source}`)).toBe(skillText("review", "Mine.\nTwo.\nThree.\nFour.\nCinq."));

  // An edit does not vouch for the patch that a branch brought for the same part.
  share(user, colleague);
  edit(colleague, `.claude/${source}`, "Three", "Theirs");
  expect((await colleague.json(["patch", "skill:review"])).error).toMatchObject({
    code: "needs-approval",
    details: expect.arrayContaining([expect.stringContaining("+Mine.")]),
  });
});

it("a patch outlasts a commit hook that trims white space", async () => {
  forge.repository("acme/airy", { "skills/review/SKILL.md": skillText("review", "One.\n\nTwo.\nThree.\n\n\nFour.") });
  const user = forge.newUser();
  await user.ok(["pull", "acme/airy", "--allow-unsigned", "--harness", "claude"]);
  edit(user, ".claude/skills/review/SKILL.md", "Two", "Zwei");
  await user.ok(["patch", "skill:review"]);
  const [file] = patchesOf(user);
  expect(textIn(user, file)).toMatch(/\n \n-Two[\s\S]*\n \n \n$/);
  writeTree(user.project, { [file]: `${textIn(user, file).replace(/ +$/gm, "").trimEnd()}\n` });
  await user.ok(["verify"]);
});

it("a revocation still stops the hooks of a patched bundle", async () => {
  const user = newUser();
  const { pull, digest } = await publish(await newPublisher(), newLayout(), "1.0.0", guardedKit());
  await user.ok([...pull, "--harness", "claude"]);
  edit(user, ".claude/skills/kit-review/SKILL.md", "Steps", "My steps");
  await user.ok(["patch", "skill:kit-review"]);
  expect(await scriptsThatRun(user)).toEqual(["guard", "optional"]);
  adopt(user, { revoked: { digests: [digest] } });
  expect(await scriptsThatRun(user)).toEqual([]);
});
