import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { pull } from "../lib/operations/pull.ts";
import { sha256 } from "../lib/support/digest.ts";
import { newUser } from "./support/cli.ts";
import { colleagueOf, lockedBy, newForge, serveGit, textIn } from "./support/git.ts";
import { kitFiles, skillFiles } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";
import { answerInTerminal } from "./support/terminal.ts";

const forge = newForge();
const CLAUDE = ["--harness", "claude"];
const ACCEPT = [...CLAUDE, "--allow-unsigned"];
const skillsOf = (user) => readdirSync(join(user.project, ".claude/skills")).sort();
const failure = (exit, text) => ({ exit, error: { message: expect.stringContaining(text) } });

describe("a git source", () => {
  it("takes consent, is locked, and then needs neither git nor its upstream", async () => {
    const upstream = forge.repository("acme/kit", kitFiles("1.0.0"));
    const user = forge.newUser();
    const refused = await user.json(["pull", "acme/kit", ...CLAUDE, "--yes"]);
    expect(refused).toMatchObject({ exit: 3, error: { code: "unsigned" } });
    expect(refused.error.details.join()).toContain("hooks/guard.mjs");
    expect(readdirSync(user.project)).toEqual([".git"]);

    await user.ok(["pull", "acme/kit", ...ACCEPT]);
    expect(lockedBy(user).kit).toMatchObject({ repository: "github:acme/kit", commit: upstream.first, unsigned: true });
    expect(statSync(join(user.project, ".claude/skills/kit-review/scripts/run.sh")).mode & 0o100).toBeTruthy();

    rmSync(upstream.folder, { recursive: true });
    rmSync(join(user.project, ".claude/skills/kit-review"), { recursive: true });
    expect((await user.json(["verify"])).exit).toBe(4);
    await user.ok(["pull", "--offline"]);
    await user.ok(["cache", "prune"]);
    expect(existsSync(join(user.env.SKILLOCI_CACHE, "git-v1"))).toBe(false);
    await user.ok(["verify"], { env: { PATH: scratch() } });
  });

  it.skipIf(missing("script"))("asks one question in a terminal, which shows what can run", async () => {
    forge.repository("acme/asked", kitFiles("1.0.0"));
    const user = forge.newUser();
    const answer = (keys) => answerInTerminal(user, ["pull", "acme/asked", ...CLAUDE], "Nobody signed this", keys);
    expect(await answer("n")).toMatchObject({
      code: 3,
      screen: expect.stringMatching(/hook.*guard\.mjs.*Nobody signed/s),
    });
    expect(readdirSync(user.project)).toEqual([".git"]);
    expect((await answer("y")).code).toBe(0);
    expect(lockedBy(user).kit.unsigned).toBe(true);
  });

  it("has a digest that depends on the files alone, and that no release may change", async () => {
    forge.repository("acme/fixed", { "SKILL.md": "---\nname: fixed\ndescription: Stays.\n---\n" });
    expect((await forge.newUser().ok(["inspect", "acme/fixed"])).digest).toBe(
      "sha256:93326005559d7b23776e7d952e1dfa78ab4cc26096a8c81705d0ca955eedb884",
    );
  });

  it("stays no drift when the store holds another reading of the same files", async () => {
    forge.repository("acme/reread", skillFiles("reread", ["a", "b"]));
    const user = forge.newUser();
    await user.ok(["pull", "acme/reread", ...ACCEPT]);
    // As an earlier skilloci that saw only one of the skills would have left it.
    const store = join(user.env.SKILLOCI_HOME, "store");
    const [record] = readdirSync(join(store, "readings")).map((name) => join(store, "readings", name));
    const reading = JSON.parse(readFileSync(record));
    const config = JSON.parse(readFileSync(join(store, "blobs", reading.config)));
    config.components.skills.pop();
    writeFileSync(join(store, "blobs", sha256(JSON.stringify(config))), JSON.stringify(config));
    writeFileSync(record, JSON.stringify({ ...reading, config: sha256(JSON.stringify(config)) }));
    await user.ok(["pull"]);
    expect(skillsOf(user)).toEqual(["a"]);
    await user.ok(["verify"]);

    const colleague = colleagueOf(user, forge.newUser());
    await colleague.ok(["pull", ...CLAUDE]);
    expect(skillsOf(colleague)).toEqual(["a", "b"]);
    expect(lockedBy(colleague)).toEqual(lockedBy(user));
  });

  it("gives a colleague the same bytes after a force-push, or says that they are gone", async () => {
    const upstream = forge.repository("acme/forced", skillFiles("forced", ["a"], "First."));
    const user = forge.newUser();
    await user.ok(["pull", "acme/forced", ...ACCEPT]);
    const rewritten = upstream.commit(skillFiles("forced", ["a"], "Second."), { amend: true });
    const colleague = colleagueOf(user, forge.newUser());
    await colleague.ok(["pull", ...CLAUDE]);
    expect(textIn(colleague, ".claude/skills/a/SKILL.md")).toContain("First.");

    const edited = colleagueOf(user, forge.newUser(), (text) => text.replace(upstream.first, rewritten));
    expect(await edited.json(["pull", ...CLAUDE])).toMatchObject(failure(3, "does not hold the locked content"));
    upstream.git("reflog", "expire", "--expire=now", "--all");
    upstream.git("gc", "--prune=now");
    expect(await colleagueOf(user, forge.newUser()).json(["pull", ...CLAUDE])).toMatchObject(failure(6, "is gone"));
    expect((await user.ok(["outdated"])).bundles).toMatchObject([{ available: rewritten }]);
    await user.ok(["update"]);
    expect(textIn(user, ".claude/skills/a/SKILL.md")).toContain("Second.");
  });

  it("follows version tags, reviews an update, and refuses a tag that moved", async () => {
    const upstream = forge.repository("acme/tagged", skillFiles("kit", ["a"]));
    upstream.commit({}, { tag: "v1.2.0" });
    const user = forge.newUser();
    await user.ok(["pull", "acme/tagged#^1.2", ...ACCEPT]);
    upstream.commit(kitFiles("1.3.0"), { tag: "v1.3.0" });
    upstream.commit({ "README.md": "Two." }, { tag: "v2.0.0" });
    expect((await user.ok(["outdated"])).bundles).toMatchObject([
      { current: "1.2.0", available: "1.3.0", latest: "2.0.0" },
    ]);
    expect((await user.ok(["versions", "acme/tagged#^1"])).versions.map(({ tag }) => tag)).toEqual([
      "v1.3.0",
      "v1.2.0",
    ]);
    const compared = await user.ok(["diff", "acme/tagged#v1.2.0", "acme/tagged#v1.3.0", "--patch"]);
    expect(compared).toMatchObject({ needsApproval: true, commands: [{ name: "kit-ship", change: "added" }] });
    expect((await user.json(["update"])).error.code).toBe("needs-approval");
    await user.ok(["update", "--yes"]);
    expect(lockedBy(user).kit).toMatchObject({ wanted: "^1.2", version: "1.3.0" });
    upstream.commit({ "README.md": "Other." }, { tag: "v1.3.0" });
    expect(await user.json(["update", "--yes"])).toMatchObject(failure(3, "no longer what the lockfile holds"));
    await user.ok(["update", "--latest"]);
    expect(lockedBy(user).kit).toMatchObject({ wanted: "^2.0.0", version: "2.0.0" });
  });

  it("takes a folder by a /tree/ URL whose branch has a slash, and a commit by its first digits", async () => {
    const upstream = forge.repository("acme/tree", skillFiles("tree", ["a", "b"]));
    upstream.git("branch", "release/2");
    upstream.commit({ "skills/b": null });
    const user = forge.newUser();
    await user.ok(["pull", "https://github.com/acme/tree/tree/release/2/skills/b", ...ACCEPT]);
    await user.ok(["pull", `git+file://${upstream.folder}#${upstream.first.slice(0, 8)}`, "--skill", "a", ...ACCEPT]);
    expect(lockedBy(user)).toMatchObject({
      b: { path: "skills/b", wanted: "release/2" },
      tree: { commit: upstream.first },
    });
    expect(skillsOf(user)).toEqual(["a", "b"]);
    const { stdout } = await user.run(["index"]);
    expect(stdout.match(/Use when a task needs b/g)).toHaveLength(1);
  });

  it("offers a deleted skill as a removal, and keeps exclusions", async () => {
    const upstream = forge.repository("acme/shrinking", kitFiles("1.0.0"));
    const user = forge.newUser();
    await user.ok(["pull", "acme/shrinking", "--skill", "kit-review,only-1-0-0", "--exclude", "hook:guard", ...ACCEPT]);
    upstream.commit({ "skills/only-1-0-0": null });
    const { error } = await user.json(["update"]);
    expect(error).toMatchObject({ code: "needs-approval", details: [expect.stringContaining("only-1-0-0 is gone")] });
    await user.ok(["update", "--yes"]);
    await user.ok(["pull", "acme/shrinking"]);
    expect(lockedBy(user).kit).toMatchObject({ skills: ["kit-review"], exclude: ["hook:guard"] });
    await user.ok(["pull", "acme/shrinking", "--exclude", "command:kit-ship"]);
    expect(lockedBy(user).kit.exclude).toEqual(["command:kit-ship", "hook:guard"]);
    await user.ok(["pull", "acme/shrinking", "--exclude", "none"]);
  });

  it("obeys a policy before any request", async () => {
    const server = await serveGit(forge.root, "me:secret");
    const policy = join(scratch({ "policy.yaml": "rules: [{ prefix: ghcr.io/acme, signers: any }]" }), "policy.yaml");
    const result = await newUser().json(["pull", `git+${server.origin}/acme/any`, "--policy", policy, ...ACCEPT]);
    expect([result.error.code, server.requests.length]).toEqual(["policy-denied", 0]);
  });
});

