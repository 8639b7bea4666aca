import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { binary, dist, newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { newForge } from "./support/git.ts";
import { kitFiles, newLayout, publish } from "./support/kit.ts";
import { asNpmSkills } from "./support/other-installers.ts";
import { missing } from "./support/programs.ts";
import { scratch, skillText, snapshot, writeTree } from "./support/scratch.ts";
import { newTeammate, standingIn } from "./support/team.ts";

const require = createRequire(import.meta.url);
const injector = require.resolve("./support/faults.cjs");
const { inject } = require(injector);
const skilloci = require(join(dist, "index.cjs"));

// No fault here is a power cut, and thousands of tries would each wait for the disk.
require("node:fs").fsyncSync = () => {};

const thorough = process.env.SKILLOCI_THOROUGH === "1";
const OWN = {
  // Enough of a repository for the install to be hidden from git.
  ".git/HEAD": "ref: refs/heads/main\n",
  ".git/info/exclude": "*.log\n",
  ".claude/settings.local.json": '{\n  // mine\n  "model": "mine"\n}\n',
  ".claude/skills/mine/SKILL.md": skillText("mine"),
};
const NOTE = ".claude/skills/kit-review/note.md";
const EDIT = skillText("kit-review", "My own edit.");

let publisher;
let releases;
let probed;
beforeAll(async () => {
  publisher = await newPublisher();
  const layout = newLayout();
  releases = [
    await publish(publisher, layout, "1.0.0", kitFiles("1.0.0")),
    await publish(publisher, layout, "2.0.0", kitFiles("2.0.0")),
  ];
  const first = newUser();
  await pull(first, 0);
  probed = join(first.env.SKILLOCI_HOME, "store/sandbox");
});

const pull = (user, index, options = {}) =>
  skilloci.pull({
    cwd: user.project,
    env: user.env,
    reference: releases[index].reference,
    key: publisher.publicKey,
    harnesses: ["claude"],
    approve: true,
    ...options,
  });

const JOBS = {
  install: {
    start: async () => {},
    run: (user) => pull(user, 0),
    args: () => [...releases[0].pull, "--harness", "claude"],
  },
  upgrade: {
    start: (user) => pull(user, 0).then(() => writeTree(user.project, { [NOTE]: "my note" })),
    run: (user) => pull(user, 1),
    args: () => [...releases[1].pull, "--yes"],
    keeps: "my note",
  },
  "forced upgrade": {
    start: (user) => pull(user, 0).then(() => writeTree(user.project, { ".claude/skills/kit-review/SKILL.md": EDIT })),
    run: (user) => pull(user, 1, { force: true }),
    args: () => [...releases[1].pull, "--yes", "--force"],
    keeps: EDIT,
  },
  removal: {
    start: (user) => pull(user, 0),
    run: (user) =>
      skilloci.remove({ cwd: user.project, env: user.env, name: "kit" }).catch((error) => {
        // A removal that was cut off at its very end has nothing left to remove.
        if (!/There is no bundle/.test(error.message)) throw error;
      }),
    args: () => ["remove", "kit"],
  },
  "removal everywhere": {
    start: (user) => pull(user, 0),
    run: async (user) => {
      const [problem] = (await skilloci.removeEverywhere({ cwd: user.project, env: user.env })).problems;
      if (problem) throw { ...problem, hint: "" };
    },
    args: () => ["remove", "--everywhere"],
    stride: 3,
  },
  import: {
    async start(user) {
      const forge = newForge();
      forge.repository("acme/tips", { "skills/kit-review/SKILL.md": skillText("kit-review") });
      Object.assign(user.env, forge.config());
      asNpmSkills(user.project, "acme/tips", { "kit-review": skillText("kit-review") });
      writeTree(user.project, { ".agents/skills/kit-review/SKILL.md": EDIT });
      await JOBS.import.run(user, { dryRun: true });
    },
    run: (user, options = {}) =>
      skilloci.importInstalls({
        cwd: user.project,
        env: user.env,
        harnesses: ["claude", "codex"],
        approve: true,
        ...options,
      }),
    args: () => ["import", "--harness", "claude,codex", "--yes"],
    keeps: EDIT,
    // Each try starts git several times.
    stride: 7,
  },
  "automatic pull": {
    async start(user) {
      await pull(user, 1);
      const lockfile = readFileSync(join(user.project, "skilloci.lock.json"));
      await pull(user, 0);
      writeTree(user.project, { "skilloci.lock.json": lockfile });
    },
    run: (user) => skilloci.pull({ cwd: user.project, env: user.env, auto: true }),
    args: () => ["pull", "--auto"],
  },
  patching: {
    async start(user) {
      await pull(user, 0);
      // With CRLF, so that the folder is replaced too.
      writeTree(user.project, { ".claude/skills/kit-review/SKILL.md": EDIT.replaceAll("\n", "\r\n") });
    },
    run: (user) => skilloci.patch({ cwd: user.project, env: user.env, parts: ["skill:kit-review"] }),
    args: () => ["patch", "skill:kit-review"],
    keeps: EDIT,
  },
  disabling: {
    start: (user) => pull(user, 0),
    run: (user) => skilloci.disable({ cwd: user.project, env: user.env, parts: ["skill:kit-review", "hook:guard"] }),
    args: () => ["disable", "skill:kit-review", "hook:guard"],
  },
};

/** A user at the start of a job, what the job should lead to, and a way back to the start. */
async function rehearse(job) {
  const user = newUser();
  writeTree(user.project, OWN);
  // Or each try would probe for the sandbox again.
  if (existsSync(probed)) cpSync(probed, join(user.env.SKILLOCI_HOME, "store/sandbox"), { recursive: true });
  await job.start(user);
  const saved = scratch();
  const folders = { project: user.project, home: user.home };
  for (const [name, folder] of Object.entries(folders)) cpSync(folder, join(saved, name), { recursive: true });
  const before = snapshot(user.project);
  const stop = inject(() => {});
  await job.run(user);
  const steps = stop();
  const after = snapshot(user.project);
  const reset = () => {
    for (const [name, folder] of Object.entries(folders)) {
      rmSync(folder, { recursive: true });
      cpSync(join(saved, name), folder, { recursive: true });
    }
  };
  return { user, before, after, steps, reset };
}

function part(tree, path) {
  return JSON.stringify(
    Object.entries(tree)
      .filter(([key]) => key === path || key.startsWith(`${path}/`))
      .sort(),
  );
}

async function expectWholeThenRecovered(job, { user, before, after }, step) {
  const now = snapshot(user.project);
  const label = `after a fault at step ${step}`;
  for (const skill of ["kit-review", "only-1-0-0", "only-2-0-0"].map((name) => `.claude/skills/${name}`)) {
    expect([part(before, skill), part(after, skill), "[]"], `${skill} ${label}`).toContain(part(now, skill));
  }
  for (const file of [...Object.keys(OWN), ".mcp.json", ".claude/commands/kit-ship.md", "skilloci.lock.json"]) {
    const allowed = [before[file], after[file], ...(file.includes("commands") ? [undefined] : [])];
    expect(allowed, `${file} ${label}`).toContain(now[file]);
  }
  for (const [, codeId] of now[".claude/settings.local.json"].matchAll(/run hook (\w{64})/g)) {
    expect(existsSync(join(user.env.SKILLOCI_HOME, "store/code", codeId, "tree/hooks/guard.mjs")), label).toBe(true);
  }

  await job.run(user);
  // Only an empty folder whose removal was denied may stay.
  const files = (tree) =>
    Object.entries(tree).filter(([path, content]) => content !== "<folder>" || /skilloci-/.test(path));
  expect(Object.fromEntries(files(snapshot(user.project))), label).toEqual(Object.fromEntries(files(after)));
  if (job.keeps) expect(Object.values({ ...snapshot(user.home), ...after }), label).toContain(job.keeps);
}

/** The process that a simulated kill ends is this one, so its lock ticket is handed to a dead one. */
function orphanTickets(user) {
  const folder = join(user.project, ".skilloci");
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name.startsWith("lock."))
      renameSync(join(folder, name), join(folder, name.replace(`.${process.pid}.`, ".99999999.")));
  }
}

