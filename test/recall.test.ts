// A recall reaches a bundle whatever state its project, its sources or the machine's timers are in.
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { usingTarget } from "../lib/oci/open.ts";
import { copy } from "../lib/operations/copy.ts";
import { enforce } from "../lib/operations/enforce.ts";
import { lint } from "../lib/operations/lint.ts";
import { policyPush } from "../lib/operations/policy-push.ts";
import { pull } from "../lib/operations/pull.ts";
import { artifactOf, failureOf } from "./support/artifacts.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { startFakeRegistry } from "./support/fake-registry.ts";
import { adopt, age, callHook, callServer, entriesOf, policyFile, runningFiles } from "./support/fleet.ts";
import { serveInFront } from "./support/http.ts";
import { newKey } from "./support/key-pair.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { declare, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { missing } from "./support/programs.ts";
import { RELEASES, runReleased } from "./support/released.ts";
import { scratch, skillText, testContext, writeTree } from "./support/scratch.ts";

const SKILL = ".claude/skills/kit-review";
let [publisher, kit] = [];
beforeAll(async () => {
  publisher = await newPublisher();
  kit = await publish(publisher, newLayout(), "1.0.0", runningFiles("kit"));
});

const install = ({ env, project }, reference, key = publisher.publicKey) =>
  pull({ env, cwd: project, reference, key, harnesses: ["claude"] });
const configWithHooks = ({ project }) =>
  [".claude/settings.json", ".claude/settings.local.json"].find(
    (file) => existsSync(join(project, file)) && readFileSync(join(project, file), "utf8").includes("run hook"),
  );

describe.skipIf(missing("sh"))("enforce", () => {
  it.each([
    ["the receipt is gone", true, (user) => rmSync(join(user.project, ".skilloci"), { recursive: true })],
    ["the receipt is damaged", true, (user) => writeTree(user.project, { ".skilloci/receipt.json": "{" })],
    [
      "the lockfile has a conflict",
      false,
      (user) => writeTree(user.project, { "skilloci.lock.json": "<<<<<<< HEAD\n" }),
    ],
  ])("removes a revoked bundle, and no other, when %s", async (_, ok, damage) => {
    const user = newUser();
    await install(user, kit.reference);
    await install(user, (await publish(publisher, newLayout(), "1.0.0", skillFiles("sound", ["sound"]))).reference);
    damage(user);
    const lockfile = readFileSync(join(user.project, "skilloci.lock.json"));
    adopt(user, { revoked: { digests: [{ digest: kit.digest, reason: "Leaks tokens" }] } });
    expect(await enforce({ env: user.env, cwd: user.home })).toMatchObject({
      ok,
      projects: [{ removed: [{ name: "kit", reason: expect.stringMatching(/: Leaks tokens$/) }] }],
    });
    expect([SKILL, ".claude/skills/sound"].map((path) => existsSync(join(user.project, path)))).toEqual([false, true]);
    expect(configWithHooks(user)).toBeUndefined();
    expect(readFileSync(join(user.project, "skilloci.lock.json"))).toEqual(lockfile);
  });

  it.each(RELEASES)(
    "removes the skills of an install by %s whose receipt is gone, and says what may be left",
    async (release) => {
      const [user, reference] = [newUser(), `${newLayout()}:1.0.0`];
      const source = scratch(skillFiles("old", ["old"]));
      const pushed = await runReleased(release, user, ["push", reference, source, "--unsigned", "--json"]);
      await runReleased(release, user, ["pull", reference, "--allow-unsigned", "--yes", "--harness", "claude"]);
      rmSync(join(user.project, ".skilloci"), { recursive: true });
      writeTree(user.project, {
        ".claude/skills/mine/SKILL.md": skillText("mine"),
        ".claude/skills/old/notes.md": "Mine",
      });
      adopt(user, { revoked: { digests: [JSON.parse(pushed.stdout).digest] } });
      expect(await enforce({ env: user.env, cwd: user.home })).toMatchObject({
        ok: false,
        projects: [{ removed: [{ name: "old" }], backups: [{}], problem: expect.stringContaining("receipt is lost") }],
      });
      expect(["old", "mine"].map((name) => existsSync(join(user.project, ".claude/skills", name)))).toEqual([
        false,
        true,
      ]);
    },
  );

  it("removes the skills while a settings file does not parse, and its entries once it does", async () => {
    const user = newUser();
    await install(user, kit.reference);
    const file = configWithHooks(user);
    const text = readFileSync(join(user.project, file), "utf8");
    writeTree(user.project, { [file]: `${text} oops {` });
    adopt(user, { revoked: { digests: [kit.digest] } });
    expect(await user.json(["enforce"])).toMatchObject({
      exit: 4,
      error: { details: [expect.stringContaining(file)] },
    });
    expect(existsSync(join(user.project, SKILL))).toBe(false);
    expect(readFileSync(join(user.project, file), "utf8")).toBe(`${text} oops {`);
    writeTree(user.project, { [file]: text });
    expect((await enforce({ env: user.env, cwd: user.home })).ok).toBe(true);
    expect(configWithHooks(user)).toBeUndefined();
  });
});

