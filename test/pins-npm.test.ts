import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { newPublisher, newUser } from "./support/cli.ts";
import { callTool, declare, gitRepository, pinsText, publish, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { findProgram, missing, toolPath } from "./support/programs.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";

const SERVER = { "cli.js": nodeServer({ report: '[require("leaf"), ...process.argv.slice(2)].join(" ")' }) };
const MANIFEST = {
  name: "@team/demo",
  version: "1.0.0",
  bin: { "demo-mcp": "cli.js" },
  dependencies: { leaf: "^1.0.0" },
  optionalDependencies: { extra: "1.0.0", elsewhere: "1.0.0" },
  scripts: { postinstall: "node -e \"require('fs').writeFileSync('built', '')\"" },
};
const DEMO = { command: "npx", args: ["-y", "@team/demo@latest", "--fast"] };
const release = (name, version, text = version) => [{ name, version }, { "index.js": `module.exports = "${text}"` }];

function installed(user, path = "") {
  const servers = join(user.env.SKILLOCI_HOME, "store/servers");
  const folders = readdirSync(servers);
  expect(folders).toHaveLength(1);
  return join(servers, folders[0], "tree/node_modules", path);
}

/** A PATH whose npm is the real one, but writes lockfiles as older versions do. */
function forgetfulNpm() {
  const npm = `#!${process.execPath}
const fs = require("fs");
process.exitCode = require("child_process").spawnSync(${JSON.stringify(findProgram("npm"))}, process.argv.slice(2), { stdio: "inherit" }).status;
if (process.argv.includes("--package-lock-only"))
  fs.writeFileSync("package-lock.json", fs.readFileSync("package-lock.json", "utf8").replaceAll('"libc"', '"unknown"'));
`;
  return [scratch({ npm }), toolPath].join(delimiter);
}

describe.skipIf(missing("npm", "git"))("a server from npm", () => {
  let [registry, publisher, source, newConsumer] = [];
  const mirror = () => startNpmRegistry(new Map(registry.releases));

  beforeAll(async () => {
    registry = await startNpmRegistry();
    await registry.publish(MANIFEST, SERVER);
    await registry.publish(...release("leaf", "1.0.0"));
    await registry.publish(...release("extra", "1.0.0"));
    await registry.publish({ name: "elsewhere", version: "1.0.0", os: ["aix"] }, {});
    publisher = await newPublisher(registry.env);
    source = sourceWith({ demo: DEMO });
    newConsumer = await publish(publisher, source);
    await registry.publish(...release("leaf", "1.1.0"));
  });

  it("is refused by push until it is pinned, and again once its package changes", async () => {
    const unpinned = sourceWith({ demo: DEMO });
    const push = (...flags) => publisher.json(["push", `oci:${scratch()}:1.0.0`, unpinned, ...flags]);
    expect(await push()).toMatchObject({ exit: 2, error: { hint: expect.stringContaining("skilloci pin") } });
    expect((await push("--allow-unpinned")).exit).toBe(0);

    writeTree(unpinned, { "skilloci.pins.json": pinsText(source) });
    declare(unpinned, { demo: { ...DEMO, args: ["-y", "@team/demo@2"] } });
    expect(await push()).toMatchObject({ exit: 2, error: { code: "unpinned" } });
    expect(await publisher.json(["pin", unpinned, "--check"])).toMatchObject({
      exit: 4,
      changes: ["demo: its declaration has changed"],
    });
  });

  it("keeps its versions until --update, also when its arguments change", async () => {
    const copy = sourceWith({ demo: DEMO }, { "skilloci.pins.json": pinsText(source) });
    expect((await publisher.ok(["pin", copy, "--check"])).changes).toEqual([]);
    declare(copy, { demo: { ...DEMO, args: [...DEMO.args, "--more"] } });
    expect((await publisher.ok(["pin", copy])).servers[0].packages).toContain("leaf@1.0.0");
    expect((await publisher.ok(["pin", copy, "--update"])).changes).toEqual([
      "demo: - leaf@1.0.0",
      "demo: + leaf@1.1.0",
    ]);
  });

  it("runs the pinned tree from any mirror after a dependency moves on, offline and without scripts", async () => {
    expect(pinsText(source)).not.toContain(registry.host);
    const company = await mirror();
    const user = newConsumer();
    writeTree(user.home, { ".npmrc": `registry=${company.origin}\nomit=optional\npackage-lock=false\n` });
    const decoy = await startNpmRegistry();
    writeTree(user.project, { "package.json": "{}", ".npmrc": `@team:registry=${decoy.origin}\n` });
    expect((await user.pull()).exit).toBe(0);
    company.stop();

    expect(await callTool(user, "demo")).toBe("1.0.0 --fast");
    expect(decoy.requests).toEqual([]);
    expect(existsSync(installed(user, "extra"))).toBe(true);
    expect(existsSync(installed(user, "@team/demo/built"))).toBe(false);
    expect((await user.json(["verify", "--servers"])).exit).toBe(0);

    const before = snapshot(installed(user));
    expect((await user.json(["pull"], { env: { PATH: scratch() } })).exit).toBe(0);
    expect(snapshot(installed(user))).toEqual(before);
  });

  it.each([
    ["a tarball", "leaf", true],
    ["a tarball with its listed hash", "leaf", false],
    ["an optional package, which npm would skip", "extra", false],
  ])("exits 3 and installs nothing when the registry swaps %s", async (_, name, keepHash) => {
    const company = await mirror();
    await company.publish(...release(name, "1.0.0", "swapped"), { keepHash });
    const user = newConsumer(company.env);
    expect(await user.pull()).toMatchObject({ exit: 3, error: { code: "digest-mismatch" } });
    expect(existsSync(join(user.project, ".mcp.json"))).toBe(false);
    expect(readdirSync(join(user.env.SKILLOCI_HOME, "store/servers"))).toEqual([]);
  });

  it.skipIf(process.platform !== "linux").each([
    ["this npm", {}],
    ["an npm that leaves libc out of its lockfile", { PATH: forgetfulNpm() }],
  ])("downloads only the build for this machine's libc, pinned by %s", async (_, env) => {
    const company = await startNpmRegistry();
    const builds = {
      "core-glibc": { libc: ["glibc"] },
      "core-musl": { libc: ["musl"] },
      "core-other": { os: ["!linux"] },
    };
    for (const [name, limits] of Object.entries(builds))
      await company.publish({ name, version: "1.0.0", os: ["linux"], cpu: [process.arch], ...limits }, {});
    const optionalDependencies = Object.fromEntries(Object.keys(builds).map((name) => [name, "1.0.0"]));
    await company.publish(
      { name: "native", version: "1.0.0", bin: "cli.js", optionalDependencies },
      { "cli.js": nodeServer() },
    );
    const author = await newPublisher({ ...company.env, ...env });
    await author.ok(["pin", sourceWith({ demo: { command: "npx", args: ["native"] } })]);
    const fetched = company.requests.flatMap(({ url }) => /(core-\w+)-1.0.0.tgz/.exec(url.pathname)?.[1] ?? []);
    expect(fetched).toEqual([process.report.getReport().header.glibcVersionRuntime ? "core-glibc" : "core-musl"]);
  });

  it("says so when it is offline with nothing cached", async () => {
    expect(await newConsumer(registry.env).pull("--offline")).toMatchObject({ exit: 6, error: { code: "offline" } });
  });

  it("installs once for pulls that race", async () => {
    const first = newConsumer(registry.env);
    const second = newConsumer({ ...registry.env, SKILLOCI_HOME: first.env.SKILLOCI_HOME });
    expect((await Promise.all([first.pull(), second.pull()])).map(({ exit }) => exit)).toEqual([0, 0]);
    expect(existsSync(installed(first, "leaf/index.js"))).toBe(true);
  });

  it("notices changed code and repairs it, losing neither the edit nor the server's data", async () => {
    const user = newConsumer(registry.env);
    await user.pull();
    writeFileSync(installed(user, "@team/demo/memory.jsonl"), "remembered");
    expect((await user.json(["verify"])).exit).toBe(0);

    appendFileSync(installed(user, "leaf/index.js"), ' + "edited"');
    writeFileSync(installed(user, "leaf.js"), "");
    chmodSync(installed(user, "@team/demo/cli.js"), 0o644);
    rmSync(installed(user, "extra/index.js"));
    const report = await user.json(["verify"]);
    expect(report.exit).toBe(4);
    for (const path of ["leaf/index.js", "leaf.js", "demo/cli.js", "extra/index.js"]) {
      expect(JSON.stringify(report)).toContain(path);
    }

    await user.ok(["pull"]);
    await user.ok(["verify"]);
    expect(readFileSync(installed(user, "@team/demo/memory.jsonl"), "utf8")).toBe("remembered");
    expect(Object.values(snapshot(join(user.env.SKILLOCI_HOME, "backups"))).join()).toContain("edited");
  });

  it("runs install scripts when the bundle declares them, but not before a yes", async () => {
    const [user, repository, folder] = [newUser(registry.env), `oci:${scratch()}`, sourceWith({ demo: DEMO })];
    await publisher.ok(["pin", folder]);
    await publisher.ok(["push", `${repository}:1.0.0`, folder]);
    await user.ok(["pull", repository, "--key", publisher.publicKey, "--harness", "claude"]);
    declare(folder, { demo: { ...DEMO, installScripts: true } });
    await publisher.ok(["pin", folder]);
    await publisher.ok(["push", `${repository}:1.1.0`, folder]);
    await user.ok(["update", "--lockfile-only"]);
    const isBuilt = () =>
      readdirSync(join(user.env.SKILLOCI_HOME, "store/servers"), { recursive: true }).some((path) =>
        path.endsWith("built"),
      );
    expect((await user.run(["pull", "--auto"])).stdout).toContain("left as it is");
    expect(isBuilt()).toBe(false);
    await user.ok(["pull", "--yes"]);
    expect(isBuilt()).toBe(true);
  });

  it("stays at its commit when it comes from git", async () => {
    const repository = gitRepository();
    const manifest = JSON.stringify({ name: "from-git", version: "1.0.0", bin: "cli.js" });
    const commit = repository.commit({ "package.json": manifest, "cli.js": nodeServer({ report: '"first"' }) });
    const fromGit = sourceWith({ demo: { command: "npx", args: ["-y", repository.url], installScripts: true } });
    const user = (await publish(publisher, fromGit))(registry.env);
    repository.commit({ "cli.js": nodeServer({ report: '"second"' }) });
    expect(pinsText(fromGit)).toContain(commit);
    expect((await user.pull()).exit).toBe(0);
    expect(await callTool(user, "demo")).toBe("first");
  });
});