const systemError = (code, path) =>
  Object.assign(new Error(`${code}: injected, '${path}'`), { code, syscall: "write" });
const FAULTS = {
  // Nothing after a kill reaches the disk, clean-up included.
  kill: (at) => (step, path) => step >= at && fail("EIO", path),
  "full disk": (at) => (step, path, name) => step >= at && !/^(rm|rename)/.test(name) && fail("ENOSPC", path),
  "denied write": (at) => (step, path) => step === at && fail("EACCES", path),
};
function fail(code, path) {
  throw systemError(code, path);
}

describe.each(Object.keys(JOBS))("%s", (name) => {
  const job = JOBS[name];
  let scene;
  beforeAll(async () => {
    scene = await rehearse(job);
  });

  // These go through the library, which the binary does not have.
  test.skipIf(binary).each(Object.keys(FAULTS))("survives a %s", { timeout: 600_000 }, async (fault) => {
    expect(scene.steps).toBeGreaterThan(20);
    // The faults take the steps in turns, unless the run is thorough.
    const turns = Object.keys(FAULTS);
    const stride = thorough ? 1 : (job.stride ?? 1) * turns.length;
    for (let step = thorough ? 0 : turns.indexOf(fault); step < scene.steps; step += stride) {
      scene.reset();
      const stop = inject(FAULTS[fault](step));
      const error = await job
        .run(scene.user)
        .then(
          () => undefined,
          (thrown) => thrown,
        )
        .finally(stop);
      if (error) expect(error, `step ${step}`).toMatchObject({ code: "file-system", hint: expect.any(String) });
      orphanTickets(scene.user);
      await expectWholeThenRecovered(job, scene, step);
    }
  });

  // The binary loads no code from outside, so test/binary kills it without the injector.
  test.skipIf(binary).each(["SIGKILL", "SIGINT"])("survives a real %s", { timeout: 600_000 }, async (signal) => {
    const stride = thorough ? 1 : Math.ceil(scene.steps / 4);
    for (let step = thorough ? 0 : signal.length; step < scene.steps; step += stride) {
      scene.reset();
      const outcome = await scene.user.run(job.args(), {
        env: { FAULT: `${signal}:${step}`, NODE_OPTIONS: `--require ${injector}` },
      });
      expect(outcome.signal, `step ${step}`).toBe(signal);
      await expectWholeThenRecovered(job, scene, step);
    }
  });
});

