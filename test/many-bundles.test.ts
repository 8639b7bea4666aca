import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { colleagueOf, lockedBy, newForge, textIn } from "./support/git.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { scratch, skillText, writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const forge = newForge();
const LOCKFILE = "skilloci.lock.json";
const ACCEPT = ["--harness", "claude", "--allow-unsigned"];
const skills = (...names) => Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillText(name)]));
const skillsOf = (user) => readdirSync(join(user.project, ".claude/skills")).sort();

describe("with three bundles", () => {
  const upstream = {};
  let author;
  beforeAll(async () => {
    author = forge.newUser();
    for (const name of ["a", "b", "c"]) {
      upstream[name] = forge.repository(`acme/${name}`, skills(name));
      await author.ok(["pull", `acme/${name}`, ...ACCEPT]);
    }
  });

  it("inspect shows a locked bundle by its name, as it was locked, and the only one without a name", async () => {
    const { b } = lockedBy(author);
    expect(await author.json(["inspect", "b"])).toMatchObject({ digest: b.digest, parts: [{ id: "skill:b" }] });
    expect((await author.json(["inspect"])).error).toMatchObject({ details: ["a", "b", "c"] });
    const user = await newTeammate(
      { [LOCKFILE]: JSON.stringify({ lockfileVersion: 1, bundles: { b } }) },
      forge.config(),
    );
    expect(await user.json(["inspect"])).toMatchObject({ digest: b.digest });
  });

  /** Lets git merge two branches of the lockfile, which has to conflict. */
  async function merging(style, base, ours, theirs) {
    const text = (bundles) => ({ [LOCKFILE]: `${JSON.stringify({ lockfileVersion: 1, bundles }, null, 2)}\n` });
    const user = await newTeammate(text(base), forge.config());
    for (const [branch, bundles] of Object.entries({ theirs, ours })) {
      await user.git("switch", "--create", branch, "main");
      writeTree(user.project, text(bundles));
      await user.commit();
    }
    await expect(user.git("-c", `merge.conflictStyle=${style}`, "merge", "theirs")).rejects.toThrow();
    expect(user.read(LOCKFILE)).toContain("<<<<<<<");
    return user;
  }

  it.each(["merge", "diff3", "zdiff3"])(
    "pull settles two additions in %s style, also without git's index",
    async (style) => {
      const { a, b, c } = lockedBy(author);
      const user = await merging(style, { a }, { a, b }, { a, c });
      await user.git("add", LOCKFILE);
      await user.ok(["pull", "--harness", "claude"]);
      expect([user.read(LOCKFILE), skillsOf(user)]).toEqual([textIn(author, LOCKFILE), ["a", "b", "c"]]);
    },
  );

  it("keeps a removal, and names a bundle that both sides moved", async () => {
    const { a, b, c } = lockedBy(author);
    const user = await merging("merge", { a, b }, { a }, { a, b, c });
    await user.ok(["pull", "--harness", "claude"]);
    expect(Object.keys(lockedBy(user))).toEqual(["a", "c"]);

    const clashing = await merging("merge", { a, b }, { a, b: { ...b, wanted: "x" } }, { a, b: { ...b, wanted: "y" } });
    const before = clashing.read(LOCKFILE);
    const { error } = await clashing.json(["pull", "--harness", "claude"]);
    expect([error.code, error.message, clashing.read(LOCKFILE)]).toEqual([
      "conflict",
      expect.stringContaining("changed b in"),
      before,
    ]);
  });

  it("a source that is out of reach stops neither the pull nor the update of the others", async () => {
    renameSync(upstream.b.folder, `${upstream.b.folder}-away`);
    const colleague = colleagueOf(author, forge.newUser());
    const pulled = await colleague.json(["pull", "--harness", "claude"]);
    expect([pulled.exit, pulled.error.message, skillsOf(colleague)]).toEqual([
      6,
      expect.stringMatching(/^b could not/),
      ["a", "c"],
    ]);
    expect(textIn(colleague, LOCKFILE)).toBe(textIn(author, LOCKFILE));
    // The store knows b here, and only its files are missing.
    const [clone, env] = [scratch({ [LOCKFILE]: textIn(author, LOCKFILE) }), { SKILLOCI_CACHE: scratch() }];
    const again = await author.json(["pull", "--harness", "claude", "--project", clone], { env });
    expect([again.exit, skillsOf({ project: clone })]).toEqual([6, ["a", "c"]]);
    upstream.c.commit(skills("d"));
    expect([(await author.json(["update"])).exit, skillsOf(author)]).toEqual([6, ["a", "b", "c", "d"]]);
  });
});

describe("choosing parts", () => {
  it("adds to the chosen skills and keeps the commit", async () => {
    const upstream = forge.repository("acme/many", skills("x", "y", "z"));
    const user = forge.newUser();
    await user.ok(["pull", "acme/many", "--skill", "x", ...ACCEPT]);
    const { many } = lockedBy(user);
    upstream.commit({ "skills/x/more.md": "More." });
    await user.ok(["pull", "acme/many", "--skill", "y"]);
    expect([lockedBy(user).many, skillsOf(user)]).toEqual([{ ...many, skills: ["x", "y"] }, ["x", "y"]]);
  });

  it("keeps the version, unless the reference names another", async () => {
    const [publisher, layout, user] = [await newPublisher(), newLayout(), newUser()];
    const { pull } = await publish(publisher, layout, "1.0.0", skillFiles("kit", ["x", "y"]));
    await user.ok([...pull, "--harness", "claude"]);
    const { kit } = lockedBy(user);
    await publish(publisher, layout, "1.1.0", skillFiles("kit", ["x", "y"], "New."));
    await user.ok(["pull", layout, "--exclude", "skill:y"]);
    expect(lockedBy(user).kit).toEqual({ ...kit, exclude: ["skill:y"] });
    await user.ok(["pull", `${layout}:1.1.0`, "--skill", "y"]);
    expect([lockedBy(user).kit.version, skillsOf(user)]).toEqual(["1.1.0", ["y"]]);
  });

  it("takes a list of plugins", async () => {
    const names = ["one", "two", "three", "four"];
    forge.repository("acme/market", {
      ".claude-plugin/marketplace.json": {
        name: "market",
        plugins: names.map((name) => ({ name, source: `./${name}` })),
      },
      ...Object.fromEntries(names.map((name) => [`${name}/skills/${name}/SKILL.md`, skillText(name)])),
    });
    const user = forge.newUser();
    await user.ok(["pull", "acme/market", "--plugin", "one,two", "--plugin", "three", ...ACCEPT]);
    expect(Object.keys(lockedBy(user))).toEqual(["one", "three", "two"]);
  });
});
