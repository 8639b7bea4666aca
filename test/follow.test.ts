import { chmodSync, cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newUser } from "./support/cli.ts";
import { cloneWithBranches, commitFiles, installedVersion, LOCKFILE, publishTwo, tryGit } from "./support/following.ts";
import { missing } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";
import { newTeammate, standingIn } from "./support/team.ts";

let releases;
beforeAll(async () => {
  releases = await publishTwo();
});

async function following(files = {}) {
  const clone = await cloneWithBranches(releases, files);
  await clone.ok(["follow"]);
  return clone;
}

async function expectFollowed(clone, version, cwd = clone.project) {
  expect(installedVersion(cwd)).toBe(version);
  await clone.ok(["verify", "--strict"], { cwd });
  expect(await standingIn(clone, cwd).shown()).toEqual([]);
}

const succeededSaying = (text) => ({ code: 0, stderr: expect.stringContaining(text) });
const statesOf = ({ hooks }) => Object.fromEntries(hooks.map(({ file, state }) => [file.split("/").at(-1), state]));

describe.skipIf(missing("git"))("follow", { timeout: 120_000 }, () => {
  it("installs after a branch switch, a merge and a new worktree, until it is switched off", async () => {
    const clone = await following();
    await clone.git("switch", "next");
    await expectFollowed(clone, "2.0.0");
    await clone.git("switch", "bare");
    expect([installedVersion(clone.project), await clone.shown()]).toEqual([undefined, []]);
    await clone.git("switch", "main");
    await expectFollowed(clone, "1.0.0");

    const cwd = scratch();
    await clone.git("worktree", "add", "-b", "second", cwd);
    await expectFollowed(clone, "1.0.0", cwd);
    await standingIn(clone, cwd).git("merge", "--no-ff", "next");
    await expectFollowed(clone, "2.0.0", cwd);
    expect(installedVersion(clone.project)).toBe("1.0.0");

    await clone.ok(["follow", "--off"], { cwd });
    await clone.git("switch", "next");
    expect((await clone.json(["verify"])).exit).toBe(4);
  });

  it("installs after git am", async () => {
    const [clone, folder] = [await following(), scratch()];
    await clone.git("format-patch", "--output", join(folder, "patches"), "main..next");
    await clone.git("am", join(folder, "patches"));
    await expectFollowed(clone, "2.0.0");
  });

  it("installs at the end of a rebase or a merge with conflicts, and not for one that is given up", async () => {
    const clone = await following();
    await clone.git("switch", "next");
    await commitFiles(clone, { "README.md": "Theirs.\n" });
    await clone.git("switch", "--create", "empty", "main");
    await clone.git("rebase", "next");
    await expectFollowed(clone, "2.0.0");

    await clone.git("switch", "main");
    await commitFiles(clone, { "README.md": "Ours.\n" });
    await clone.git("branch", "ours");
    await tryGit(clone, ["rebase", "next"]);
    await clone.git("rebase", "--abort");
    await expectFollowed(clone, "1.0.0");
    await tryGit(clone, ["rebase", "next"]);
    await clone.git("rebase", "--skip");
    await expectFollowed(clone, "2.0.0");

    await clone.git("switch", "ours");
    expect((await tryGit(clone, ["merge", "next"])).stdout).toContain("CONFLICT");
    await commitFiles(clone, { "README.md": "Both.\n" });
    await expectFollowed(clone, "2.0.0");
  });

  it("goes back with a merge, rebase, cherry-pick or am that is given up after an install", async () => {
    const [clone, patches] = [await following(), join(scratch(), "patches")];
    await clone.git("switch", "next");
    await commitFiles(clone, { "README.md": "Theirs.\n" });
    await clone.git("format-patch", "--output", patches, "main..next");
    await clone.git("switch", "main");
    await commitFiles(clone, { "README.md": "Ours.\n" });
    for (const [verb, ...args] of [
      ["merge", "next"],
      ["rebase", "next"],
      ["rebase", "--apply", "next"],
      ["cherry-pick", "main..next"],
      ["am", patches],
    ]) {
      await tryGit(clone, [verb, ...args]);
      await clone.ok(["pull"]);
      expect(installedVersion(clone.project), verb).toBe("2.0.0");
      await clone.git(verb, "--abort");
      expect([installedVersion(clone.project), await clone.shown()], verb).toEqual(["1.0.0", []]);
    }
    await tryGit(clone, ["am", patches]);
    await clone.git("am", "--skip");
    await expectFollowed(clone, "2.0.0");
  });

  it("works for a git that has neither Node, skilloci nor our variables", async () => {
    const clone = await following();
    const bin = scratch();
    for (const name of ["git", "sh", "grep"]) symlinkSync(`/usr/bin/${name}`, join(bin, name));
    await tryGit(clone, ["switch", "next"], { PATH: bin, SKILLOCI_HOME: undefined });
    await expectFollowed(clone, "2.0.0");
  });

  it("follows a project in a subfolder, and can name the harness for a first install", async () => {
    const clone = await following();
    await commitFiles(clone, { [`apps/web/${LOCKFILE}`]: releases[1].lockfile.replace("oci:", "oci:../../") });
    const cwd = join(clone.project, "apps/web");
    await clone.ok(["follow", "--harness", "claude"], { cwd });
    await clone.git("switch", "--detach");
    await expectFollowed(clone, "2.0.0", cwd);
    await expectFollowed(clone, "1.0.0");
  });

  it("does not install from a signer that a branch brings", async () => {
    const clone = await following();
    const [, stranger] = await publishTwo();
    await clone.git("switch", "--create", "stranger");
    await commitFiles(clone, { [LOCKFILE]: stranger.lockfile });
    await clone.git("switch", "main");
    expect(await tryGit(clone, ["switch", "stranger"])).toMatchObject(succeededSaying("skilloci pull"));
    expect(installedVersion(clone.project)).toBe("1.0.0");
  });

  it("lets git succeed with a broken lockfile, or once skilloci is gone", async () => {
    const clone = await following();
    await commitFiles(clone, { [LOCKFILE]: "{" });
    expect(await tryGit(clone, ["switch", "--detach"])).toMatchObject(succeededSaying(LOCKFILE));
    rmSync(clone.env.SKILLOCI_HOME, { recursive: true });
    await clone.git("switch", "next");
    expect(installedVersion(clone.project)).toBe("1.0.0");
  });

  it("lets git go on while the install waits, and finishes it afterwards", async () => {
    const clone = await following();
    // The ticket of a live skilloci on another machine.
    const ticket = join(clone.project, ".skilloci/lock.elsewhere.1.1.a");
    writeFileSync(ticket, "");
    const heartbeat = setInterval(() => writeFileSync(ticket, "."), 500);
    const output = await tryGit(clone, ["switch", "next"]).finally(() => clearInterval(heartbeat));
    expect([output, installedVersion(clone.project)]).toMatchObject([succeededSaying("background"), "1.0.0"]);
    rmSync(ticket);
    await expect.poll(async () => (await clone.json(["verify"])).exit, { timeout: 60_000, interval: 500 }).toBe(0);
  });

  it("refuses a folder that is in no repository", async () => {
    expect(await newUser().json(["follow"], { cwd: scratch() })).toMatchObject({ exit: 2 });
  });
});

