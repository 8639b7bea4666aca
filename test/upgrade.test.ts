import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { example, newPublisher } from "./support/cli.ts";
import { newLayout } from "./support/kit.ts";
import { execute } from "./support/programs.ts";
import { releasedCli } from "./support/released.ts";
import { snapshot } from "./support/scratch.ts";
import { cloneOf, newTeammate } from "./support/team.ts";

const HARNESSES = ["--harness", "claude,codex,gemini,opencode,pi,copilot,cursor"];

async function released({ project, env }, args) {
  const { code, stderr } = await execute(process.execPath, [releasedCli(), ...args], { cwd: project, env });
  expect(code, stderr).toBe(0);
}

describe.each(["the release", "this build"])("an artifact that %s pushed, installed by the release", (pusher) => {
  let pull;
  beforeAll(async () => {
    const publisher = await newPublisher();
    const push = ["push", `${newLayout()}:1.0.0`, example];
    await (pusher === "this build" ? publisher.ok(push) : released(publisher, push));
    pull = ["pull", push[1], "--key", publisher.publicKey, ...HARNESSES];
  });

  test.each([[[]], [["--global"]], [["--vendor"]]])("with %j is no drift, and can be removed", async (flags) => {
    const user = await newTeammate({ ".claude/settings.json": "{}\n" });
    const scope = flags.filter((flag) => flag === "--global");
    const before = snapshot(user.project);
    await released(user, [...pull, ...flags]);
    await user.ok(["verify", "--strict", ...scope]);
    expect(await user.ok(["pull", ...scope])).toMatchObject({ changes: [], lockfileChanged: false });
    await user.ok(["verify", "--strict", ...scope]);
    await user.ok(["remove", "repo-lifecycle", ...scope]);
    expect(snapshot(user.project)).toEqual(before);
  });

  test("has committed entries that work in a colleague's fresh clone", async () => {
    const user = await newTeammate({ ".claude/settings.json": "{}\n" });
    await released(user, pull);
    await user.git("add", "--update", ".");
    await user.git("add", "skilloci.lock.json");
    await user.git("commit", "--message", "Share the settings");
    const colleague = await cloneOf(user);
    await colleague.ok(["pull", ...HARNESSES]);
    await colleague.ok(["verify", "--strict"]);
    const settings = Object.entries(snapshot(join(colleague.project, ".claude"))).filter(([name]) =>
      /^settings/.test(name),
    );
    expect(settings.filter(([, text]) => text.includes("run hook"))).toHaveLength(1);
    if (pusher === "the release") expect(await colleague.shown()).toEqual([]);
  });
});