it("a revocation that arrives while a pull waits on the registry stops that pull", async () => {
  const fake = await startFakeRegistry();
  const { digest } = await publish(publisher, `${fake.host}/team/kit`, "1.0.0", skillFiles("kit", ["kit-review"]));
  const user = newUser();
  let revoked = false;
  const relay = await serveInFront(fake.port, ({ line }) => {
    if (!revoked && line.includes("/blobs/")) adopt(user, { revoked: { digests: [digest] } });
    revoked ||= line.includes("/blobs/");
  });
  expect(await failureOf(install(user, `${relay.host}/team/kit:1.0.0`))).toMatchObject({ exitCode: 3 });
  expect([SKILL, "skilloci.lock.json"].filter((path) => existsSync(join(user.project, path)))).toEqual([]);
});

it.skipIf(missing("sh"))("revoking the key of a source stops a bundle that was built from it", async () => {
  const [composer, user] = [await newPublisher(), newUser()];
  const source = scratch({
    "skilloci.yaml": JSON.stringify({ name: "all", sources: [{ from: kit.reference, key: publisher.publicKey }] }),
  });
  const reference = `${newLayout()}:1.0.0`;
  await composer.ok(["pin", source]);
  await composer.ok(["push", reference, source]);
  await install(user, reference, composer.publicKey);
  const { PreToolUse } = entriesOf(user.project);
  adopt(user, { revoked: { keys: [{ key: newKey().pub }] } });
  expect((await callHook(user, PreToolUse)).output).toContain("ran kit");
  adopt(user, { revoked: { keys: [{ key: publisher.publicKey, reason: "Left on a train" }] } });
  expect(await callHook(user, PreToolUse)).toEqual({
    code: 2,
    output: expect.stringMatching(/built from kit.*Left on a train/),
  });
  expect(await failureOf(install(user, reference, composer.publicKey))).toMatchObject({ exitCode: 3 });
});

describe.skipIf(missing("sh"))("a published policy", () => {
  const security = newKey();
  async function subscribed(policy) {
    const [user, from] = [newUser(), `${newLayout()}:current`];
    const announce = (next) =>
      policyPush({ env: publisher.env, reference: from, file: policyFile(next), key: security.key });
    await announce(policy);
    adopt(user, { include: [{ from, signers: [{ key: security.pub }] }] });
    await install(user, kit.reference);
    return { user, announce };
  }

  it("is refreshed by the launcher, with no timer, once that is due", async () => {
    const { user, announce } = await subscribed({ revoked: { digests: [] } });
    const { PreToolUse } = entriesOf(user.project);
    await announce({ revoked: { digests: [{ digest: kit.digest, reason: "Leaks tokens" }] } });
    expect((await callHook(user, PreToolUse)).output).toContain("ran kit");
    expect(existsSync(join(user.env.SKILLOCI_HOME, "store/policies/refreshing"))).toBe(false);
    age(user, 20);
    await vi.waitFor(async () => expect((await callHook(user, PreToolUse)).output).toContain("Leaks tokens"), {
      timeout: 30_000,
      interval: 500,
    });
  });

  it("is stale past its signed expiry, although it is still served", async ({ onTestFinished }) => {
    const { user, announce } = await subscribed({ expires: "7d", revoked: { digests: [] } });
    const { reference } = await publish(publisher, newLayout(), "1.0.0", skillFiles("new", ["new"]));
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 8 * 86_400_000 });
    onTestFinished(() => vi.useRealTimers());
    expect((await failureOf(install(user, reference))).message).toContain("the policy has expired");
    await install(user, kit.reference);
    await announce({ expires: "7d", revoked: { digests: [] } });
    await install(user, reference);
  });
});

