// A recalled version, as the real harness sees it in its next session.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { inFiveProjects, newCompany } from "../support/company.ts";
import { startRegistry } from "../support/docker-registry.ts";
import { age, runningFiles } from "../support/fleet.ts";
import { skillFiles } from "../support/kit.ts";
import { scratch } from "../support/scratch.ts";
import { among, startHarness } from "./support/index.ts";

/** Someone whose harness has been seen to load the version that is about to be recalled. */
async function startUsing(name) {
  const [{ host }, harness] = await Promise.all([startRegistry(), startHarness(name)]);
  const company = await newCompany(`${host}/org`);
  const log = join(scratch({ "calls.log": "" }), "calls.log");
  const hooks = ["session-start", "before-tool"].map((on) => ({ on, run: ["sh", "hooks/log.sh", on] }));
  const bad = await company.release("watched", "1.0.0", {
    ...skillFiles("watched", ["recalled-skill"]),
    "skilloci.yaml": stringify({ name: "watched", hooks }),
    "hooks/log.sh": `echo "$1" >> '${log}'\n`,
  });
  const good = await company.release("notes", "1.0.0", skillFiles("notes", ["lasting-skill"]));
  const user = company.hire(harness.skilloci);
  for (const { reference } of [bad, good]) await user.ok(["pull", reference, "--harness", harness.id]);
  await harness.approve();
  const session = async () => (await harness.callShell("printf sum-%s 42")).map(({ text }) => text).join();
  expect(await session()).toContain("recalled-skill");
  const calls = readFileSync(log, "utf8");
  expect(calls).toBe("session-start\nbefore-tool\n");

  async function expectGone() {
    const seen = await session();
    expect(seen).toContain("lasting-skill");
    expect(seen).toContain("sum-42");
    expect(seen).not.toContain("recalled-skill");
    expect(readFileSync(log, "utf8")).toBe(calls);
  }
  return { company, user, digest: bad.digest, expectGone };
}

describe.each(among("claude"))("%s has neither the skill nor a hook of a revoked bundle", (name) => {
  it("after one push and one `enforce`, like 20 colleagues with 5 projects each", async () => {
    const { company, user, digest, expectGone } = await startUsing(name);
    const kit = await company.release("kit", "1.0.0", runningFiles("kit"));
    const checks = [];
    while (checks.length < 20) checks.push(await inFiveProjects(company.hire(), kit.reference));
    await company.announce({ digests: [digest, kit.digest] });
    for (const expectRecalled of checks) await expectRecalled();
    await user.ok(["enforce"]);
    await expectGone();
  }, 900_000);

  it("when only `follow --global` is on", async () => {
    const { company, user, digest, expectGone } = await startUsing(name);
    await user.ok(["follow", "--global", "--harness", name]);
    await company.announce({ digests: [digest] });
    age(user, 16);
    await expectGone();
  });
});
