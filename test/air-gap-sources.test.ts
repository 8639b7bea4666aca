import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { insider, withChangedByte } from "./support/air-gap.ts";
import { newPublisher } from "./support/cli.ts";
import { callTool, gitRepository, sourceWith } from "./support/mcp-bundles.ts";
import { nodeServer, PYTHON_SERVER } from "./support/mcp-servers.ts";
import { startNpmRegistry } from "./support/npm-registry.ts";
import { missing } from "./support/programs.ts";
import { pythonProject, startPythonIndex } from "./support/python-index.ts";
import { scratch } from "./support/scratch.ts";

describe.skipIf(missing("npm", "uv", "python3", "git"))(
  "packages from git, a URL or a source archive",
  { timeout: 180_000 },
  () => {
    const archive = `oci-archive:${join(scratch(), "tools.tar")}`;
    let [publisher, packed, commit] = [];

    beforeAll(async () => {
      const [npm, index, node, python] = [
        await startNpmRegistry(),
        await startPythonIndex(),
        gitRepository(),
        gitRepository(),
      ];
      node.commit({ "package.json": '{"name":"from-git","version":"1.0.0"}', "index.js": "" });
      commit = node.commit({ "index.js": 'module.exports = "git"' });
      await npm.publish({ name: "by-url", version: "1.0.0" }, { "index.js": 'module.exports = "url"' });
      await npm.publish(
        {
          ...{ name: "demo", version: "1.0.0", bin: "cli.js" },
          dependencies: { "from-git": node.url, "by-url": `${npm.origin}/by-url/-/by-url-1.0.0.tgz` },
          scripts: { postinstall: `node -e "require('fs').writeFileSync('built.js', 'module.exports = 1')"` },
        },
        { "cli.js": nodeServer({ report: '["from-git", "by-url", "./built.js"].map(require).join(" ")' }) },
      );
      index.publishSource({ name: "leaf", version: "1.0", code: 'VERSION = "built"\n' });
      index.publish({ name: "wheel-by-url", version: "1.0", code: "" });
      index.publish({ name: "plain", version: "1.0", code: "" });
      python.commit(
        pythonProject({
          name: "py-git",
          version: "1.0",
          code: PYTHON_SERVER,
          program: "py-git",
          requires: ["leaf", "plain"],
        }),
      );

      // From version 12, npm has to be told that a dependency may have such sources.
      const allowed = { npm_config_allow_git: "all", npm_config_allow_remote: "all" };
      publisher = await newPublisher({ ...npm.env, ...index.env, ...allowed });
      const wheel = `${index.origin}/files/wheel_by_url-1.0-py3-none-any.whl`;
      const source = sourceWith({
        node: { command: "npx", args: ["demo"], installScripts: true },
        python: { command: "uvx", args: ["--with", wheel, "--from", python.url, "py-git"], installScripts: true },
        remote: { url: "https://mcp.example.com/mcp", surface: false },
      });
      await publisher.ok(["pin", source]);
      node.commit({ "index.js": 'module.exports = "moved on"' });
      const output = archive.slice("oci-archive:".length);
      packed = await publisher.ok([
        "pack",
        source,
        "--output",
        output,
        "--key",
        publisher.privateKey,
        "--with-packages",
      ]);
      for (const server of [npm, index]) server.stop();
      for (const { url } of [node, python]) rmSync(url.slice("git+file://".length), { recursive: true });
    }, 240_000);

    it("install and run when their sources are gone", async () => {
      const user = insider(publisher.publicKey);
      await user.ok(user.pullArgs(archive));
      expect(await callTool(user, "node")).toBe("git url 1");
      expect(await callTool(user, "python")).toBe("built");
    });

    it("come with a list of what was not carried", () => {
      expect(packed.notCarried.toSorted()).toEqual([
        "server:node: what the build of from-git requires",
        "server:node: what the install script of demo downloads",
        "server:python: what the build of leaf-1.0.tar.gz requires",
        "server:python: what the build of py-git requires",
        "server:remote: the remote service that it calls",
      ]);
    });

    it("exit 3 after one changed byte in a git bundle", async () => {
      const changed = await withChangedByte(archive, commit, { relist: true });
      expect(await insider(publisher.publicKey).pull(changed)).toMatchObject({
        exit: 3,
        error: { details: [`commit ${commit}`] },
      });
    });
  },
);