describe("changes made while a pull runs", () => {
  async function pullWhile(user, isMoment, meddle) {
    let done = false;
    const stop = inject((_, path, name) => {
      if (done || !isMoment(path, name)) return;
      done = true;
      meddle();
    });
    return pull(user, 1).finally(stop);
  }
  const atCommit = (path) => path.includes("pending-");

  test("a config that the harness rewrites is read again before the rename", async () => {
    const user = newUser();
    writeTree(user.project, OWN);
    const file = join(user.project, ".claude/settings.local.json");
    await pullWhile(user, atCommit, () => writeFileSync(file, '{ "model": "rewritten" }'));
    expect(JSON.parse(readFileSync(file, "utf8"))).toMatchObject({ model: "rewritten", hooks: { PreToolUse: [{}] } });
  });

  test("an edit that comes too late to stop the pull goes to the backups", async () => {
    const user = newUser();
    await pull(user, 0);
    const { backups } = await pullWhile(user, atCommit, () =>
      writeTree(user.project, { ".claude/skills/kit-review/SKILL.md": EDIT }),
    );
    expect(backups.map(({ backup }) => readFileSync(join(backup, "SKILL.md"), "utf8"))).toEqual([EDIT]);
  });

  test("a further edit while patching stays on disk", async () => {
    const user = newUser();
    await JOBS.patching.start(user);
    const later = `${EDIT}And more.\n`;
    let done = false;
    const stop = inject((_, path) => {
      if (done || !path.includes(".skilloci-")) return;
      done = true;
      writeTree(user.project, { ".claude/skills/kit-review/SKILL.md": later });
    });
    await JOBS.patching
      .run(user)
      .catch((error) => expect(error.code).toBe("conflict"))
      .finally(stop);
    expect([done, readFileSync(join(user.project, ".claude/skills/kit-review/SKILL.md"), "utf8")]).toEqual([
      true,
      later,
    ]);
  });

  test("an edit of a skill during its import stops the import", async () => {
    const user = newUser();
    await JOBS.import.start(user);
    const file = join(user.project, ".agents/skills/kit-review/SKILL.md");
    let done = false;
    const stop = inject((_, path) => {
      if (done || !path.includes(".skilloci-")) return;
      done = true;
      writeFileSync(file, "A later edit");
    });
    await expect(JOBS.import.run(user).finally(stop)).rejects.toMatchObject({ code: "conflict" });
    expect(readFileSync(file, "utf8")).toBe("A later edit");
  });

  test("an edit during staging stops the pull", async () => {
    const user = newUser();
    await pull(user, 0);
    const meddle = () => writeTree(user.project, { ".claude/skills/kit-review/SKILL.md": EDIT });
    await expect(pullWhile(user, (path) => path.includes(".skilloci-"), meddle)).rejects.toMatchObject({
      code: "conflict",
    });
    expect(readFileSync(join(user.project, ".claude/skills/kit-review/SKILL.md"), "utf8")).toBe(EDIT);
  });
});