it.skipIf(missing("npm"))("revoking one transitive npm package stops every bundle that pins it", async () => {
  const npm = await startNpmRegistry();
  const manifest = { name: "demo", version: "1.0.0", bin: { demo: "cli.js" }, dependencies: { "@org/sdk": "^1.0.0" } };
  await npm.publish(manifest, { "cli.js": nodeServer() });
  await npm.publish({ name: "@org/sdk", version: "1.4.1" }, {});
  const [author, user, layout, other] = [await newPublisher(npm.env), newUser(npm.env), newLayout(), newLayout()];
  const servers = { demo: { command: "npx", args: ["-y", "demo"], surface: false } };
  const source = sourceWith({});
  await author.ok(["push", `${layout}:1.0.0`, source]);
  declare(source, servers);
  await author.ok(["pin", source]);
  await author.ok(["push", `${layout}:1.1.0`, source]);
  writeTree(source, { "skilloci.yaml": JSON.stringify({ name: "other", mcpServers: servers }) });
  await author.ok(["push", `${other}:2.0.0`, source]);
  const second = scratch();
  await install(user, `${layout}:^1`, author.publicKey);
  await install({ ...user, project: second }, `${other}:2.0.0`, author.publicKey);

  const revoke = (versions) =>
    adopt(user, { revoked: { packages: [{ purl: "pkg:npm/%40org/sdk", versions, reason: "CVE-2026-0000" }] } });
  const launch = (project) => {
    const config = join(project, ".mcp.json");
    const { args } = JSON.parse(readFileSync(config, "utf8")).mcpServers.demo;
    return user.run(["run", "server", /[a-f0-9]{64}/.exec(args.join(" "))[0], "demo"], { cwd: project, input: "" });
  };
  revoke("<1.4.1");
  expect(await launch(user.project)).toMatchObject({ code: 0 });

  revoke("<1.4.2");
  const reason = expect.stringMatching(/@org\/sdk@1\.4\.1.*CVE-2026-0000/);
  for (const project of [user.project, second])
    expect(await launch(project)).toMatchObject({ code: 3, stderr: reason });
  for (const command of ["pull", "verify"])
    expect(await user.json([command])).toMatchObject({ exit: 3, error: { message: reason } });
  expect((await user.ok(["status"])).bundles).toMatchObject([{ state: "revoked", objection: { reason } }]);
  const removed = [{ revoked: true, reason }];
  expect((await user.ok(["enforce"])).projects).toMatchObject([{ removed }, { removed }]);
  expect((await user.ok(["update", "--yes", "--harness", "claude"])).bundles).toMatchObject([{ version: "1.0.0" }]);
});

it.skipIf(missing("sh"))("a server that is running stops when its bundle is revoked", async () => {
  const user = newUser();
  const files = { ...runningFiles("kit"), "hooks/say.sh": "echo started >&2; sleep 600\n" };
  const { reference, digest } = await publish(publisher, newLayout(), "1.0.0", files);
  await install(user, reference);
  const server = callServer(user, entriesOf(user.project).PreToolUse, "kit-docs");
  await once(server.child.stderr, "data");
  adopt(user, { revoked: { digests: [{ digest, reason: "Leaks tokens" }] } });
  // Its output ends only when the server, which shares it, has ended too.
  expect(await server).toMatchObject({ code: 3, stderr: expect.stringContaining("Leaks tokens") });
});

it("sources that share sources, and a huge lockfile, are refused at a stated limit", async () => {
  const level = (depth) =>
    depth < 13 ? ["a", "b"].map((side) => ({ from: `../${side}${depth}`, only: `skill:${side}${depth}` })) : undefined;
  const manifests = Array.from({ length: 26 }, (_, index) => {
    const [name, depth] = [`${"ab"[index % 2]}${index >> 1}`, index >> 1];
    return [
      [`${name}/skilloci.yaml`, JSON.stringify({ name, sources: level(depth + 1) })],
      [`${name}/skills/${name}/SKILL.md`, skillText(name)],
    ];
  });
  const { env, project } = newUser();
  const dir = join(scratch(Object.fromEntries(manifests.flat())), "a0");
  expect((await failureOf(lint({ env, dir }))).message).toContain("more than 1000 sources");

  const entry = { repository: "oci:none", wanted: "1", digest: kit.digest, unsigned: true };
  const bundles = Object.fromEntries(Array.from({ length: 10_000 }, (_, index) => [`b${index}`, entry]));
  writeTree(project, { "skilloci.lock.json": JSON.stringify({ lockfileVersion: 1, bundles }) });
  expect(await failureOf(pull({ env, cwd: project }))).toMatchObject({ code: "limit-exceeded" });
});

it("a second copy into one archive fails, and does not drop the first", async () => {
  const archive = `oci-archive:${join(scratch(), "all.tar")}`;
  const { env } = newUser();
  const slower = usingTarget(archive, testContext({ env }), { write: true }, async (target) => {
    await artifactOf("other").pushTo(target, "2.0.0");
    await copy({ env, source: kit.reference, destination: archive });
  });
  expect(await failureOf(slower)).toMatchObject({ code: "conflict" });
  await install(newUser(), `${archive}:1.0.0`);
});