describe.skipIf(missing("git"))("follow, beside other hooks", { timeout: 120_000 }, () => {
  const gitFiles = ({ project }) => {
    const tree = snapshot(join(project, ".git"));
    return Object.entries(tree).filter(([path]) => /^(hooks|info|config|skilloci)/.test(path));
  };

  it("runs first in a shell hook, which keeps its arguments, input and exit code", async () => {
    const clone = await cloneWithBranches(releases);
    const log = join(scratch(), "log");
    writeTree(clone.at(".git"), {
      "hooks/post-checkout": `#!/usr/bin/env bash\nset -euo pipefail\necho "checkout $3" >> ${log}\nexit 7`,
      "hooks/post-rewrite": `#!/bin/sh -e\nexec wc -w >> ${log}\n`,
    });
    const before = gitFiles(clone);
    expect((await clone.ok(["follow", "--dry-run"])).changes).toHaveLength(8);
    expect(gitFiles(clone)).toEqual(before);
    await clone.ok(["follow"]);
    expect((await clone.ok(["follow"])).changes).toEqual([]);

    expect((await tryGit(clone, ["switch", "next"])).code).not.toBe(0);
    await clone.git("commit", "--amend", "--message", "Other");
    await expectFollowed(clone, "2.0.0");
    expect(readFileSync(log, "utf8")).toBe("checkout 1\n2\n");
    await clone.ok(["follow", "--off"]);
    expect(gitFiles(clone)).toEqual(before);
  });

  it("leaves alone what it cannot edit safely, and prints a line that works", async () => {
    const clone = await cloneWithBranches(releases);
    const shared = scratch({ hook: "#!/bin/sh\nexit 0\n" });
    symlinkSync(join(shared, "hook"), clone.at(".git/hooks/post-checkout"));
    writeTree(clone.at(".git"), {
      "hooks/post-merge": "#!/usr/bin/env node\n",
      "hooks/post-rewrite": '#!/bin/sh\n"exec" "python3" "$0" "$@"\n',
      "hooks/post-commit": "#!/bin/sh\n",
      "hooks/post-applypatch": "#!/usr/bin/env node\n",
      "hooks/post-index-change": "#!/usr/bin/env node\n",
    });
    chmodSync(clone.at(".git/hooks/post-commit"), 0o644);
    const before = [snapshot(clone.at(".git/hooks")), snapshot(shared)];
    expect(Object.values(statesOf(await clone.ok(["follow"])))).toEqual([
      "link",
      "not-shell",
      "not-shell",
      "not-executable",
      "not-shell",
      "not-shell",
    ]);
    expect([snapshot(clone.at(".git/hooks")), snapshot(shared)]).toEqual(before);

    const line = (await clone.run(["follow"])).stdout.split("\n").find((one) => one.startsWith("  sh "));
    writeFileSync(join(shared, "hook"), `#!/bin/sh -e\n${line}\nexit 0\n`);
    expect(statesOf(await clone.ok(["follow"]))["post-checkout"]).toBe("present");
    await clone.git("switch", "next");
    await expectFollowed(clone, "2.0.0");
    await clone.ok(["follow", "--off"]);
    expect(await tryGit(clone, ["switch", "--quiet", "main"])).toMatchObject({ code: 0, stderr: "" });
    expect(installedVersion(clone.project)).toBe("2.0.0");
  });

  it("uses a core.hooksPath in the working tree without dirtying it, in new worktrees too", async () => {
    const clone = await cloneWithBranches(releases, { ".githooks/post-merge": "#!/bin/sh\n" });
    await clone.git("config", "core.hooksPath", ".githooks");
    const before = [gitFiles(clone), snapshot(join(clone.project, ".githooks"))];
    expect(statesOf(await clone.ok(["follow"]))).toMatchObject({ "post-merge": "tracked", "post-checkout": "written" });
    const cwd = scratch();
    await clone.git("worktree", "add", "--detach", cwd);
    await standingIn(clone, cwd).git("switch", "next");
    await expectFollowed(clone, "2.0.0", cwd);
    await clone.git("worktree", "remove", cwd);
    // This drops the lost worktree's own lines from info/exclude.
    await clone.ok(["pull"]);
    await clone.ok(["follow", "--off"]);
    expect([gitFiles(clone), snapshot(join(clone.project, ".githooks"))]).toEqual(before);
  });

  it("does not write to hooks that other clones share", async () => {
    const clone = await newTeammate();
    const shared = scratch();
    await clone.git("config", "--global", "core.hooksPath", shared);
    expect(statesOf(await clone.ok(["follow"]))["post-merge"]).toBe("outside");
    expect(snapshot(shared)).toEqual({});
    await clone.git("config", "core.hooksPath", "/dev/null");
    expect(statesOf(await clone.ok(["follow"]))["post-merge"]).toBe("outside");
    await clone.ok(["follow", "--off"]);
  });

  it("keeps lines that the user added to a hook of ours, and asks before it undoes an edit of our own", async () => {
    const clone = await newTeammate();
    await clone.ok(["follow"]);
    const hook = clone.at(".git/hooks/post-merge");
    writeFileSync(hook, `${readFileSync(hook, "utf8").replace("|| true", "")}npm ci\n`);
    expect((await clone.json(["follow", "--off"])).exit).toBe(5);
    expect((await clone.ok(["follow", "--off", "--force"])).backups).toHaveLength(1);
    expect(readFileSync(hook, "utf8")).toMatch(/^#!\/bin\/sh\n#.*\nnpm ci\n$/);
  });

  it("takes itself out of a copied clone, and of a hook that was renamed, without touching the original", async () => {
    const clone = await newTeammate();
    for (const folder of ["hooks", "info"]) rmSync(join(clone.at(".git"), folder), { recursive: true });
    const before = gitFiles(clone);
    await clone.ok(["follow"]);
    const cwd = scratch();
    cpSync(clone.project, cwd, { recursive: true });
    renameSync(join(cwd, ".git/hooks/post-merge"), join(cwd, ".git/hooks/post-merge.old"));
    await clone.ok(["follow", "--off"], { cwd });
    expect(gitFiles({ project: cwd })).toEqual(before);
    expect(existsSync(clone.at(".git/hooks/post-merge"))).toBe(true);
  });

  it("gives back git's files after `remove` and `follow --off`, in either order", async () => {
    for (const steps of [
      [
        ["remove", "kit"],
        ["follow", "--off"],
      ],
      [
        ["follow", "--off"],
        ["remove", "kit"],
      ],
    ]) {
      const clone = await newTeammate();
      await clone.git("config", "core.hooksPath", "tools/hooks");
      writeTree(clone.at(".git"), { "info/exclude": "# mine\r\n*.log" });
      const before = gitFiles(clone);
      await clone.ok([...releases[0].pull, "--harness", "claude,gemini"]);
      await clone.ok(["follow"]);
      expect(await clone.shown()).toEqual(["?? .geminiignore", `?? ${LOCKFILE}`]);
      for (const step of steps) await clone.ok(step);
      expect(gitFiles(clone)).toEqual(before);
      expect(Object.keys(snapshot(clone.project)).filter((path) => !/^\.git(\/|$)/.test(path))).toEqual(["README.md"]);
    }
  });
});
