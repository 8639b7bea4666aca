// follow beside the real husky, lefthook and pre-commit, each of which rewrites the hooks that it manages.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { cloneWithBranches, commitFiles, installedVersion, publishTwo } from "../support/following.ts";
import { execute, missing } from "../support/programs.ts";
import { scratch, snapshot } from "../support/scratch.ts";

const packages = scratch({ "package.json": "{}" });
let releases;
beforeAll(async () => {
  releases = await publishTwo();
  const args = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "husky@9.1.7", "lefthook@2.3.3"];
  const { code, stderr } = await execute("npm", args, { cwd: packages, env: process.env });
  expect(code, stderr).toBe(0);
});

async function manage(clone, program, ...args) {
  const { code, stdout, stderr } = await execute(program, args, { cwd: clone.project, env: clone.env });
  expect(code, stdout + stderr).toBe(0);
}

/** Switches to the other branch, and expects both the install and the team's own hook to have run. */
async function expectBothRun(clone, log) {
  const [branch, version] = installedVersion(clone.project) === "1.0.0" ? ["next", "2.0.0"] : ["main", "1.0.0"];
  rmSync(log, { force: true });
  await clone.git("switch", branch);
  expect([installedVersion(clone.project), existsSync(log), await clone.shown()]).toEqual([version, true, []]);
}

async function expectOff(clone) {
  await clone.ok(["follow", "--off"]);
  const files = Object.entries(snapshot(clone.project)).filter(([path]) => /hook|husky|exclude/.test(path));
  expect(files.filter(([, text]) => text.includes("skilloci-follow") || text.includes("begin follow"))).toEqual([]);
}

it("husky", async () => {
  const log = join(scratch(), "log");
  const husky = join(packages, "node_modules/.bin/husky");
  const clone = await cloneWithBranches(releases, { ".husky/post-merge": `touch ${log}\n` });
  await manage(clone, husky);
  const before = snapshot(join(clone.project, ".husky"));
  const { hooks } = await clone.ok(["follow"]);
  expect(hooks.map(({ state }) => state)).toEqual(["written", "tracked", "written", "written", "written", "written"]);
  await manage(clone, husky);
  await clone.git("switch", "next");
  expect([installedVersion(clone.project), await clone.shown()]).toEqual(["2.0.0", []]);
  const tree = scratch();
  await clone.git("worktree", "add", "--detach", tree);
  expect(installedVersion(tree)).toBe("2.0.0");
  await expectOff(clone);
  expect(snapshot(join(clone.project, ".husky"))).toEqual(before);

  await clone.git("switch", "main");
  await commitFiles(clone, { ".husky/post-merge": `${hooks[1].text}\ntouch ${log}\n` });
  await clone.ok(["follow"]);
  await clone.commit();
  expect(installedVersion(clone.project)).toBe("1.0.0");
  await clone.git("merge", "next");
  expect([installedVersion(clone.project), existsSync(log)]).toEqual(["2.0.0", true]);
});

it("lefthook", async () => {
  const log = join(scratch(), "log");
  const lefthook = join(packages, "node_modules/.bin/lefthook");
  const settings = `post-checkout:\n  commands:\n    team:\n      run: touch ${log}\n`;
  const clone = await cloneWithBranches(releases, { "lefthook.yml": settings });
  await manage(clone, lefthook, "install");
  await clone.ok(["follow"]);
  await expectBothRun(clone, log);
  await manage(clone, lefthook, "install", "--force");
  expect(readFileSync(clone.at(".git/hooks/post-checkout"), "utf8")).not.toContain("skilloci-follow");
  await expectBothRun(clone, log);
  await expectOff(clone);
  expect(existsSync(join(clone.project, "lefthook-local.yml"))).toBe(false);
});

it.skipIf(missing("pre-commit")).each(["before", "after"])("pre-commit, installed %s", async (when) => {
  const log = join(scratch(), "log");
  const hook = {
    id: "team",
    name: "team",
    entry: `touch ${log}`,
    language: "system",
    always_run: true,
    stages: ["post-checkout"],
  };
  const clone = await cloneWithBranches(releases, {
    ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks: [hook] }] }),
  });
  const install = () => manage(clone, "pre-commit", "install", "--hook-type", "post-checkout");
  if (when === "before") await install();
  await clone.ok(["follow"]);
  await install();
  await expectBothRun(clone, log);
  await expectOff(clone);
  expect(existsSync(clone.at(".git/hooks/post-checkout.legacy"))).toBe(false);
});
