import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { binary, dist } from "./support/cli.ts";
import { missing } from "./support/programs.ts";
import { snapshot, writeTree } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const require = createRequire(import.meta.url);
const injector = require.resolve("./support/faults.cjs");
const { inject } = require(injector);
const skilloci = require(join(dist, "index.cjs"));

const HOOK = "#!/bin/sh\nnpm ci\n";
const SETTINGS = '{\n  // mine\n  "model": "mine"\n}\n';
const SCOPES = {
  clone: { options: {}, args: [] },
  global: {
    options: { global: true, harnesses: ["claude", "codex"] },
    args: ["--global", "--harness", "claude,codex"],
  },
};

async function newScene() {
  const clone = await newTeammate();
  writeTree(clone.at(".git"), { "hooks/post-merge": HOOK });
  writeTree(clone.home, { ".claude/settings.json": SETTINGS });
  const follow = (options) => skilloci.follow({ cwd: clone.project, env: clone.env, ...options });
  const files = () => {
    const git = Object.entries(snapshot(clone.at(".git"))).filter(([path]) => /^(hooks|info|skilloci)/.test(path));
    const home = Object.entries(snapshot(clone.home)).filter(([path]) => /^(\.|skilloci\/follow)/.test(path));
    // Only an empty folder whose removal was denied may stay.
    return Object.fromEntries([...git, ...home].filter(([path, is]) => is !== "<folder>" || /\.skilloci-/.test(path)));
  };
  return { ...clone, follow, files };
}

/** The process that a simulated kill ends is this one, so its lock tickets are handed to a dead one. */
function orphanTickets({ at, env }) {
  const own = ["follow", ".skilloci"].map((name) => join(env.SKILLOCI_HOME, name));
  for (const folder of [at(".git/skilloci-follow"), ...own].filter(existsSync)) {
    for (const name of readdirSync(folder).filter((file) => file.startsWith("lock."))) {
      renameSync(join(folder, name), join(folder, name.replace(`.${process.pid}.`, ".99999999.")));
    }
  }
}

function fail(code, path) {
  throw Object.assign(new Error(`${code}: injected, '${path}'`), { code, syscall: "write" });
}
const FAULTS = {
  kill: (at) => (step, path) => step >= at && fail("EIO", path),
  "full disk": (at) => (step, path, name) => step >= at && !/^(rm|rename)/.test(name) && fail("ENOSPC", path),
};

describe.skipIf(missing("git")).each(Object.keys(SCOPES))("following, %s", { timeout: 300_000 }, (scope) => {
  const { options, args } = SCOPES[scope];
  const OFF = { ...options, off: true };

  it.each([
    ["on", "kill"],
    ["on", "full disk"],
    ["off", "kill"],
  ])("switched %s, survives a %s at every step", async (direction, fault) => {
    const scene = await newScene();
    const before = scene.files();
    await scene.follow(options);
    const after = scene.files();
    if (direction === "on") await scene.follow(OFF);

    let step = 0;
    for (let steps = 1; step < steps; step++) {
      const stop = inject(FAULTS[fault](step));
      const error = await scene.follow(direction === "on" ? options : OFF).then(
        () => undefined,
        (thrown) => thrown,
      );
      steps = stop();
      if (error) expect(error, `step ${step}`).toMatchObject({ code: "file-system" });
      steps = error ? step + 2 : steps;
      orphanTickets(scene);
      const now = scene.files();
      for (const file of ["hooks/post-merge", "hooks/post-checkout", ".claude/settings.json", ".codex/hooks.json"]) {
        expect([before[file], after[file]], `${file} after step ${step}`).toContain(now[file]);
      }
      // Half of the time the user tries again, and otherwise gives up.
      if (step % 2 === 0) await scene.follow(options);
      await scene.follow(OFF);
      expect(scene.files(), `after step ${step}`).toEqual(before);
      if (direction === "off") await scene.follow(options);
    }
    expect(step).toBeGreaterThan(15);
  });

  it.skipIf(binary)("survives a real SIGKILL", async () => {
    const scene = await newScene();
    const before = scene.files();
    await scene.follow(options).then(() => scene.follow(OFF));
    for (const step of [8, 20]) {
      const env = { FAULT: `SIGKILL:${step}`, NODE_OPTIONS: `--require ${injector}` };
      expect((await scene.run(["follow", ...args], { env })).signal).toBe("SIGKILL");
      await scene.follow(OFF);
      expect(scene.files()).toEqual(before);
    }
  });

  it("ends as one run does when four start at once", async () => {
    const scene = await newScene();
    const before = scene.files();
    await scene.follow(options);
    const after = scene.files();
    for (const [more, expected] of [
      [["--off"], before],
      [[], after],
    ]) {
      await Promise.all([1, 2, 3, 4].map(() => scene.ok(["follow", ...args, ...more])));
      expect(scene.files()).toEqual(expected);
    }
  });

  it("keeps what another program writes to the file meanwhile", async () => {
    const scene = await newScene();
    const [folder, name, theirs] =
      scope === "clone"
        ? [scene.at(".git"), "hooks/post-merge", "#!/bin/sh\nmake\n"]
        : [scene.home, ".claude/settings.json", '{ "theme": "dark" }'];
    let done = false;
    const stop = inject((_, path) => {
      if (done || !path.includes("pending-")) return;
      done = true;
      writeFileSync(join(folder, name), theirs);
    });
    await scene.follow(options).finally(stop);
    expect([done, scene.files()[name]]).toEqual([true, expect.stringContaining("follow")]);
    await scene.follow(OFF);
    expect(scene.files()[name].replace("<x>", "")).toBe(theirs);
  });
});
