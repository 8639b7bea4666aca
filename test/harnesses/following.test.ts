// `follow --global` with the real CLIs: a session in a fresh clone installs what its lockfile names.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { newPublisher } from "../support/cli.ts";
import { LOCKFILE, publishTwo } from "../support/following.ts";
import { newLayout } from "../support/kit.ts";
import { scratch, writeTree } from "../support/scratch.ts";
import { profileOf } from "./loading-kit.ts";
import { among, HARNESSES, startHarness } from "./support/index.ts";

const SKILL = "kit-review";
let published: ReturnType<typeof publishTwo>;

/** A user who has accepted the signer in another project, in a clone where nothing is installed. */
async function inFreshClone(name) {
  published ??= newPublisher().then((publisher) => publishTwo(newLayout(), publisher));
  const [first, second] = await published;
  const harness = await startHarness(name, { launcher: false });
  await harness.skilloci.ok([...first.pull, "--harness", harness.id], { cwd: scratch() });
  writeTree(harness.project, { [LOCKFILE]: second.lockfile });
  await harness.skilloci.ok(["follow", "--global", "--harness", harness.id]);
  await harness.approve();
  return harness;
}

describe.each(among("claude"))("%s", (name) => {
  it("has the skills in its first request, and not after `--off`", async () => {
    const harness = await inFreshClone(name);
    await harness.skilloci.ok(["follow", "--global", "--off"]);
    expect((await harness.ask())[0].text).not.toContain(SKILL);
    await harness.skilloci.ok(["follow", "--global"]);
    expect((await harness.ask())[0].text).toContain(SKILL);
    await harness.skilloci.ok(["verify", "--strict"]);
  });
});

const others = HARNESSES.filter((name) => name !== "claude" && profileOf(name).verified.user.includes("hooks"));
describe.each(others)("%s", (name) => {
  it("installs when a session starts, and has the skills by the next one", async () => {
    const harness = await inFreshClone(name);
    expect((await harness.skilloci.json(["verify", "--harness", harness.id])).exit).toBe(4);
    // Some harnesses do not wait for the hook, and a one-shot session would be over before it had started.
    harness.model.holdUntil = () => existsSync(join(harness.project, ".skilloci"));
    await harness.ask();
    const verify = async () => (await harness.skilloci.json(["verify"])).exit;
    await expect.poll(verify, { timeout: 30_000, interval: 500 }).toBe(0);
    expect((await harness.ask()).at(-1).text).toContain(SKILL);
  });
});
