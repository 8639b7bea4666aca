import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { describedSkill, publish } from "./support/catalog.ts";
import { newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { registryError } from "./support/http.ts";
import { newKey } from "./support/key-pair.ts";
import { execute, missing } from "./support/programs.ts";
import { releasedCli } from "./support/released.ts";
import { scratch, writeTree } from "./support/scratch.ts";
import { IDENTITY, ISSUER, idToken, startSigstore } from "./support/sigstore.ts";

const [team, other] = [newKey(), newKey()];
const release = {
  "skilloci.yaml": "name: release\ndescription: Ship software.\nhooks: [{ on: stop, run: [sh, check.sh] }]\n",
  "check.sh": "#!/bin/sh\n",
  ...describedSkill("changelog", "Write release notes from commits."),
};
const rollback = describedSkill("rollback", "Undo a bad deployment.\u001b[2J");
const data = { "skilloci.yaml": "name: data\n", ...describedSkill("migrate", "Write a database migration.") };

const policyFile = (policy) => join(scratch({ "policy.yaml": JSON.stringify(policy) }), "policy.yaml");
const shell = ({ project, env }, line) => execute("sh", ["-c", line], { cwd: project, env });
const names = (bundles) => bundles.map(({ name }) => name);

describe.skipIf(missing("docker-registry"))("a catalogue in a real registry", () => {
  let host;
  let catalog;
  let pushed;
  let newest;
  const find = (user, query, ...flags) => user.ok(["search", query, "--catalog", catalog, ...flags]);
  const catalogPush = (name, ...args) =>
    newUser().json(["catalog", "push", `${host}/${name}`, ...args, "--key", team.key]);

  beforeAll(async () => {
    ({ host } = await startRegistry());
    catalog = `${host}/org/catalog`;
    await publish(`${host}/org/release:1.0.0`, release, team);
    newest = await publish(`${host}/org/release:1.1.0`, { ...release, ...rollback }, team);
    await publish(`${host}/org/release:2.0.0-rc.1`, release, team);
    await publish(`${host}/org/data:1.0.0`, data, other);
    await publish(`${host}/org/unsigned:1.0.0`, describedSkill("loose", "Anything."));
    await publish(`${host}/organ/music:1.0.0`, describedSkill("play", "Play."), team);
    pushed = await catalogPush("org/catalog", `${host}/org/`, `${host}/absent`, "--bundle-key", other.pub);
  }, 120_000);

  it("lists what it verified under a prefix, and reports the rest", () => {
    expect(pushed).toMatchObject({ exit: 0, tag: "latest", changed: true, reused: 0 });
    expect(pushed.bundles.map(({ name, tags }) => [name, ...tags])).toEqual([
      ["data", "1.0.0"],
      ["release", "1.1.0", "1.0.0", "2.0.0-rc.1"],
    ]);
    expect(pushed.leftOut).toMatchObject([
      { reference: `${host}/absent`, code: "registry-not-found" },
      { reference: `${host}/org/unsigned:1.0.0`, code: "unsigned" },
    ]);
  });

  it("changes nothing when pushed again, with the prefix typed bare", async () => {
    const again = await catalogPush("org/catalog", `${host}/org`, "--bundle-key", other.pub);
    expect(again).toMatchObject({ changed: false, reused: 4, digest: pushed.digest });
  });

  it("drops what it listed before once its signer is no longer named", async () => {
    const narrower = await catalogPush("org/catalog", `${host}/org/*`, "--dry-run");
    expect(names(narrower.bundles)).toEqual(["release"]);
    expect(narrower.leftOut[0]).toMatchObject({ reference: `${host}/org/data:1.0.0`, code: "untrusted-signer" });
  });

  it("takes the bundles' signers from the policy", async () => {
    const policy = policyFile({ rules: [{ prefix: `${host}/org`, signers: [{ key: other.pub }] }] });
    const { bundles } = await catalogPush("by-policy", `${host}/org/`, "--policy", policy);
    expect(names(bundles)).toEqual(["data"]);
  });

  it("publishes nothing under --strict, or over a bundle", async () => {
    expect((await catalogPush("strict", `${host}/org/`, "--strict")).exit).toBe(3);
    expect((await newUser().json(["search", "x", "--catalog", `${host}/strict`, "--key", team.pub])).exit).toBe(6);
    expect((await catalogPush("org/data:1.0.0", `${host}/org/release`)).error.code).toBe("conflict");
  });

  it("tells a catalogue from a bundle", async () => {
    const pulled = await newUser().json(["pull", `${catalog}:latest`, "--key", team.pub, "--harness", "claude"]);
    expect(pulled.error.message).toBe("That is a catalogue, not a bundle");
    const searched = await newUser().json(["search", "x", "--catalog", `${host}/org/data:1.0.0`, "--key", other.pub]);
    expect(searched.error.message).toMatch(/is not a catalogue$/);
  });

  it("prints a line that installs the hit", async () => {
    const user = newUser();
    const key = join(scratch(), "it's a $key.pub");
    copyFileSync(team.pub, key);
    writeTree(user.home, { ".claude/settings.json": "{}", ".claude.json": "{}" });
    const { stdout } = await user.run(["search", "undo deploymint", "--catalog", catalog, "--key", key]);
    expect(stdout).toContain("skill:rollback  Undo a bad deployment.\\u001b[2J");
    expect(stdout).toContain("can run or reach: hook, script");
    const line = stdout.trimEnd().split("\n").at(-1);
    expect(await shell(user, line)).toMatchObject({ code: 0 });
    expect(existsSync(join(user.project, ".claude/skills/rollback/SKILL.md"))).toBe(true);
  });

  it("puts no signer into the line that the reader did not name", async () => {
    const user = newUser();
    const [{ pull }] = (await find(user, "database", "--key", team.pub)).available;
    expect(pull).toEqual({ command: `skilloci pull ${host}/org/data:1.0.0`, trustedBy: "nobody" });
    const refused = await shell(user, `${pull.command} --harness claude`);
    expect(refused.code).toBe(3);
    const [named] = (await find(user, "database", "--key", team.pub, "--bundle-key", other.pub)).available;
    expect(named.pull.command).toBe(`${pull.command} --key ${other.pub}`);
  });

  it.each([
    ["another key", ["--key", other.pub]],
    ["a key for the bundles alone", ["--bundle-key", team.pub]],
    ["no key", []],
  ])("refuses the catalogue with %s", async (_, flags) => {
    expect((await newUser().json(["search", "release", "--catalog", catalog, ...flags])).exit).toBe(3);
  });

  it("offers no revoked version, and describes the one that it offers instead", async () => {
    const rules = [{ prefix: `${host}/org`, signers: [{ key: team.pub }, { key: other.pub }] }];
    const allowing = ["--policy", policyFile({ rules })];
    const revoking = [
      "--policy",
      policyFile({ rules, revoked: { digests: [newest.digest], keys: [{ key: other.pub }] } }),
    ];
    const offers = async (query, flags) =>
      (await find(newUser(), query, ...flags)).available.map(({ name, tag }) => `${name} ${tag}`).sort();
    expect(await offers("write", allowing)).toEqual(["data 1.0.0", "release 1.1.0"]);
    expect(await offers("write", revoking)).toEqual(["release 1.0.0"]);
    expect(await offers("rollback", revoking)).toEqual([]);

    const user = newUser();
    const [{ pull }] = (await find(user, "changelog", ...revoking)).available;
    expect(pull).toEqual({
      command: `skilloci pull ${host}/org/release:1.0.0 ${revoking.join(" ")}`,
      trustedBy: "policy",
    });
    expect(await shell(user, `${pull.command} --harness claude`)).toMatchObject({ code: 0 });
  });

  it("shows installed and available hits apart, from the catalogue of the settings", async () => {
    const user = newUser();
    const settle = (from) =>
      writeTree(user.env.SKILLOCI_HOME, { "config.yaml": `catalog: { from: "${from}", key: "${team.pub}" }` });
    settle(catalog);
    expect(names((await user.ok(["search", "write"])).available).sort()).toEqual(["data", "release"]);
    await user.ok(["pull", `${host}/org/release:1.0.0`, "--key", team.pub, "--harness", "claude"]);
    const { stdout } = await user.run(["search", "write"]);
    expect(stdout).toMatch(/^Installed\n\nchangelog\n[\s\S]*\nAvailable from .*\n\ndata 1.0.0\n/);
    expect(stdout).not.toContain("org/release:");
    expect((await user.ok(["search", "rollback", "--offline"])).available).toMatchObject([{ tag: "1.1.0" }]);

    settle(`${host}/moved`);
    const away = await user.run(["search", "write"]);
    expect(away).toMatchObject({ code: 0, stdout: expect.stringContaining("changelog") });
    expect(away.stderr).toContain("was not searched");
  });
});

describe("what `catalog push` asks of a registry", () => {
  let registry;
  let requests = [];
  let broken;
  const at = (name) => `${registry.host}/org/${name}`;
  const blobsOf = (name) => requests.filter((line) => line.startsWith(`GET /v2/org/${name}/blobs/`));
  const catalogPush = (key, ...args) => {
    requests = [];
    return newUser().json(["catalog", "push", at("catalog"), ...args, "--key", key.key]);
  };

  beforeAll(async () => {
    const intercept = ({ line }, answer) => {
      requests.push(line);
      return broken && line.includes(broken) ? registryError(400, "UNKNOWN") : answer();
    };
    registry = await startFakeRegistry({ intercept });
    await publish(at("release:1.0.0"), release, team);
    await publish(at("data:1.0.0"), data, team);
  }, 120_000);

  it("reads a signature, a config and the files of a new version, and nothing for a known one", async () => {
    await catalogPush(team, at("release"), at("data"));
    expect([blobsOf("release").length, blobsOf("data").length]).toEqual([3, 3]);
    await publish(at("release:1.1.0"), { ...release, ...rollback }, team);
    expect(await catalogPush(team, at("release"), at("data"))).toMatchObject({ changed: true, reused: 2 });
    expect([blobsOf("release").length, blobsOf("data").length]).toEqual([3, 0]);
  });

  it("takes nothing from a catalogue that someone else signed", async () => {
    await catalogPush(other, at("data"), "--bundle-key", team.pub);
    expect(await catalogPush(team, at("data"), "--bundle-key", other.pub)).toMatchObject({ exit: 0, reused: 0 });
  });

  it("goes on past a broken repository", async () => {
    broken = "/org/data/";
    const { exit, bundles, leftOut } = await catalogPush(team, at("data"), at("release"));
    expect([exit, names(bundles), leftOut[0].reference]).toEqual([0, ["release"], at("data")]);
  });

  it("says so where the registry cannot list repositories", async () => {
    const { exit, error } = await catalogPush(team, `${registry.host}/org/`);
    expect(exit).toBe(6);
    expect(error.details[0]).toMatch(/does not list its repositories. Name each repository/);
  });
});

describe("a catalogue in a layout", () => {
  it("describes an artifact that has no descriptions in its config", async () => {
    const user = newUser();
    const args = [releasedCli(), "push", "oci:old:1.0.0", scratch(data), "--key", team.key];
    expect(await execute(process.execPath, args, { cwd: user.project, env: user.env })).toMatchObject({ code: 0 });
    await user.ok(["catalog", "push", "oci:catalog", "oci:old", "--key", team.key]);
    const from = `oci:${join(user.project, "catalog")}`;
    const [hit] = (await newUser().ok(["search", "database", "--catalog", from, "--key", team.pub])).available;
    expect(hit.parts).toEqual([{ kind: "skill", name: "migrate", description: "Write a database migration." }]);
    expect(hit.repository).toBe(`oci:${join(user.project, "old")}`);
  }, 120_000);

  it("lists what a keyless identity signed, and prints that identity only if the reader named it", async (test) => {
    const sigstore = await startSigstore();
    test.onTestFinished(sigstore.stop);
    const user = newUser({ SIGSTORE_ID_TOKEN: idToken() });
    const identity = ["--identity", IDENTITY, "--issuer", ISSUER, "--trusted-root", sigstore.rootFile];
    await user.ok(["push", "oci:data:1.0.0", scratch(data), ...sigstore.flags]);
    await user.ok(["catalog", "push", "oci:catalog", "oci:data", "--key", team.key, ...identity]);
    const search = ["search", "database", "--catalog", "oci:catalog", "--key", team.pub];
    const [unnamed] = (await user.ok(search)).available;
    expect([unnamed.signer, unnamed.pull.command]).toEqual([
      expect.stringContaining(IDENTITY),
      expect.not.stringContaining("--identity"),
    ]);
    const [{ pull }] = (await user.ok([...search, ...identity])).available;
    const pulled = await shell(user, `${pull.command} --harness claude`);
    expect(pulled).toMatchObject({ code: 0 });
  });
});
