import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { attachmentsIn, insider, titleOf, withChangedByte } from "./support/air-gap.ts";
import { newPublisher, newUser } from "./support/cli.ts";
import { startRegistry } from "./support/docker-registry.ts";
import { serveInFront } from "./support/http.ts";
import { callTool, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer, PYTHON_SERVER } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { execute, missing } from "./support/programs.ts";
import { startPythonIndex } from "./support/python-index.ts";
import { releasedCli } from "./support/released.ts";
import { scratch, snapshot, writeTree } from "./support/scratch.ts";

const HERE = `linux/${process.arch === "x64" ? "amd64" : process.arch}`;
const WHEEL_HERE = `py3-none-manylinux_2_17_${process.arch === "x64" ? "x86_64" : "aarch64"}`;
const SERVERS = {
  node: { command: "npx", args: ["-y", "@team/demo"] },
  python: { command: "uvx", args: ["demo-mcp"] },
};

const absent = missing("npm", "uv", "python3", "docker-registry") || process.platform !== "linux";

describe.skipIf(absent)("an npm server and a Python server across an air gap", { timeout: 180_000 }, () => {
  const archive = `oci-archive:${join(scratch(), "tools.tar")}`;
  const published = `oci:${scratch()}:1.0.0`;
  let [npm, index, publisher, source, pushed, copied, registry, gate, inside] = [];

  beforeAll(async () => {
    [npm, index, registry] = await Promise.all([startNpmRegistry(), startPythonIndex(), startRegistry()]);
    const builds = {
      glibc: { os: ["linux"], libc: ["glibc"] },
      musl: { os: ["linux"], libc: ["musl"] },
      mac: { os: ["darwin"] },
    };
    for (const [name, limits] of Object.entries(builds))
      await npm.publish(
        { name: `core-${name}`, version: "1.0.0", ...limits },
        { "index.js": `module.exports = "${name}"` },
      );
    await npm.publish({ name: "leaf", version: "1.0.0" }, { "index.js": 'module.exports = "leaf"' });
    await npm.publish(
      {
        ...{ name: "@team/demo", version: "1.0.0", bin: "cli.js", dependencies: { alias: "npm:leaf@^1" } },
        optionalDependencies: Object.fromEntries(Object.keys(builds).map((name) => [`core-${name}`, "1.0.0"])),
      },
      { "cli.js": nodeServer({ report: 'require("alias") + " " + require("core-glibc")' }) },
    );
    const requires = ["leaf", 'windows-only; sys_platform == "win32"'];
    index.publish({ name: "demo-mcp", version: "1.0", code: PYTHON_SERVER, program: "demo-mcp", requires });
    index.publish({ name: "windows-only", version: "1.0", code: "" });
    for (const tag of [WHEEL_HERE, "py3-none-macosx_15_0_arm64", "py3-none-win_amd64"])
      index.publish({ name: "leaf", version: "1.0", code: `VERSION = "${tag}"\n`, tag });

    publisher = await newPublisher({ ...npm.env, ...index.env });
    source = sourceWith(SERVERS);
    await publisher.ok(["pin", source]);
    pushed = await publisher.ok(["push", published, source, "--attest"]);
    copied = await publisher.ok(["copy", published, archive, "--with-packages"]);
    gate = await serveInFront(registry.port, () => {});
    inside = `${gate.host}/inside/tools:1.0.0`;
    await insider().ok(["copy", archive, inside]);
  }, 240_000);

  it("go into one file and a second registry, from which they install and run", async () => {
    expect(copied).toMatchObject({ digest: pushed.digest, packages: [{ platform: HERE, files: 5 }], notCarried: [] });
    const user = insider(publisher.publicKey);
    expect(await user.pull(published)).toMatchObject({ exit: 6 });

    await user.ok(user.pullArgs(inside));
    expect(await callTool(user, "node")).toBe("leaf glibc");
    expect(await callTool(user, "python")).toBe(WHEEL_HERE);
    await user.ok(["verify", "--servers"]);
    expect((await user.ok(["inspect", inside])).packages).toEqual(copied.packages);

    gate.requests.length = 0;
    await user.ok(["pull"]);
    expect(gate.requests).toEqual([]);
  });

  it("are preferred to package registries that can be reached", async () => {
    const before = npm.requests.length + index.requests.length;
    const user = insider(publisher.publicKey, { ...npm.env, ...index.env });
    await user.ok(user.pullArgs(archive));
    expect(npm.requests.length + index.requests.length).toBe(before);
  });

  it.each([
    ["a tarball", "leaf-1.0.0.tgz", false],
    ["an optional tarball, listed under its new digest", "core-glibc", true],
    ["a wheel, listed under its new digest", "leaf-1.0-", true],
  ])("exit 3 and install nothing after one changed byte in %s", async (_, title, relist) => {
    const user = insider(publisher.publicKey, { ...npm.env, ...index.env });
    const { exit, error } = await user.pull(await withChangedByte(archive, title, { relist }));
    expect([exit, error.code, error.details]).toEqual([3, "digest-mismatch", [expect.stringContaining(title)]]);
    expect(readdirSync(user.project)).toEqual([".git"]);
  });

  it("are chosen by platform and stored once, and a second copy changes nothing", async () => {
    const folder = scratch();
    const copy = ["copy", archive, `oci:${folder}`, "--with-packages", "--platform", "darwin/arm64,win32/x64"];
    await publisher.ok(copy);
    const names = Object.fromEntries(
      attachmentsIn(folder).map(({ annotations, layers }) => [
        annotations["dev.skilloci.platform"],
        layers.map(titleOf).sort(),
      ]),
    );
    const shared = ["demo_mcp-1.0-py3-none-any.whl", "leaf-1.0.0.tgz", "team-demo-1.0.0.tgz"];
    expect(names).toEqual({
      [HERE]: [...shared, "core-glibc-1.0.0.tgz", `leaf-1.0-${WHEEL_HERE}.whl`].sort(),
      "darwin/arm64": [...shared, "core-mac-1.0.0.tgz", "leaf-1.0-py3-none-macosx_15_0_arm64.whl"].sort(),
      "windows/amd64": [...shared, "leaf-1.0-py3-none-win_amd64.whl", "windows_only-1.0-py3-none-any.whl"].sort(),
    });
    expect(new Set(attachmentsIn(folder).flatMap(({ layers }) => layers.map(({ digest }) => digest))).size).toBe(9);
    const before = snapshot(folder);
    await publisher.ok(copy);
    expect(snapshot(folder)).toEqual(before);
    await insider().ok(["copy", archive, `oci:${scratch()}`, "--with-packages"]);
  });

  it("name the missing platform, unless the package registries can stand in", async () => {
    const file = join(scratch(), "mac.tar");
    const key = ["--key", publisher.privateKey];
    await publisher.ok(["pack", source, "--output", file, ...key, "--with-packages", "--platform", "darwin/arm64"]);
    const { exit, error } = await insider(publisher.publicKey).pull(`oci-archive:${file}`);
    expect([exit, error.message]).toEqual([
      6,
      `The bundle's packages are attached for darwin/arm64, but not for ${HERE}`,
    ]);
    expect(error.hint).toContain(`--platform ${HERE}`);

    const connected = insider(publisher.publicKey, { ...npm.env, ...index.env });
    const { code, stderr } = await connected.run(connected.pullArgs(`oci-archive:${file}`));
    expect([code, stderr]).toEqual([0, expect.stringContaining("downloaded instead")]);
  });

  it.each([
    [["--platform", "linux/amd64"], "--with-packages"],
    [["--with-packages", "--platform", "amiga"], "OS/ARCH"],
  ])("refuse %j", async (flags, hint) => {
    const result = await publisher.json(["copy", published, `oci:${scratch()}`, ...flags]);
    expect(result).toMatchObject({ exit: 2, error: { hint: expect.stringContaining(hint) } });
  });

  it.each(["npm", "Python"])("are not copied when the %s registry swaps one", async (kind) => {
    const [otherNpm, otherIndex] = [
      await startNpmRegistry(new Map(npm.releases)),
      await startPythonIndex(new Map(index.releases)),
    ];
    if (kind === "npm") await otherNpm.publish({ name: "leaf", version: "1.0.0" }, { "index.js": "" });
    else otherIndex.publish({ name: "leaf", version: "1.0", code: "", tag: WHEEL_HERE });
    const file = join(scratch(), "out.tar");
    const result = await newUser({ ...otherNpm.env, ...otherIndex.env }).json([
      "copy",
      published,
      `oci-archive:${file}`,
      "--with-packages",
    ]);
    expect([result.exit, existsSync(file)]).toEqual([3, false]);
  });

  it("are fetched from the npm registries, and with the logins, that the user's .npmrc names", async () => {
    const scoped = await startNpmRegistry(npm.releases, "Bearer s3cret");
    const main = await startNpmRegistry(npm.releases, `Basic ${btoa("me:word")}`);
    const user = newUser({ ...index.env, TOKEN: "s3cret" });
    const lines = [
      "\ufeff; ours",
      `registry = "${main.origin}"`,
      `//${main.host}/:username=me`,
      `//${main.host}/:_password=${btoa("word")}`,
    ];
    const npmrc = [...lines, `@team:registry=${scoped.origin}/ # private`, `//${scoped.host}/:_authToken=\${TOKEN}`];
    writeTree(user.home, { ".npmrc": npmrc.join("\r\n") });
    const copy = () => ["copy", published, `oci:${scratch()}`, "--with-packages"];
    expect((await user.ok(copy())).packages).toEqual(copied.packages);
    expect(scoped.requests.map(({ url }) => url.pathname)).toEqual(["/@team%2Fdemo", "/@team/demo/-/demo-1.0.0.tgz"]);
    const refused = await user.json(copy(), { env: { TOKEN: "wrong-s3cret" } });
    expect(refused).toMatchObject({ exit: 6, error: { code: "registry-auth" } });
    expect(JSON.stringify(refused)).not.toContain("s3cret");
  });

  it("are fetched from an index that needs a login, wherever uv keeps it", async () => {
    const { origin, host } = await startPythonIndex(index.releases, "me:s3cret+word");
    const only = sourceWith({ python: SERVERS.python });
    await publisher.ok(["pin", only]);
    const plain = { UV_DEFAULT_INDEX: `${origin}/simple` };
    const stored = newUser(plain);
    await execute("uv", ["auth", "login", origin, "--username", "me", "--password", "s3cret+word"], {
      env: stored.env,
    });
    const netrc = newUser(plain);
    writeTree(netrc.home, {
      ".netrc": "machine other login a password b\nmachine 127.0.0.1\n  login me\n  password s3cret+word\n",
    });
    const named = newUser({ UV_INDEX_OUR_CORP_USERNAME: "me", UV_INDEX_OUR_CORP_PASSWORD: "s3cret+word" });
    writeTree(named.home, {
      ".config/uv/uv.toml": `[[index]]\nname = "our-corp"\nurl = "${origin}/simple"\ndefault = true\n`,
    });
    const inUrl = newUser({ UV_DEFAULT_INDEX: `http://me:s3cret%2Bword@${host}/simple` });
    const pack = ["pack", only, "--output", "out.tar", "--with-packages"];
    for (const user of [stored, netrc, named, inUrl]) expect((await user.ok(pack)).packages[0].files).toBe(2);
    expect((await newUser(plain).json(pack)).exit).toBe(6);
  });

  it("leave the released client able to pull and verify the attested bundle", async () => {
    const user = insider(publisher.publicKey, { ...npm.env, ...index.env });
    for (const args of [user.pullArgs(inside), ["verify", "--servers"]]) {
      const { code, stderr } = await execute(process.execPath, [releasedCli(), ...args], {
        cwd: user.project,
        env: user.env,
      });
      expect(code, stderr).toBe(0);
    }
  });
});
