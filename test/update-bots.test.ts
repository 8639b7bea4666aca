import { readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { EMPTY_LOCKFILE, formatLockfile, withBundle } from "../lib/project/lockfile.ts";
import { newPublisher } from "./support/cli.ts";
import { LOCKFILE, tryGit } from "./support/following.ts";
import { kitFiles, newLayout, publish } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";
import { newTeammate } from "./support/team.ts";

const example = (name) => readFileSync(resolve(import.meta.dirname, "../docs/examples", name), "utf8");

/** Stands in for GitHub's CLI: it keeps each call, and lists the pull request once that is made. */
const GH = `#!/bin/sh
if [ "$2" = list ]; then grep -s create "$RUNNER_TEMP/calls"; exit 0; fi
echo "$2" >> "$RUNNER_TEMP/calls"
`;

describe.skipIf(missing("git", "bash"))("the update workflow's steps", () => {
  it("open one pull request that changes only the lockfile, and none while there is nothing new", async () => {
    const [publisher, layout, origin] = [await newPublisher(), newLayout(), scratch()];
    await publish(publisher, layout, "1.0.0", kitFiles("1.0.0"));
    await publisher.ok(["pull", `${layout}:^1`, "--key", publisher.publicKey, "--harness", "claude", "--yes"]);
    const runner = await newTeammate({ [LOCKFILE]: readFileSync(join(publisher.project, LOCKFILE)) });
    await runner.git("init", "--bare", origin);
    await runner.git("remote", "add", "origin", origin);
    const temp = scratch({ "bin/gh": GH, calls: "" });

    async function runWorkflow() {
      for (const { run, env: own } of parse(example("update.yml")).jobs.update.steps.filter((step) => step.run)) {
        const PATH = join(temp, "bin") + delimiter + runner.env.PATH;
        const env = { ...runner.env, PATH, BRANCH: own.BRANCH, RUNNER_TEMP: temp };
        const { code, stderr } = await execute("bash", ["-ec", run], { cwd: runner.project, env });
        expect(code, stderr).toBe(0);
      }
      expect(await runner.shown()).toEqual([]);
      await runner.git("switch", "main");
      await tryGit(runner, ["branch", "-D", "skilloci-update"]);
      return readFileSync(join(temp, "calls"), "utf8");
    }

    expect(await runWorkflow()).toBe("");
    await publish(publisher, layout, "1.1.0", kitFiles("1.1.0"));
    expect(await runWorkflow()).toBe("create\n");
    expect(readFileSync(join(temp, "update.md"), "utf8")).toMatch(/1\.0\.0.*1\.1\.0/);
    expect(await runner.git("diff", "--name-only", "main", "origin/skilloci-update")).toBe(`${LOCKFILE}\n`);
    expect(await runWorkflow()).toBe("create\nedit\n");
  }, 120_000);
});

describe("the Renovate preset's pattern", () => {
  const pattern = new RegExp(JSON.parse(example("renovate.json")).customManagers[0].matchStrings[0]);
  const digest = `sha256:${"a".repeat(64)}`;
  function match(repository, wanted) {
    const bundle = { repository, wanted, version: "1.2.3", digest, signatures: [], signers: [], unsigned: true };
    return pattern.exec(formatLockfile(withBundle(EMPTY_LOCKFILE, "kit", bundle)))?.groups;
  }

  it.each([
    ["ghcr.io/org/kit", "1.2.3", undefined],
    ["registry.example:5000/kit", "^1", "^"],
    ["ghcr.io/org/kit", "~1.2.0", "~"],
  ])("finds %s at %s in a lockfile as it is written today", (depName, wanted, depType) => {
    expect(match(depName, wanted)).toMatchObject({ depName, depType, currentValue: "1.2.3", currentDigest: digest });
  });

  it.each([
    ["ghcr.io/org/kit", "stable"],
    ["ghcr.io/org/kit", digest],
    ["ghcr.io/org/kit", "^1 || ^2"],
    ["oci:../layout", "^1"],
    ["github:org/kit", "1.2.3"],
  ])("leaves %s at %s alone", (repository, wanted) => {
    expect(match(repository, wanted)).toBeUndefined();
  });
});
