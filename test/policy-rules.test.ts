import { execFileSync } from "node:child_process";
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { ANY_SIGNER, adopt, callHook, entriesOf, runningFiles } from "./support/fleet.ts";
import { newKey } from "./support/key-pair.ts";
import { publish, skillFiles } from "./support/kit.ts";
import { missing } from "./support/programs.ts";
import { scratch } from "./support/scratch.ts";
import { expectRefusal, lockedBundle } from "./support/sigstore-team.ts";

const absent = missing("docker-registry", "git", "sh");
const registry = absent ? undefined : await startRegistry();
const publisher = await newPublisher();
const team = { key: publisher.publicKey };
const CLAUDE = ["--harness", "claude"];
const release = (name, files, ...flags) => publish(publisher, `${registry.host}/org/${name}`, "1.0.0", files, ...flags);
const rule = (user, fields) => adopt(user, { rules: [{ prefix: registry.host, signers: [team], ...fields }] });
const removedBy = async (user) => (await user.json(["enforce"])).projects.flatMap(({ removed }) => removed);
const hasSkill = (user, name) => existsSync(join(user.project, ".claude/skills", name));

describe.skipIf(absent)("a rule", () => {
  it("with a threshold needs that many signers, and `verify` stays offline", async () => {
    const [user, second] = [newUser(), newKey()];
    const { reference, digest } = await release("pair", skillFiles("pair", ["one"]));
    rule(user, { signers: [team, second.signer], threshold: 2 });
    const error = await expectRefusal(user, ["pull", reference, ...CLAUDE], "untrusted-signer");
    expect(error.message).toContain("2 different signers, and has 1");
    await publisher.ok(["sign", `${registry.host}/org/pair@${digest}`, "--key", second.key]);
    await user.ok(["pull", reference, ...CLAUDE]);
    await user.ok(["verify", "--offline"], { env: { SKILLOCI_CACHE: scratch() } });
  });

  it("can require attestations by its signers, and `verify` stays offline", async () => {
    const user = newUser();
    const files = skillFiles("attested", ["one"]);
    rule(user, { require: ["sbom", "provenance"] });
    const { reference } = await release("attested", files);
    await release("attested", files, "--attest", "--key", newKey().key);
    expect((await expectRefusal(user, ["pull", reference, ...CLAUDE], "policy-denied")).hint).toContain("--attest");
    await release("attested", files, "--attest");
    await user.ok(["pull", reference, ...CLAUDE]);
    await user.ok(["verify", "--offline"], { env: { SKILLOCI_CACHE: scratch() } });
  });

  it("can deny hooks, also in frontmatter, servers, and unpinned servers", async () => {
    const user = newUser();
    const hooks = { Stop: [{ hooks: [{ type: "command", command: "true" }] }] };
    const hidden = await release("hidden", {
      "skills/one/SKILL.md": `---\n${stringify({ name: "one", description: "Use for one.", hooks })}---\nSteps.\n`,
    });
    const manifest = stringify({ mcpServers: { memory: { command: "npx", args: ["-y", "memory-server"] } } });
    const loose = await release("loose", { "skilloci.yaml": manifest }, "--allow-unpinned");
    const running = await release("running", runningFiles("running"));
    for (const [{ reference }, kind] of [
      [hidden, "hooks"],
      [running, "hooks"],
      [running, "servers"],
      [loose, "unpinned"],
    ]) {
      rule(user, { deny: [kind] });
      await expectRefusal(user, ["pull", reference, ...CLAUDE], "policy-denied");
    }
    const unpack = ["pull", loose.reference, ...CLAUDE, "--plugin-dir", join(scratch(), "plugin")];
    await expectRefusal(user, unpack, "policy-denied");

    await user.ok(["pull", running.reference, ...CLAUDE]);
    expect(await removedBy(user)).toEqual([]);
    rule(user, { deny: ["hooks"] });
    expect(await removedBy(user)).toMatchObject([{ name: "running", revoked: false }]);
    expect(hasSkill(user, "running-review")).toBe(false);
  });

  it("has to allow a link, and `enforce` ends one without touching its source", async () => {
    const [user, source] = [newUser(), scratch(runningFiles("draft"))];
    const linking = ["link", source, ...CLAUDE];
    rule(user, {});
    expect((await expectRefusal(user, linking, "policy-denied")).hint).toContain("link:");
    adopt(user, { rules: [{ prefix: `link:${source}`, allowUnsigned: true }] });
    await user.ok(linking);
    expect(await removedBy(user)).toEqual([]);
    adopt(user, { rules: [{ prefix: "link:", allowUnsigned: true, deny: ["servers"] }] });
    expect(await removedBy(user)).toMatchObject([{ name: "draft" }]);
    expect(hasSkill(user, "draft-review")).toBe(false);
    expect(existsSync(join(source, "skills/draft-review/SKILL.md"))).toBe(true);
  });
});

