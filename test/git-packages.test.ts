import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { colleagueOf, lockedBy, newForge, textIn } from "./support/git.ts";
import { newLayout, publish, skillFiles } from "./support/kit.ts";
import { callTool, entryOf } from "./support/mcp-bundles.ts";
import { nodeServer, PYTHON_SERVER } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { missing } from "./support/programs.ts";
import { startPythonIndex } from "./support/python-index.ts";
import { scratch } from "./support/scratch.ts";

const forge = newForge();
const CLAUDE = ["--harness", "claude"];
const ACCEPT = [...CLAUDE, "--allow-unsigned"];
const NO_REGISTRY = { npm_config_registry: "http://127.0.0.1:1", npm_config_fetch_retries: "0" };
const withServers = (name, mcpServers, files = {}) => ({
  ...skillFiles(name, ["a"]),
  ".mcp.json": JSON.stringify({ mcpServers }),
  ...files,
});

describe.skipIf(missing("npm"))("npm packages of a git source", () => {
  const marks = scratch();
  const mark = (name) => `require("fs").writeFileSync(${JSON.stringify(join(marks, name))}, "")`;
  let npm;
  const leaf = (version) =>
    npm.publish(
      { name: "leaf", version, scripts: { postinstall: "node mark.js" } },
      { "index.js": `module.exports = "${version}";`, "mark.js": mark("script") },
    );

  beforeAll(async () => {
    npm = await startNpmRegistry();
    await leaf("1.0.0");
    const manifest = { name: "db-server", version: "1.2.3", bin: { db: "db.js" }, dependencies: { leaf: "^1" } };
    await npm.publish(manifest, { "db.js": nodeServer({ report: 'require("leaf")', prelude: mark("started") }) });
    forge.repository("acme/db", withServers("db", { db: { command: "npx", args: ["-y", "db-server@1.2.3"] } }));
  });

  it("are pinned without running, serve a colleague, and need a yes when a branch changes them", async () => {
    const user = forge.newUser(npm.env);
    await user.ok(["pull", "acme/db", ...ACCEPT]);
    expect(readdirSync(marks)).toEqual([]);
    await leaf("1.1.0");
    const colleague = colleagueOf(user, forge.newUser(npm.env));
    await colleague.ok(["pull", ...CLAUDE]);
    expect(await callTool(colleague, "db")).toBe("1.0.0");
    await colleague.ok(["verify"]);

    const lock = JSON.parse(textIn(user, "skilloci.lock.json"));
    const { integrity } = npm.releases.get("leaf/-/leaf-1.1.0.tgz");
    Object.assign(lock.bundles.db.serverPins.db.packages["node_modules/leaf"], { version: "1.1.0", integrity });
    writeFileSync(join(user.project, "skilloci.lock.json"), JSON.stringify(lock));
    const refused = await user.json(["pull"], { env: { CLAUDECODE: "1" } });
    expect([refused.exit, refused.error.details.join()]).toEqual([5, expect.stringContaining("package")]);

    const offline = colleagueOf(colleague, forge.newUser(NO_REGISTRY));
    const { code, stderr } = await offline.run(["pull", ...CLAUDE]);
    expect([code, stderr]).toEqual([0, expect.stringContaining("db is installed without server:db")]);
    expect([".claude/skills/a", ".mcp.json"].map((path) => existsSync(join(offline.project, path)))).toEqual([
      true,
      false,
    ]);
    expect((await offline.ok(["verify"])).warnings).toMatchObject([{ kind: "left-out" }]);
    await offline.ok(["pull"], { env: npm.env });
    expect(await callTool(offline, "db")).toBe("1.0.0");
    await offline.ok(["verify", "--strict"]);
  });

  it("leave out their server while no registry is in reach", async () => {
    const user = forge.newUser(NO_REGISTRY);
    const { code, stdout, stderr } = await user.run(["pull", "acme/db", ...ACCEPT]);
    expect([code, stdout + stderr]).toEqual([0, expect.stringContaining("server:db: could not be pinned")]);
    expect([".claude/skills/a", ".mcp.json"].map((path) => existsSync(join(user.project, path)))).toEqual([
      true,
      false,
    ]);
    await user.ok(["verify"]);
    await user.ok(["update", "--allow-unpinned", "--yes"]);
    expect([lockedBy(user).db.serverPins, entryOf(user, "db").args[1]]).toEqual([undefined, "server"]);
  });

  it("that its own scripts load are installed by hash, from git and from an artifact", async () => {
    const { integrity } = npm.releases.get("leaf/-/leaf-1.0.0.tgz");
    const root = { dependencies: { leaf: "^1" }, devDependencies: { absent: "1" } };
    const packages = {
      "": root,
      "node_modules/leaf": { version: "1.0.0", resolved: "http://127.0.0.1:1/leaf/-/leaf-1.0.0.tgz", integrity },
      "node_modules/absent": { version: "1.0.0", dev: true },
    };
    const server = { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/server/main.js"] };
    const files = withServers(
      "own",
      { own: server },
      {
        "server/main.js": nodeServer({ report: 'require("leaf")' }),
        "package.json": JSON.stringify(root),
        "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
      },
    );
    forge.repository("acme/own", files);
    const pushed = await publish(await forge.newPublisher(), newLayout(), "1.0.0", files);
    for (const pull of [
      ["pull", "acme/own", ...ACCEPT],
      [...pushed.pull, ...CLAUDE],
    ]) {
      const user = forge.newUser(npm.env);
      await user.ok(pull);
      expect(await callTool(user, "own")).toBe("1.0.0");
      await user.ok(["verify"]);
    }
    expect(readdirSync(marks)).not.toContain("script");
  });

  it("of the workspaces that are used are installed, each in its own version", async () => {
    await npm.publish({ name: "leaf", version: "0.9.0" }, { "index.js": 'module.exports = "0.9.0";' });
    const leafAt = (version) => ({ version, integrity: npm.releases.get(`leaf/-/leaf-${version}.tgz`).integrity });
    const packages = {
      ...Object.fromEntries(
        ["main", "core", "site"].map((name) => [`node_modules/${name}`, { link: true, resolved: `all/${name}` }]),
      ),
      "node_modules/leaf": leafAt("1.0.0"),
      "all/core/node_modules/leaf": leafAt("0.9.0"),
      "node_modules/absent": { ...leafAt("1.0.0"), version: "1.0.0" },
    };
    const server = { command: "node", args: ["${CLAUDE_PLUGIN_ROOT}/all/main/main.js"] };
    const files = {
      "package.json": { workspaces: ["all/*"] },
      "package-lock.json": { lockfileVersion: 3, packages },
      "all/main/package.json": { name: "main", dependencies: { core: "*", leaf: "^1" } },
      "all/main/main.js": nodeServer({ report: '[require("leaf"), require("core")].join()' }),
      "all/core/package.json": { name: "core", dependencies: { leaf: "^0.9" } },
      "all/core/index.js": 'module.exports = require("leaf");',
      "all/site/package.json": { name: "site", dependencies: { absent: "1" } },
    };
    forge.repository("acme/spaces", withServers("spaces", { spaces: server }, files));
    const user = forge.newUser(npm.env);
    await user.ok(["pull", "acme/spaces", ...ACCEPT]);
    expect(await callTool(user, "spaces")).toBe("1.0.0,0.9.0");
    await user.ok(["verify", "--strict"]);
  });
});

it.skipIf(missing("uv"))(
  "a uvx server of a git source is pinned, and one that would be built is left out",
  async () => {
    const index = await startPythonIndex();
    index.publish({ name: "leaf", version: "1.0", code: 'VERSION = "1.0"\n' });
    index.publish({ name: "py-mcp", version: "1.0", code: PYTHON_SERVER, requires: ["leaf"], program: "py-mcp" });
    const built = { command: "uvx", args: ["--from", `git+file://${forge.root}/acme/py`, "tool"] };
    forge.repository("acme/py", withServers("py", { py: { command: "uvx", args: ["py-mcp"] }, built }));
    const user = forge.newUser(index.env);
    await user.ok(["pull", "acme/py", ...ACCEPT]);
    expect(lockedBy(user).py.serverPins).toMatchObject({ built: null, py: { kind: "python" } });
    expect(await callTool(user, "py")).toBe("1.0");
  },
);