describe.skipIf(missing("docker-registry"))("many at once, on one real registry", () => {
  let registry;
  let served;
  beforeAll(async () => {
    registry = await startRegistry();
    served = [];
    for (const version of ["1.0.0", "2.0.0"])
      served.push(await publish(publisher, `${registry.host}/team/kit`, version, kitFiles(version)));
  });
  afterAll(() => registry?.stop());

  test("eight pulls of two versions in one project end verified", async () => {
    const user = newUser();
    await Promise.all(
      Array.from({ length: 8 }, (_, index) =>
        user.ok([...served[index % 2].pull, "--harness", "claude,codex", "--yes"]),
      ),
    );
    await user.ok(["verify", "--strict"]);
    expect(readdirSync(join(user.project, ".skilloci"))).toEqual([".gitignore", "receipt.json"]);
    expect(readdirSync(join(user.project, ".claude/skills"))).toHaveLength(2);
  });

  test("automatic pulls in four worktrees at once all end hidden from git", async () => {
    const user = await newTeammate();
    await user.ok([...served[0].pull, "--harness", "claude"]);
    await user.commit();
    const trees = Array.from({ length: 4 }, () => standingIn(user, scratch()));
    for (const { project } of trees) await user.git("worktree", "add", "--detach", project);
    await Promise.all([...trees, ...trees].map((tree) => tree.ok(["pull", "--auto"])));
    for (const tree of trees)
      expect([(await tree.ok(["verify", "--strict"])).ok, await tree.shown()]).toEqual([true, []]);
  });

  test("fifty projects on one cache and store end verified", { timeout: 600_000 }, async () => {
    const user = newUser();
    const projects = Array.from({ length: 50 }, (_, index) => join(user.project, `p${index}`));
    for (const project of projects) mkdirSync(project);
    await Promise.all(
      projects.map((project) => user.ok([...served[0].pull, "--harness", "claude", "--project", project])),
    );
    for (const project of projects)
      expect((await skilloci.verify({ project, env: user.env, offline: true })).ok).toBe(true);
  });
});