describe("a marketplace", () => {
  const far = forge.repository("other/far", { "tools/kit/extra/c/SKILL.md": skillText("c") });
  const listing = (sha) => ({
    ".claude-plugin/marketplace.json": {
      name: "market",
      plugins: [
        { name: "one", source: "./plugins/one", description: "The first." },
        {
          name: "far",
          skills: ["./extra/c"],
          source: { source: "git-subdir", url: "other/far", path: "tools/kit", sha },
        },
        { name: "local", source: { source: "url", url: `file://${far.folder}` } },
      ],
    },
  });
  const market = forge.repository("acme/market", {
    ...listing(far.first),
    "plugins/one/skills/a/SKILL.md": skillText("a"),
  });

  it("lists its plugins, or asks for one and then asks once", async () => {
    const user = forge.newUser();
    expect((await user.json(["pull", "acme/market", ...ACCEPT])).error.details).toEqual(["far, local, one"]);
    const asked = [];
    await pull({
      ...{ reference: "acme/market", cwd: user.project, env: user.env, harnesses: ["claude"] },
      choosePlugin: async (plugins) => plugins.find(({ description }) => description === "The first.").name,
      confirmUnsigned: async (source) => asked.push(source) > 0,
    });
    expect(asked).toMatchObject([{ name: "one", commit: market.first, contents: { skills: ["a"] } }]);
    expect(lockedBy(user).one).toMatchObject({ plugin: "one", unsigned: true });
  });

  it.skipIf(missing("script"))("offers a picker in a terminal", async () => {
    const user = forge.newUser();
    const { code, screen } = await answerInTerminal(user, ["pull", "acme/market", ...ACCEPT], "Which plugin?", "\r");
    expect([code, screen]).toEqual([0, expect.stringContaining("The first.")]);
    expect(readdirSync(join(user.project, ".agents/skilloci/one/skills"))).toEqual(["a"]);
  });

  it("is followed to another repository, as far as it has moved itself", async () => {
    const user = forge.newUser();
    const next = far.commit({ "tools/kit/extra/c/SKILL.md": skillText("c", "Newer.") });
    await user.ok(["pull", "acme/market", "--plugin", "far", ...ACCEPT]);
    expect(lockedBy(user).far).toMatchObject({
      ...{ repository: "github:other/far", path: "tools/kit", commit: far.first },
      marketplace: { repository: "github:acme/market", commit: market.first },
    });
    market.commit(listing(next));
    const colleague = colleagueOf(user, forge.newUser());
    await colleague.ok(["pull", ...CLAUDE]);
    const textsOf = ({ project }) => Object.values(snapshot(join(project, ".agents/skilloci/far"))).join();
    expect(textsOf(colleague)).toContain("name: c");
    expect(textsOf(colleague)).not.toContain("Newer.");
    await user.ok(["update"]);
    expect(textsOf(user)).toContain("Newer.");
    expect(await user.json(["pull", "acme/market", "--plugin", "local", ...ACCEPT])).toMatchObject(
      failure(2, "on this machine"),
    );
  });
});

