import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { ANY_SIGNER, adopt, callHook, callServer, entriesOf, runningFiles } from "./support/fleet.ts";
import { newLayout, publish } from "./support/kit.ts";
import { execute, missing } from "./support/programs.ts";
import { releasedCli } from "./support/released.ts";
import { scratch, writeTree } from "./support/scratch.ts";

const CLAUDE = ["--harness", "claude"];
const revoke = (user, revoked) => adopt(user, { rules: ANY_SIGNER, revoked });
const RUNS = { code: 0, output: expect.stringContaining("ran kit") };
const DENIES = { code: 2, output: expect.stringMatching(/^(?!.*ran kit).*kit 1\.\d\.0 .*revoked by .*policy\.yaml/s) };

describe.skipIf(missing("sh"))("the launcher", () => {
  let publisher;
  let first;
  let second;
  beforeAll(async () => {
    publisher = await newPublisher();
    const layout = newLayout();
    first = await publish(publisher, layout, "1.0.0", runningFiles("kit"));
    second = await publish(publisher, layout, "1.1.0", runningFiles("kit"));
  });

  async function installed(version = first) {
    const user = newUser();
    await user.ok([...version.pull, ...CLAUDE]);
    return { user, ...entriesOf(user.project) };
  }

  it("stops every part of a bundle as soon as a policy file revokes it, and no longer", async () => {
    const { user, PreToolUse, PostToolUse, SessionStart } = await installed();
    revoke(user, { digests: [`sha256:${"0".repeat(64)}`] });
    expect(await callHook(user, PreToolUse)).toEqual(RUNS);
    expect((await callHook(user, SessionStart)).output).toContain("Text of kit.");
    expect((await callServer(user, PreToolUse, "kit-docs")).stderr).toContain("ran kit");

    revoke(user, { digests: [first.digest] });
    const guard = await callHook(user, PreToolUse);
    expect(guard).toEqual(DENIES);
    expect(guard.output).toContain("skilloci update");
    const optional = await callHook(user, PostToolUse);
    expect(optional.output).toEqual(DENIES.output);
    expect(optional.code).not.toBe(2);
    expect((await callHook(user, SessionStart)).output).not.toContain("Text of kit.");
    expect(await callServer(user, PreToolUse, "kit-docs")).toMatchObject({ code: 3, stderr: DENIES.output });
    expect((await user.ok(["status"])).bundles).toMatchObject([{ name: "kit", state: "revoked" }]);

    writeTree(user.env.SKILLOCI_HOME, { "policy.yaml": "rules: [" });
    expect(await callHook(user, PreToolUse)).toEqual(DENIES);
    revoke(user, {});
    expect(await callHook(user, PreToolUse)).toEqual(RUNS);
  });

  it("notices a revoked key, also when only the key's file changed", async () => {
    const { user, PreToolUse } = await installed();
    writeTree(user.env.SKILLOCI_HOME, { "old.pub": readFileSync((await newPublisher()).publicKey) });
    revoke(user, { keys: [{ key: "old.pub" }] });
    expect(await callHook(user, PreToolUse)).toEqual(RUNS);
    writeTree(user.env.SKILLOCI_HOME, { "old.pub": readFileSync(publisher.publicKey) });
    expect(await callHook(user, PreToolUse)).toEqual(DENIES);
  });

  it("tells two versions with the same code apart by the project that calls", async () => {
    const { user, PreToolUse } = await installed();
    const other = scratch();
    await user.ok([...second.pull, ...CLAUDE, "--project", other]);
    expect(entriesOf(other).PreToolUse).toBe(PreToolUse);
    revoke(user, { digests: [second.digest] });
    expect(await callHook(user, PreToolUse)).toEqual(RUNS);
    expect(await callHook(user, PreToolUse, join(other, ".claude"))).toEqual(DENIES);
  });

  it("refuses an install of the first release, and an open session's entries after `enforce`", async () => {
    const user = newUser({ SKILLOCI_KEY: publisher.privateKey });
    const released = (...args) =>
      execute(process.execPath, [releasedCli(), ...args, "--json"], { cwd: user.project, env: user.env });
    const reference = `${newLayout()}:1.0.0`;
    const { digest } = JSON.parse((await released("push", reference, scratch(runningFiles("kit")))).stdout);
    await released("pull", reference, "--key", publisher.publicKey, ...CLAUDE);
    const { PreToolUse, SessionStart } = entriesOf(user.project);
    expect(await callHook(user, PreToolUse)).toEqual(RUNS);

    revoke(user, { keys: [{ key: publisher.publicKey }] });
    expect((await callHook(user, PreToolUse)).output).toEqual(DENIES.output);
    revoke(user, { digests: [digest] });
    await user.ok(["enforce"]);
    expect(existsSync(join(user.project, ".claude/skills/kit-review"))).toBe(false);
    expect(await callHook(user, PreToolUse)).toEqual(DENIES);
    expect((await callHook(user, SessionStart)).output).not.toContain("Text of kit.");
  });
});