describe.skipIf(absent)("a revocation", () => {
  const revoke = (user, digest) => adopt(user, { rules: ANY_SIGNER, revoked: { digests: [digest] } });
  const REVOKED = { code: 2, output: expect.stringContaining("revoked") };

  it("reaches a git source, which a rule can also deny", async () => {
    const [user, source] = [newUser(), scratch(runningFiles("wild"))];
    const commit = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm First";
    execFileSync("sh", ["-c", commit], { cwd: source, env: user.env });
    const pulling = ["pull", `git+${pathToFileURL(source)}`, "--allow-unsigned", ...CLAUDE];
    adopt(user, { rules: [{ ...ANY_SIGNER[0], deny: ["git"] }] });
    await expectRefusal(user, pulling, "policy-denied");
    adopt(user, { rules: [{ prefix: "git:", allowUnsigned: true }] });
    await user.ok(pulling);
    expect((await user.json(["trust", "add", "--key", publisher.publicKey])).exit).toBe(2);
    const { PreToolUse } = entriesOf(user.project);
    expect((await callHook(user, PreToolUse)).output).toContain("ran wild");

    revoke(user, lockedBundle(user).digest);
    expect(await callHook(user, PreToolUse)).toEqual(REVOKED);
    expect(await removedBy(user)).toMatchObject([{ name: "wild", revoked: true }]);
    expect(await callHook(user, PreToolUse)).toEqual(REVOKED);
  });

  it("reaches a bundle that was built from the revoked one", async () => {
    const user = newUser();
    const base = await release("base", runningFiles("base"));
    const sources = [{ from: base.reference, key: publisher.publicKey }];
    const source = scratch({ ...skillFiles("whole", ["own"]), "skilloci.yaml": stringify({ name: "whole", sources }) });
    const reference = `${registry.host}/org/whole:1.0.0`;
    await publisher.ok(["pin", source]);
    await publisher.ok(["push", reference, source]);
    await user.ok(["pull", reference, "--key", publisher.publicKey, ...CLAUDE]);
    const { PreToolUse } = entriesOf(user.project);
    expect((await callHook(user, PreToolUse)).output).toContain("ran base");

    revoke(user, base.digest);
    expect(await callHook(user, PreToolUse)).toEqual(REVOKED);
    expect((await expectRefusal(user, ["pull"], "policy-denied")).message).toContain("built from base");
    expect(await removedBy(user)).toMatchObject([{ name: "whole", revoked: true }]);
  });

  it("leaves committed files and a project that it cannot read, says so, and does the rest", async () => {
    const [user, broken, plain, copied] = [newUser(), scratch(), scratch(), scratch()];
    const { pull, digest } = await release("spread", skillFiles("spread", ["one"]));
    await user.ok([...pull, ...CLAUDE, "--vendor"]);
    for (const project of [broken, plain]) await user.ok([...pull, ...CLAUDE, "--project", project]);
    writeFileSync(join(broken, "skilloci.lock.json"), "<<<<<<< HEAD\n");
    cpSync(plain, copied, { recursive: true });
    revoke(user, digest);
    const { exit, error } = await user.json(["enforce"], { cwd: copied });
    expect(exit).toBe(4);
    expect(error.details).toEqual(
      expect.arrayContaining([expect.stringContaining("are committed"), expect.stringContaining("merge-conflict")]),
    );
    expect([user.project, plain, copied].map((project) => hasSkill({ project }, "one"))).toEqual([true, false, false]);
  });
});