describe("fetching", () => {
  it("applies no hook, filter, attribute or ignore rule, where a clone applies them", async () => {
    const upstream = forge.repository("acme/filtered", {
      ...skillFiles("filtered", ["a"]),
      "skills/a/notes.txt": "$Id$\none\n",
      "shared.md": "Shared.\n",
    });
    symlinkSync("../../shared.md", join(upstream.folder, "skills/a/linked.md"));
    upstream.git("add", "skills");
    upstream.commit({ ".gitattributes": "*.txt eol=crlf ident filter=mark export-ignore\n", ".gitignore": "*.txt\n" });
    const marks = scratch();
    const hook = `#!/bin/sh\ntouch ${marks}/hook\n`;
    const hooks = scratch({ "reference-transaction": hook, "post-checkout": hook });
    const settings = `[core]\nautocrlf = true\nhooksPath = ${hooks}\n[filter "mark"]\nsmudge = "touch ${marks}/filter; cat"\n`;
    const user = newUser({ ...forge.config(undefined, settings), GIT_DIR: join(marks, "caller") });
    await user.ok(["pull", "acme/filtered", ...ACCEPT]);
    expect(snapshot(join(user.project, ".claude/skills/a"))).toEqual({
      "SKILL.md": skillText("a", "Steps."),
      "notes.txt": "$Id$\none\n",
      "linked.md": "Shared.\n",
    });
    expect(readdirSync(marks)).toEqual([]);
    await execute("git", ["clone", upstream.folder, scratch()], { env: forge.config(undefined, settings) });
    expect(readdirSync(marks).sort()).toEqual(["filter", "hook"]);
  });

  it("uses the user's login over HTTP, keeps it nowhere, and never asks for one", async () => {
    forge.repository("acme/private", skillFiles("private", ["a"]));
    const { origin, host } = await serveGit(forge.root, "me:s3cret");
    const stranger = newUser(forge.config(`${origin}/`));
    expect(await stranger.json(["pull", "acme/private", ...ACCEPT])).toMatchObject(failure(6, "needs a login"));
    const wrong = await stranger.run(["pull", `git+http://me:s3cret-not@${host}/acme/private`, ...ACCEPT]);
    expect([wrong.code, wrong.stderr]).toEqual([6, expect.not.stringContaining("s3cret")]);

    const logins = join(scratch({ logins: `http://me:s3cret@${host}\n` }), "logins");
    const user = newUser(forge.config(`${origin}/`, `[credential]\nhelper = store --file ${logins}\n`));
    await user.ok(["pull", "acme/private", ...ACCEPT]);
    const typed = await stranger.ok(["pull", `git+http://me:s3cret@${host}/acme/private`, ...ACCEPT]);
    expect(lockedBy(stranger).private.digest).toBe(lockedBy(user).private.digest);
    expect(JSON.stringify([typed, snapshot(stranger.project), snapshot(stranger.home)])).not.toContain("s3cret");
  });

  it("fetches an earlier commit from a server that gives only whole branches, and heals its cache", async () => {
    const upstream = forge.repository("acme/old", skillFiles("old", ["a"]));
    upstream.commit({ "README.md": "Later." });
    const user = newUser(forge.config(undefined, "[protocol]\nversion = 0\n"));
    const { digest } = await user.ok(["inspect", `acme/old#${upstream.first}`]);
    const cache = join(user.env.SKILLOCI_CACHE, "git-v1");
    for (const name of readdirSync(cache)) rmSync(join(cache, name, "objects/pack"), { recursive: true });
    expect((await user.ok(["inspect", `acme/old#${upstream.first}`])).digest).toBe(digest);
  });

  it("leaves out submodules and LFS files, and names them", async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 9\n`;
    const upstream = forge.repository("acme/partial", {
      ...skillFiles("partial", ["a", "b"]),
      "skills/b/model.bin": pointer,
    });
    upstream.git("update-index", "--add", "--cacheinfo", `160000,${upstream.first},skills/c`);
    upstream.commit({});
    const user = forge.newUser();
    const { code, stdout, stderr } = await user.run(["pull", "acme/partial", ...ACCEPT]);
    expect([code, stdout + stderr]).toEqual([0, expect.stringMatching(/model.bin: is a Git LFS pointer/)]);
    expect(stdout + stderr).toMatch(/skills\/c: is a submodule/);
    expect(Object.keys(snapshot(user.project)).join()).not.toContain("model.bin");
  });

  it("says what is wrong with a reference, a lockfile or the machine", async () => {
    forge.repository("acme/plain", skillFiles("plain", ["a"]));
    const user = forge.newUser();
    const pulling = (reference, options) => user.json(["pull", reference, ...ACCEPT], options);
    expect(await pulling("acme/plain", { env: { PATH: scratch() } })).toMatchObject(failure(2, "needs git"));
    expect(await pulling("acme/plain#nope")).toMatchObject({
      exit: 6,
      error: { hint: expect.stringContaining("main") },
    });
    expect(await pulling("acme/absent")).toMatchObject(failure(6, "no git repository"));
    expect(await pulling("acme/plain/nope")).toMatchObject(failure(2, "has no folder nope"));
    writeTree(user.project, { "my/skills/SKILL.md": skillText("a") });
    expect((await pulling("my/skills")).error.hint).toContain("skilloci link my/skills");

    await pulling("acme/plain");
    const edits = [
      (text) => text.replace("github:acme/plain", "git+ext::true"),
      (text) => text.replace(/"commit": "\w+"/, '"commit": "--upload-pack=true"'),
      (text) => text.replace('"HEAD"', '"--upload-pack=true"'),
    ];
    for (const edit of edits)
      expect((await colleagueOf(user, forge.newUser(), edit).json(["update", ...CLAUDE])).exit).toBe(2);
  });
});
